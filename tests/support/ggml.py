"""A Whisper of the hub as a model file of whisper.cpp."""

import json
import struct

import numpy as np
import transformers
from safetensors.numpy import load_file
from transformers.convert_slow_tokenizer import bytes_to_unicode

RENAMES = {
    "model.": "",
    "layers.": "blocks.",
    "self_attn_layer_norm": "attn_ln",
    "encoder_attn_layer_norm": "cross_attn_ln",
    "final_layer_norm": "mlp_ln",
    "self_attn.": "attn.",
    "encoder_attn.": "cross_attn.",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "out",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
    "encoder.layer_norm": "encoder.ln_post",
    "decoder.layer_norm": "decoder.ln",
    "embed_positions.weight": "positional_embedding",
    "embed_tokens": "token_embedding",
}
SIZES = ["vocab_size", "max_source_positions", "d_model", "encoder_attention_heads"]
SIZES += ["encoder_layers", "max_target_positions", "d_model", "decoder_attention_heads"]
SIZES += ["decoder_layers", "num_mel_bins"]


def integers(*values):
    return struct.pack(f"<{len(values)}i", *values)


def pack_tensor(name, tensor):
    for old, new in RENAMES.items():
        name = name.replace(old, new)
    is_half = tensor.ndim > 1 and "positional" not in name
    if ".conv" in name and name.endswith("bias"):
        tensor = tensor[:, None]
    header = integers(tensor.ndim, len(name), is_half, *reversed(tensor.shape))
    return header + name.encode() + tensor.astype("<f2" if is_half else "<f4").tobytes()


def write_whisper(folder, path):
    config = json.loads((folder / "config.json").read_text())
    filters = transformers.WhisperFeatureExtractor.from_pretrained(folder).mel_filters.T
    pieces = json.loads((folder / "tokenizer.json").read_text())["model"]["vocab"]
    byte_of = {character: byte for byte, character in bytes_to_unicode().items()}
    with path.open("wb") as file:
        file.write(b"lmgg" + integers(*(config[key] for key in SIZES), 1))
        file.write(integers(*filters.shape) + np.ascontiguousarray(filters, "<f4").tobytes())
        file.write(integers(len(pieces)))
        for piece in sorted(pieces, key=pieces.get):
            file.write(integers(len(piece)) + bytes(byte_of[character] for character in piece))
        for name, tensor in load_file(folder / "model.safetensors").items():
            file.write(pack_tensor(name, tensor))
