"""Logits, with the state carried from step to step."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from support import run_ids
from support.checkpoints import change_config, random_text_model

FLA = Path(__file__).parent / "fla"
LLAMA3 = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
LLAMA3["original_max_position_embeddings"] = 64
GROUPED = {"num_key_value_heads": 2, "head_dim": 32}
WINDOW = {"sliding_window": 20}

# The class, its settings, and changes that turn its config.json into the older, published form.
CASES = {
    "llama": ("LlamaForCausalLM", {"attention_bias": True}, {}),
    "llama 3": (
        "LlamaForCausalLM",
        {"num_key_value_heads": 1, "tie_word_embeddings": True},
        {"rope_parameters": None, "rope_theta": 500, "rope_scaling": LLAMA3},
    ),
    "qwen3": (
        "Qwen3ForCausalLM",
        GROUPED | WINDOW | {"use_sliding_window": True, "max_window_layers": 2},
        {"layer_types": None},
    ),
    "gemma3": (
        "Gemma3ForCausalLM",
        GROUPED | WINDOW | {"query_pre_attn_scalar": 12},
        {"rope_parameters": None, "layer_types": None, "sliding_window_pattern": 2}
        | {"rope_theta": 3000, "rope_local_base_freq": 70}
        | {"rope_scaling": {"rope_type": "linear", "factor": 3.0}},
    ),
}


@pytest.fixture(scope="module", params=CASES)
def transformer(request, tmp_path_factory):
    """A folder, 154 ids, and transformers' logits after each."""
    kind, settings, changes = CASES[request.param]
    folder = tmp_path_factory.mktemp("model")
    random_text_model(folder, kind, **settings)
    change_config(folder, **changes)
    ids = torch.randint(256, (1, 154))
    logits = transformers.AutoModelForCausalLM.from_pretrained(folder)(ids).logits[0]
    return folder, ids[0], logits.detach().numpy()


@pytest.mark.parametrize(("precision", "tolerance"), [("f32", 3e-4), ("f16", 1e-1)])
@pytest.mark.parametrize("step", [1, 77])
def test_random_checkpoints_match_transformers(transformer, device, step, precision, tolerance):
    folder, ids, expected = transformer
    logits = run_ids(folder, ids, device, step, precision).reshape(-1, 259)
    assert expected.std() > 1
    assert np.abs(logits - expected[step - 1 :: step]).max() <= tolerance


def assert_matches_fla(folder, name, device, step):
    expected = np.load(FLA / name / "logits.npy")
    logits = run_ids(folder, np.load(FLA / name / "ids.npy"), device, step)
    assert np.abs(logits.reshape(-1, 64) - expected[step - 1 :: step]).max() <= 2e-4


@pytest.mark.parametrize("step", [1, 24])
@pytest.mark.parametrize("name", ["gla", "gla-grouped", "rwkv7"])
def test_random_checkpoints_match_flash_linear_attention(name, device, step):
    assert_matches_fla(FLA / name, name, device, step)


@pytest.mark.parametrize(
    ("name", "parts", "whole"),
    [
        ("gla", ["mlp.gate_proj.weight", "mlp.up_proj.weight"], "mlp.gate_proj.weight"),
        ("rwkv7", [f"attn.x_{letter}" for letter in "rwkvag"], "attn.x_x"),
    ],
)
def test_older_layouts_with_merged_tensors_load(tmp_path, name, parts, whole):
    shutil.copy(FLA / name / "config.json", tmp_path)
    tensors = load_file(FLA / name / "model.safetensors")
    for layer in [key.removesuffix(parts[0]) for key in tensors if key.endswith(parts[0])]:
        tensors[layer + whole] = torch.cat([tensors.pop(layer + part) for part in parts])
    save_file(tensors, tmp_path / "model.safetensors")
    assert_matches_fla(tmp_path, name, "cpu", 8)
