"""A small random model of each family, and one way to run any of them."""

import json
import shutil

import numpy as np
from safetensors.torch import load_file, save_file

from support import ROOT, run_ids, vectors
from support.audio import embed_sound, noise
from support.checkpoints import random_bert, random_text_model, random_wav2vec2, random_whisper
from support.small_models import write_model

WEIGHTS = "model.safetensors"
GROUPED = {"num_key_value_heads": 2, "head_dim": 24}


def from_transformers(kind, **settings):
    return lambda folder: random_text_model(folder, kind, **settings)


def from_flash_linear_attention(name):
    def make(folder):
        write_model(folder, {}, {})  # for its tokenizer
        source = ROOT / "tests/core/models/fla" / name
        shutil.copy(source / "config.json", folder)
        tensors = {key: value.float() for key, value in load_file(source / WEIGHTS).items()}
        save_file(tensors, folder / WEIGHTS)

    return make


MAKERS = {
    "bert": random_bert,
    "distilbert": from_transformers("DistilBertForMaskedLM", hidden_dim=100),
    "gemma3": from_transformers("Gemma3ForCausalLM", **GROUPED),
    "gla": from_flash_linear_attention("gla"),
    "llama": from_transformers("LlamaForCausalLM", tie_word_embeddings=True),
    "modernbert": from_transformers("ModernBertModel", local_attention=14),
    "mpnet": from_transformers("MPNetModel", pad_token_id=1),
    "qwen3": from_transformers("Qwen3ForCausalLM", **GROUPED),
    "roberta": from_transformers("RobertaModel"),
    "rwkv7": from_flash_linear_attention("rwkv7"),
    "wav2vec2": random_wav2vec2,
    "whisper": random_whisper,
}


def results(folder, precision, device="cpu"):
    """A model's rows for one fixed input, end to end."""
    if json.loads((folder / "config.json").read_text())["model_type"] in ("wav2vec2", "whisper"):
        settings = f"model={folder} device={device} precision={precision} pooling=none"
        return vectors(embed_sound(noise(0.5, 1), settings)).ravel()
    return run_ids(folder, np.arange(5, 29) ** 2 % 61, device, 12, precision)
