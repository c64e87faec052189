"""Small speech models with random weights, as transformers writes them. Token N reads as "tN"."""

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from support.checkpoints import save_with_large_weights

TEXT_TOKENS = 40
END, START, ENGLISH, GERMAN, TRANSLATE, TRANSCRIBE, NO_SPEECH, NO_TIMESTAMPS = range(40, 48)


def write_word_tokenizer(folder):
    tokenizer = Tokenizer(models.BPE({f"▁t{index}": index for index in range(TEXT_TOKENS)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.decoder = decoders.Metaspace()
    tokenizer.save(str(folder / "tokenizer.json"))


def random_parakeet(folder, head):
    """The head is "ctc" or "tdt". Each has the biases and mel bins of the hub's model."""
    is_ctc = head == "ctc"
    encoder = {"hidden_size": 64, "num_attention_heads": 2, "intermediate_size": 100}
    encoder |= {"num_hidden_layers": 2, "subsampling_conv_channels": 12, "scale_input": is_ctc}
    encoder |= {"attention_bias": is_ctc, "convolution_bias": is_ctc}
    encoder["num_mel_bins"] = 80 if is_ctc else 128
    sizes = {"encoder_config": encoder, "vocab_size": TEXT_TOKENS + 1}
    if is_ctc:
        config = transformers.ParakeetCTCConfig(pad_token_id=TEXT_TOKENS, **sizes)
        model = transformers.ParakeetForCTC(config)
    else:
        config = transformers.ParakeetTDTConfig(
            blank_token_id=TEXT_TOKENS, decoder_hidden_size=24, **sizes
        )
        model = transformers.ParakeetForTDT(config)
        model.generation_config.decoder_start_token_id = TEXT_TOKENS
        model.generation_config.suppress_tokens = list(range(TEXT_TOKENS + 1, TEXT_TOKENS + 6))
    torch.manual_seed(1)
    for layer in model.encoder.layers:
        layer.conv.norm.running_mean.normal_(0, 0.3)
        layer.conv.norm.running_var.uniform_(0.5, 2)
    # Those norms are not named as the helper expects, and would scale everything to nothing.
    save_with_large_weights(model, folder)
    for name, parameter in model.named_parameters():
        parameter.data += name.endswith(".weight") and ".norm_" in name
    if not is_ctc:
        # So that the tokens before change the next, and time goes on.
        model.decoder.embedding.weight.data *= 10
        model.decoder.decoder_projector.weight.data *= 8
        model.joint.head.weight.data[TEXT_TOKENS + 1] *= 0.5
    model.save_pretrained(folder)
    write_word_tokenizer(folder)
    return model


def random_whisper_with_decoder(folder):
    """Its window is 4 seconds."""
    sizes = {"d_model": 64, "encoder_ffn_dim": 100, "encoder_layers": 1, "decoder_layers": 2}
    sizes |= {"encoder_attention_heads": 2, "decoder_attention_heads": 4, "decoder_ffn_dim": 72}
    sizes |= {"max_source_positions": 200, "max_target_positions": 64, "vocab_size": 51}
    tokens = {"pad_token_id": END, "bos_token_id": END, "eos_token_id": END}
    tokens |= {"decoder_start_token_id": START}
    config = transformers.WhisperConfig(
        attn_implementation="eager", begin_suppress_tokens=None, **sizes, **tokens
    )
    model = transformers.WhisperForConditionalGeneration(config)
    model.generation_config = transformers.GenerationConfig(
        alignment_heads=[[0, 3], [1, 0], [1, 2]],
        lang_to_id={"<|en|>": ENGLISH, "<|de|>": GERMAN},
        task_to_id={"translate": TRANSLATE, "transcribe": TRANSCRIBE},
        no_timestamps_token_id=NO_TIMESTAMPS,
        suppress_tokens=[1, 7, *range(START, 51)],
        begin_suppress_tokens=[END],
        is_multilingual=True,
        **tokens,
    )
    write_word_tokenizer(folder)
    return save_with_large_weights(model, folder)
