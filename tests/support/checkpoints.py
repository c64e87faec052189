"""Model folders that the references write."""

import json
import string

import torch
import transformers
from safetensors.torch import save_file
from tokenizers import (
    BertWordPieceTokenizer,
    Tokenizer,
    decoders,
    models,
    pre_tokenizers,
    processors,
)


def random_bert(folder, dtype=torch.float32, **settings):
    """A small BERT with weights large enough that a wrong formula shows."""
    characters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters, *string.punctuation]
    pieces += ["##" + c for c in characters]
    sizes = {"hidden_size": 60, "num_attention_heads": 3, "intermediate_size": 100}
    sizes |= {"num_hidden_layers": 2, "max_position_embeddings": 96, "vocab_size": len(pieces)}
    torch.manual_seed(0)
    model = transformers.BertModel(transformers.BertConfig(**sizes | settings))
    for name, parameter in model.named_parameters():
        parameter.data = torch.randn_like(parameter) * 0.2 + ("LayerNorm.weight" in name)
    model.to(dtype).save_pretrained(folder)
    tokenizer = BertWordPieceTokenizer({piece: index for index, piece in enumerate(pieces)})
    tokenizer.save(str(folder / "tokenizer.json"))
    return model.float().eval(), tokenizer


def write_rwkv7(folder, weights):
    """Renames an original RWKV-7 checkpoint's tensors to the hub's layout."""
    renames = {
        "emb.": "model.embeddings.",
        "head.": "lm_head.",
        "ln_out.": "model.norm.",
        "blocks.": "model.layers.",
        ".ln0.": ".pre_norm.",
        ".ln1.": ".attn_norm.",
        ".ln2.": ".ffn_norm.",
        ".ln_x.": ".g_norm.",
        ".att.": ".attn.",
    }
    renames |= {f".attn.{n}.": f".attn.{n[0]}_proj." for n in ("receptance", "key", "value")}
    renames[".attn.output."] = ".attn.o_proj."
    parts = {"0": "2.bias", "1": "0.weight", "2": "2.weight"}
    tensors = {}
    for name, tensor in weights.items():
        stem, _, last = name.rpartition(".")
        if len(last) == 2 and last[1] in parts:
            name = f"{stem}.{last[0]}_lora.lora.{parts[last[1]]}"
            tensor = tensor.flatten() if last[1] == "0" else tensor.T
        for old, new in renames.items():
            name = name.replace(old, new)
        tensors[name] = tensor.contiguous()
    save_file(tensors, folder / "model.safetensors")

    config = {"model_type": "rwkv7", "head_dim": weights["blocks.0.att.r_k"].shape[1]}
    config["vocab_size"], config["hidden_size"] = weights["emb.weight"].shape
    config["num_hidden_layers"] = sum(name.endswith("ln1.bias") for name in weights)
    for key, branch in {"decay": "w", "a": "a", "v": "v", "gate": "g"}.items():
        config[f"{key}_low_rank_dim"] = weights[f"blocks.1.att.{branch}1"].shape[1]
    (folder / "config.json").write_text(json.dumps(config))


def save_with_large_weights(model, folder):
    torch.manual_seed(0)
    for name, parameter in model.named_parameters():
        spread = 1.5 / parameter[0].numel() ** 0.5 if parameter.ndim > 1 else 0.2
        centre = parameter.data.mean() if "norm.weight" in name.lower() else 0
        parameter.data = torch.randn_like(parameter) * spread + centre
    model.save_pretrained(folder)
    return model.eval()


def random_whisper(folder):
    sizes = {"d_model": 64, "encoder_ffn_dim": 100, "encoder_layers": 2, "decoder_layers": 1}
    sizes |= {"encoder_attention_heads": 2, "decoder_attention_heads": 2, "decoder_ffn_dim": 4}
    config = transformers.WhisperConfig(max_source_positions=200, **sizes)
    return save_with_large_weights(transformers.WhisperModel(config), folder)


def random_wav2vec2(folder, **settings):
    sizes = {"hidden_size": 48, "intermediate_size": 100, "num_hidden_layers": 2}
    sizes |= {"num_attention_heads": 3, "conv_dim": [20, 24, 24, 24, 24, 24, 28]}
    sizes |= {"num_conv_pos_embeddings": 16, "num_conv_pos_embedding_groups": 4}
    config = transformers.Wav2Vec2Config(**sizes | settings)
    return save_with_large_weights(transformers.Wav2Vec2Model(config), folder)


def write_byte_tokenizer(folder):
    """A token for each byte, and then <s>, <end> and <pad>. Texts open with <s>."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({piece: index for index, piece in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(["<s>", "<end>", "<pad>"])
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", None, [("<s>", 256)])
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>")
    wrapped.save_pretrained(folder)
    return tokenizer


def random_text_model(folder, kind, **settings):
    """One of transformers' classes, such as Qwen3ForCausalLM, with the byte tokenizer."""
    sizes = {"hidden_size": 64, "intermediate_size": 100, "num_hidden_layers": 3}
    sizes |= {"num_attention_heads": 4, "max_position_embeddings": 512, "vocab_size": 259}
    sizes |= {"bos_token_id": 256, "eos_token_id": 257, "pad_token_id": 258}
    model_class = getattr(transformers, kind)
    model = save_with_large_weights(
        model_class(model_class.config_class(**sizes | settings)), folder
    )
    return model, write_byte_tokenizer(folder)


def change_config(folder, **settings):
    """A setting of None is removed."""
    config = json.loads((folder / "config.json").read_text()) | settings
    (folder / "config.json").write_text(
        json.dumps({k: v for k, v in config.items() if v is not None})
    )
