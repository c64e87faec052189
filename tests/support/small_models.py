"""The smallest models that load, for tests of the parsers. They need no PyTorch."""

import json
import string

import numpy as np
from safetensors.numpy import load_file, save_file

from support import SMALL_PUNCTUATOR

SIZES = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "vocab_size": 64}
TRANSFORMER = SIZES | {"num_attention_heads": 1, "max_position_embeddings": 64}
BERT = TRANSFORMER | {"type_vocab_size": 1, "pad_token_id": 1}
DEEPER = TRANSFORMER | {"num_hidden_layers": 2, "sliding_window": 2}
RANKS = {f"{name}_low_rank_dim": 4 for name in ("decay", "a", "gate", "v")}
LLAMA3_ROPE = {"rope_type": "llama3", "factor": 8, "low_freq_factor": 1, "high_freq_factor": 4}
LLAMA3_ROPE |= {"original_max_position_embeddings": 32}
TAGGING = {"punctuation_format": 1, "punctuation_pieces": 4, "punctuation_lookahead": 6}
TAGGING |= {"punctuation_end_token": "[END]"}
SMALL_CONFIGS = {
    name: {"model_type": name} | settings
    for name, settings in {
        "bert": BERT,
        "mpnet": BERT,
        "roberta": BERT,
        "xlm-roberta": BERT | {"layer_norm_eps": 1e-5, "hidden_act": "relu"},
        "distilbert": BERT | {"dim": 8, "hidden_dim": 8, "n_heads": 2, "n_layers": 1},
        "modernbert": DEEPER | {"local_attention": 4, "global_attn_every_n_layers": 2},
        "llama": TRANSFORMER | {"tie_word_embeddings": True, "rope_scaling": LLAMA3_ROPE},
        "qwen3": DEEPER
        | {"num_attention_heads": 2, "num_key_value_heads": 1, "head_dim": 8}
        | {"use_sliding_window": True, "layer_types": ["full_attention", "sliding_attention"]},
        "gemma3_text": DEEPER
        | {"sliding_window_pattern": 2, "query_pre_attn_scalar": 8}
        | {"rope_parameters": {"full_attention": {"rope_theta": 100}}},
        "gla": SIZES | {"num_heads": 2, "num_kv_heads": 1, "expand_k": 1, "expand_v": 2},
        "rwkv7": SIZES | RANKS | {"head_dim": 4, "num_hidden_layers": 2, "hidden_ratio": 1},
        "tagger": SIZES | RANKS | TAGGING | {"model_type": "rwkv7", "head_dim": 4},
        "whisper": {"d_model": 8, "encoder_ffn_dim": 8, "encoder_attention_heads": 2}
        | {"encoder_layers": 1, "max_source_positions": 8, "num_mel_bins": 8},
        "wav2vec2": TRANSFORMER
        | {"conv_dim": [4] * 7, "conv_kernel": [10, 3, 3, 3, 3, 2, 2], "conv_stride": [5, *[2] * 6]}
        | {"num_conv_pos_embeddings": 4, "num_conv_pos_embedding_groups": 2},
    }.items()
}


def write_model(folder, config, shapes):
    folder.mkdir(parents=True, exist_ok=True)
    chance = np.random.default_rng(0)
    tensors = {name: chance.normal(0, 0.5, shape).astype("f4") for name, shape in shapes.items()}
    save_file(tensors, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config))
    letters = string.ascii_lowercase
    pieces = ["[UNK]", "[END]", *letters, *("##" + letter for letter in letters), *"0123456789"]
    model = {"type": "WordPiece", "vocab": {piece: index for index, piece in enumerate(pieces)}}
    tokenizer = {"model": model, "pre_tokenizer": {"type": "BertPreTokenizer"}}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


def small_bert(folder):
    tables = {"word": 64, "position": 64, "token_type": 1}
    shapes = {f"embeddings.{name}_embeddings.weight": (rows, 8) for name, rows in tables.items()}
    products = [f"attention.self.{name}" for name in ("query", "key", "value")]
    products += [f"{name}.dense" for name in ("attention.output", "intermediate", "output")]
    modules = {f"encoder.layer.0.{name}": (8, 8) for name in products}
    norms = ("embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output")
    for name, shape in (modules | {f"{name}.LayerNorm": 8 for name in norms}).items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": 8}
    return write_model(folder, SMALL_CONFIGS["bert"], shapes)


def small_llama(folder):
    modules = {f"self_attn.{name}_proj": (8, 8) for name in "qkvo"}
    modules |= {f"mlp.{name}_proj": (8, 8) for name in ("gate", "up", "down")}
    modules |= {"input_layernorm": 8, "post_attention_layernorm": 8}
    shapes = {f"layers.0.{name}.weight": shape for name, shape in modules.items()}
    shapes |= {"embed_tokens.weight": (64, 8), "norm.weight": 8}
    return write_model(folder, SMALL_CONFIGS["llama"], shapes)


def small_rwkv7(folder, is_tagger=False):
    """The small built-in model's first layer, narrowed."""
    narrow = {27625: 64, 1024: 8, 256: 8, 64: 4, 32: 4}
    shapes = {
        name: [narrow.get(size, size) for size in tensor.shape]
        for name, tensor in load_file(SMALL_PUNCTUATOR / "model.safetensors").items()
        if ("layers.0." in name or "layers" not in name) and not name.endswith("_scale")
    }
    config = SMALL_CONFIGS["tagger" if is_tagger else "rwkv7"] | {"num_hidden_layers": 1}
    return write_model(folder, config, shapes | {"lm_head.weight": (64, 8)})


def write_header(path, header, data=b""):
    """A safetensors file whose header is any text."""
    path.write_bytes(len(header).to_bytes(8, "little") + header.encode() + data)


def change_json(path, **entries):
    path.write_text(json.dumps(json.loads(path.read_text()) | entries))
