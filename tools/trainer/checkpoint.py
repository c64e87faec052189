"""Writes and reads the tagger as a model folder, with int8 matrices and an f32 scale a row."""

import json
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from . import tagger
from .vocabulary import END_PIECE


def _stored_name(name: str) -> str:
    if name.startswith("classifier"):
        return name
    return f"model.layers.0.{name}" if name.startswith("pre_norm") else f"model.{name}"


def save(model: tagger.Tagger, folder: Path) -> None:
    tensors = {}
    for name, parameter in model.state_dict().items():
        values = parameter.float().cpu()
        if values.ndim == 2 and name.endswith(".weight"):
            scales = values.abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
            tensors[_stored_name(name) + "_scale"] = scales
            values = (values / scales).round().to(torch.int8)
        tensors[_stored_name(name)] = values.contiguous()
    save_file(tensors, folder / "model.safetensors")
    config = {
        "model_type": "rwkv7",
        "vocab_size": model.embeddings.num_embeddings,
        "hidden_size": tagger.WIDTH,
        "intermediate_size": 4 * tagger.WIDTH,
        "num_hidden_layers": tagger.LAYERS,
        "head_dim": tagger.HEAD_SIZE,
        "decay_low_rank_dim": tagger.DECAY_RANK,
        "a_low_rank_dim": tagger.RATE_RANK,
        "gate_low_rank_dim": tagger.GATE_RANK,
        "v_low_rank_dim": 0,
        "norm_eps": 1e-5,
        "punctuation_format": 1,
        "punctuation_pieces": tagger.PIECES,
        "punctuation_lookahead": tagger.LOOKAHEAD,
        "punctuation_end_token": END_PIECE,
    }
    (folder / "config.json").write_text(json.dumps(config, indent=2) + "\n")


def load(folder: Path) -> tagger.Tagger:
    """The tagger with the rounded weights, ready to label."""
    tensors = load_file(folder / "model.safetensors")
    model = tagger.Tagger(len(tensors["model.embeddings.weight"]))
    for name, parameter in model.state_dict().items():
        stored = _stored_name(name)
        parameter.copy_(tensors[stored] * tensors.get(stored + "_scale", 1.0))
    return model.eval()
