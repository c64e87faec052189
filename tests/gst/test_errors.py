"""What a user reads when a model or a device is wrong."""

import json
import shutil

import pytest
import safetensors.torch
import torch
import transformers
from safetensors.numpy import load_file, save_file

from support import PUNCTUATOR, embed, launch_error, punctuate

NO_DRIVER = {"VK_DRIVER_FILES": "/none.json", "VK_ICD_FILENAMES": "/none.json"}


def error_of(element, **options):
    return launch_error(f"fdsrc ! {element} ! fakesink", input="some words\n", **options)


@pytest.fixture
def model(small_bert, tmp_path):
    return shutil.copytree(small_bert, tmp_path / "model")


def test_a_hub_model_that_is_not_cached_gives_the_fetch_line(tmp_path):
    error = error_of("rlxembed", env={"HF_HUB_CACHE": tmp_path})
    assert 'run "rlx fetch sentence-transformers/all-MiniLM-L6-v2"' in error


@pytest.mark.parametrize(
    ("element", "expected"),
    [
        ("rlxrwkv model=/no/such/folder", "no such folder"),
        (f"rlxrwkv model={PUNCTUATOR}/config.json", "is a file; name the folder"),
        ("rlxembed model=punctuate-en", "punctuates text; choose one that embeds text"),
        ("rlxrwkv lookahead=7", "at most 6 words ahead"),
        ("rlxrwkv device=cuda", "choose auto, cpu, vulkan or vulkan:N"),
        ("rlxrwkv device=vulkan:99", 'device "vulkan:99" is not there'),
    ],
)
def test_a_wrong_setting_is_named(element, expected):
    assert expected in error_of(element)


def test_an_unknown_fast_path_is_named():
    assert 'RLX_DISABLE has "sse9"' in error_of("rlxrwkv", env={"RLX_DISABLE": "sse9"})


def test_with_no_driver_vulkan_is_an_error_and_auto_is_the_cpu():
    assert "install your GPU's Vulkan driver" in error_of("rlxrwkv device=vulkan", env=NO_DRIVER)
    assert punctuate("thank you", env=NO_DRIVER) == "Thank you."


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_missing_or_cut_off_file_is_named(model, name):
    whole = (model / name).read_bytes()
    for size in (0, 5, 100, len(whole) - 3):
        (model / name).write_bytes(whole[:size])
        error = error_of(f"rlxembed model={model}")
        assert name in error and "cut off" in error and "download the model again" in error
    (model / name).unlink()
    assert f"no {name} in {model}" in error_of(f"rlxembed model={model}")


@pytest.mark.parametrize(
    ("name", "change", "expected"),
    [
        ("config.json", {"model_type": "t5"}, 'model_type "t5" is not supported'),
        ("config.json", {"hidden_act": "mish"}, 'hidden_act "mish" is not supported'),
        ("config.json", {"hidden_size": -1}, '"hidden_size" must be a whole number'),
        ("config.json", {"num_hidden_layers": 3}, 'no tensor "encoder.layer.2.'),
        ("config.json", {"intermediate_size": 104}, "that config.json implies"),
        ("tokenizer.json", {"model": {"type": "WordLevel"}}, '"WordLevel" is not supported'),
        ("tokenizer.json", {"added_tokens": [{"id": 999, "content": "x"}]}, "outside the model's"),
    ],
)
def test_an_unsupported_or_inconsistent_model_is_refused(model, name, change, expected):
    (model / name).write_text(json.dumps(json.loads((model / name).read_text()) | change))
    assert expected in error_of(f"rlxembed model={model}")


def test_a_git_lfs_pointer_is_recognised(model):
    (model / "model.safetensors").write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "git lfs pull" in error_of(f"rlxembed model={model}")


def test_weights_that_are_not_numbers_never_reach_the_output(model):
    tensors = load_file(model / "model.safetensors")
    tensors["embeddings.LayerNorm.bias"] = tensors["embeddings.LayerNorm.bias"] * float("nan")
    save_file(tensors, model / "model.safetensors")
    assert "not a number" in error_of(f"rlxembed model={model}")


@pytest.mark.parametrize("setting", ["prompt={}", 'instruction=""', 'prompt-file=""', 'model=""'])
def test_a_default_or_empty_value_is_as_if_unset(setting):
    assert punctuate("thank you", setting) == "Thank you."


@pytest.mark.parametrize("lacking", ["model.safetensors", "tokenizer.json"])
def test_a_folder_in_an_older_format_loads_after_the_remedy_that_is_named(model, lacking):
    expected = embed(["some words"], f"model={model}")
    vocabulary = json.loads((model / "tokenizer.json").read_text())["model"]["vocab"]
    (model / "vocab.txt").write_text("\n".join(sorted(vocabulary, key=vocabulary.get)))
    torch.save(
        safetensors.torch.load_file(model / "model.safetensors"), model / "pytorch_model.bin"
    )
    (model / lacking).unlink()
    assert "save_pretrained" in error_of(f"rlxembed model={model}")

    transformers.AutoModel.from_pretrained(model).save_pretrained(model)
    transformers.AutoTokenizer.from_pretrained(model).save_pretrained(model)
    assert embed(["some words"], f"model={model}") == expected
