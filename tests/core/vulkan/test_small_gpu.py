"""Models on a device that reports only the baseline limits, which the validation layer enforces."""

import re

import numpy as np
import pytest

from support import ROOT, cosines, json_lines, rlx, run, vectors
from support.checkpoints import random_bert
from support.fake_gpu import assert_validated_in_silence, fake

SHAPES = ROOT / "tools/benchmark/shapes"


def test_a_long_step_is_cut_into_submits_and_gives_the_same(tmp_path, gpu):
    random_bert(tmp_path, hidden_size=240, intermediate_size=3200, num_hidden_layers=1)
    text = "".join(f"{'z' * 60} {number}\n" for number in range(8))

    def embed(device, env):
        element = f"rlxembed model={tmp_path} device={device} precision=f32"
        return run(
            "gst-launch-1.0", "-q", *f"fdsrc ! {element} ! fdsink".split(), input=text, env=env
        )

    done, expected = embed(gpu, fake("integrated", validated=True)), embed("cpu", {})
    ours, truth = (vectors(json_lines(result.stdout)) for result in (done, expected))
    assert cosines(ours, truth).min() >= 0.99999 and np.ptp(truth, axis=0).max() > 0.01
    assert int(re.search(r"fake: (\d+) submits", done.errors)[1]) >= 4
    assert_validated_in_silence(done)


@pytest.mark.parametrize("precision", ["f16", "int8", "int4"])
def test_the_pis_own_products_give_what_the_cpu_does(small_bert, gpu, precision):
    """`rlx check` reaches them only on a Pi."""

    def embed(device, env):
        element = f"rlxembed model={small_bert} device={device} precision={precision}"
        pipeline = f"fdsrc ! {element} ! fdsink".split()
        return run("gst-launch-1.0", "-q", *pipeline, input="a b c d e f g\n", env=env)

    done, expected = embed(gpu, fake("board", validated=True)), embed("cpu", {})
    ours, truth = (vectors(json_lines(result.stdout)) for result in (done, expected))
    assert cosines(ours, truth).min() >= 0.9999
    assert_validated_in_silence(done)


def test_the_recurrence_fits_the_least_shared_memory(gpu):
    """With heads of 64, a chunk of eight tokens is only a few bytes too large for it."""
    settings = [
        "--device",
        gpu,
        "--precision",
        "f16",
        "--json",
        "punctuate-en-small",
        "1x1",
        "1x20",
    ]
    assert_validated_in_silence(rlx("bench", *settings, env=fake("integrated", validated=True)))


@pytest.mark.slow
@pytest.mark.parametrize("precision", ["f16", "int8"])
@pytest.mark.parametrize("model", ["punctuate-en", *sorted(path.name for path in SHAPES.iterdir())])
def test_every_full_sized_model_runs(gpu, model, precision):
    folder = model if model == "punctuate-en" else SHAPES / model
    shapes = ["1x1"] if re.match("whisper|wav2vec2|parakeet", model) else ["1x1", "1x20"]
    settings = ["--device", gpu, "--precision", precision, "--random-weights", "--json"]
    done = rlx("bench", *settings, folder, *shapes, env=fake("integrated", validated=True))
    assert [result["shape"] for result in json_lines(done.stdout)] == shapes
    assert_validated_in_silence(done)
