import os
import struct
from unittest import mock

import numpy as np
import pytest
import torch

from support import PUNCTUATOR, ROOT, data, run_ids
from support.checkpoints import write_rwkv7
from tools.trainer import checkpoint, vocabulary


def read_tiny_model(path):
    """rwkv.cpp's format, as an original checkpoint's tensors."""
    file, at, weights = path.read_bytes(), 24, {}
    while at < len(file):
        rank, name_length, _ = struct.unpack_from("<3i", file, at)
        shape = struct.unpack_from(f"<{rank}i", file, at + 12)[::-1]
        at += 12 + 4 * rank + name_length
        name = file[at - name_length : at].decode()
        tensor = torch.tensor(np.frombuffer(file, "<f4", np.prod(shape), at).reshape(shape))
        at += 4 * tensor.numel()
        if name.endswith("x_rwkvag"):
            weights |= {name[:-6] + c: mix.clone() for c, mix in zip("rwkvag", tensor, strict=True)}
        else:
            weights[name] = tensor.T if name[-1] in "12" else tensor
    return weights


def random_weights(heads=3, head_size=64, layers=3, words=101):
    torch.manual_seed(0)
    width = heads * head_size

    def matrix(rows, columns):
        return torch.randn(rows, columns) * 1.5 / width**0.5

    def norm(name):
        return {name + ".weight": torch.rand(width) + 0.5, name + ".bias": torch.randn(width) / 3}

    weights = {"emb.weight": torch.randn(words, width), "head.weight": matrix(words, width)}
    weights |= norm("blocks.0.ln0") | norm("ln_out")
    for layer in range(layers):
        block = norm("ln1") | norm("ln2") | norm("att.ln_x")
        block |= {f"att.x_{c}": torch.rand(1, 1, width) for c in "rwkvag"}
        block |= {f"att.{n}": torch.randn(1, 1, width) for n in ("w0", "a0", "v0", "k_k")}
        for name in ("receptance", "key", "value", "output"):
            block[f"att.{name}.weight"] = matrix(width, width)
        for branch, rank in {"w": 32, "a": 20, "v": 12, "g": 44}.items():
            block[f"att.{branch}1"] = matrix(width, rank)
            block[f"att.{branch}2"] = matrix(rank, width) * 2
        block["att.k_a"], block["ffn.x_k"] = torch.rand(1, 1, width), torch.rand(1, 1, width)
        block["att.r_k"] = torch.randn(heads, head_size) / 8
        block["ffn.key.weight"] = matrix(4 * width, width)
        block["ffn.value.weight"] = matrix(width, 4 * width) / 2
        weights |= {f"blocks.{layer}.{name}": tensor for name, tensor in block.items()}
    return weights


def same(function):
    return function


@pytest.fixture(scope="module")
def large_weights(tmp_path_factory):
    """A folder, 200 ids, and the rwkv package's logits after each."""
    os.environ |= {"RWKV_V7_ON": "1", "RWKV_JIT_ON": "0", "RWKV_CUDA_ON": "0"}
    # The package wraps itself in TorchScript, which newer PyTorch lacks and no result depends on.
    with mock.patch.multiple(
        torch.jit, create=True, ScriptModule=torch.nn.Module, script_method=same, script=same
    ):
        from rwkv.model import RWKV

    folder, weights = tmp_path_factory.mktemp("rwkv7"), random_weights()
    write_rwkv7(folder, weights)
    torch.save(weights, folder / "original.pth")
    model = RWKV(str(folder / "original"), "cpu fp32")
    ids, state, logits = torch.randint(101, (200,)).tolist(), None, []
    for token in ids:
        row, state = model.forward([token], state)
        logits.append(row.numpy().copy())
    return folder, ids, np.array(logits)


@pytest.mark.parametrize("step", [1, 3])
def test_the_tiny_model_gives_its_published_logits(tmp_path, device, step):
    write_rwkv7(tmp_path, read_tiny_model(data("rwkv-tiny/tiny-rwkv-7v0-834K-FP32.bin")))
    expected = np.fromfile(data("rwkv-tiny/expected-logits-7v0-834K.bin"), "<f4")
    logits = run_ids(tmp_path, list(b'"in'), device, step)[-256:]
    assert np.abs(logits - expected).max() <= 3e-6


@pytest.mark.parametrize("step", [1, 8, 200])
def test_large_weights_match_the_rwkv_package(large_weights, device, step):
    folder, ids, expected = large_weights
    logits = run_ids(folder, ids, device, step).reshape(-1, 101)
    assert expected.std() > 1
    assert np.abs(logits - expected[step - 1 :: step]).max() <= 2e-4


@pytest.mark.parametrize(("precision", "tolerance"), [("f32", 2e-4), ("f16", 5e-2)])
@pytest.mark.parametrize("step", [1, 1000])
def test_the_tagger_matches_its_trainer_in_any_steps(device, step, precision, tolerance):
    words = (ROOT / "pipelines/samples/words.txt").read_text().split()
    words += ["", "antidisestablishmentarianism's", "3.50", "日本", ""]
    pieces = vocabulary.word_pieces(PUNCTUATOR, words)
    expected = checkpoint.load(PUNCTUATOR).label(pieces).flatten().numpy()
    logits = run_ids("punctuate-en", pieces.numpy(), device, step, precision)
    assert np.abs(logits - expected).max() <= tolerance
