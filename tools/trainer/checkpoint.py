"""Writes and reads the tagger as a model folder, with int8 matrices and an f32 scale a row."""

import json
import shutil
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from . import tagger
from .recurrence import HEAD_SIZE
from .vocabulary import END_PIECE, TOKENIZER
from .word_lists import FREQUENCIES, SPELLINGS


def _stored_name(name: str) -> str:
    if name.startswith("classifier"):
        return name
    return f"model.layers.0.{name}" if name.startswith("pre_norm") else f"model.{name}"


def save(model: tagger.Tagger, languages: list[str], work: Path, folder: Path) -> None:
    """Writes all that rlxrwkv needs. The tokenizer and the word lists come from the work folder."""
    if not folder.samefile(work):
        for name in (TOKENIZER, SPELLINGS, FREQUENCIES):
            shutil.copyfile(work / name, folder / name)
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
        "hidden_size": model.width,
        "intermediate_size": 4 * model.width,
        "num_hidden_layers": len(model.layers),
        "head_dim": HEAD_SIZE,
        "decay_low_rank_dim": tagger.DECAY_RANK,
        "a_low_rank_dim": tagger.RATE_RANK,
        "gate_low_rank_dim": tagger.GATE_RANK,
        "v_low_rank_dim": 0,
        "norm_eps": 1e-5,
        "punctuation_format": 1,
        "punctuation_pieces": tagger.PIECES,
        "punctuation_lookahead": tagger.LOOKAHEAD,
        "punctuation_end_token": END_PIECE,
        "punctuation_languages": languages,
    }
    (folder / "config.json").write_text(json.dumps(config, indent=2) + "\n")


def load(folder: Path) -> tagger.Tagger:
    """The tagger with the rounded weights, ready to label."""
    tensors = load_file(folder / "model.safetensors")
    config = json.loads((folder / "config.json").read_text())
    model = tagger.Tagger(config["vocab_size"], config["hidden_size"], config["num_hidden_layers"])
    for name, parameter in model.state_dict().items():
        stored = _stored_name(name)
        parameter.copy_(tensors[stored] * tensors.get(stored + "_scale", 1.0))
    return model.eval()
