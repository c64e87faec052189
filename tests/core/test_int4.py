"""int4 in every family. Run with -s for the figures in docs/precision.md."""

import csv
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from scipy.stats import spearmanr

from support import MINILM, cosines, data, embed, hub_model, punctuate, rlx, vectors
from support.families import MAKERS, results
from support.scoring import bare_words, f1_scores


def read_int4(rows, scales, columns):
    """As docs/precision.md lays a row out."""
    groups = -(-columns // 32)
    pairs = rows[:, : 16 * groups].reshape(len(rows), -1, 1, 8).astype(int)
    nibbles = np.concatenate([pairs & 15, pairs >> 4], 2).reshape(len(rows), groups, 32)
    codes = rows[:, 16 * groups : 17 * groups, None].astype(int)
    whole = ((codes & 15) + 1) * (nibbles - (codes >> 4))
    return whole.reshape(len(rows), -1)[:, :columns] * scales[:, None]


@pytest.fixture(scope="module", params=MAKERS)
def family(request, tmp_path_factory):
    """A model; the same in f32 with its weights rounded as int4 does; and each matrix's error."""
    original, rounded = (tmp_path_factory.mktemp(name) for name in ("original", "rounded"))
    MAKERS[request.param](original)
    rlx("pack", "--precision", "int4", original, rounded)
    tensors, packed = (load_file(folder / "model.safetensors") for folder in (original, rounded))
    errors = []
    for name, exact in tensors.items():
        if packed[name].dtype == np.uint8:
            near = read_int4(packed[name], packed[name + "_scale"], exact[0].size)
            tensors[name] = near.reshape(exact.shape).astype("f4")
            errors.append(np.linalg.norm(tensors[name] - exact) / np.linalg.norm(exact))
        elif packed[name].dtype == np.int8:
            tensors[name] = packed[name] * packed[name + "_scale"][:, None]
            assert np.abs(tensors[name] - exact).max() <= np.abs(exact).max() / 250
    shutil.copy(original / "config.json", rounded)
    save_file(tensors, rounded / "model.safetensors")
    return original, rounded, errors


def test_weights_stay_as_near_as_sixteen_levels_allow(family):
    """Even steps over the span of 32 normal values miss by about 8% of their spread."""
    _, _, errors = family
    assert len(errors) >= 8 and max(errors) < 0.1


def assert_gives_what_the_rounded_weights_do(family, device):
    """int4 also rounds each product's input, so it may stray about as far as int8 does."""
    original, rounded, _ = family
    expected = results(rounded, "f32")
    ours, int8 = results(original, "int4", device), results(rounded, "int8")
    assert np.linalg.norm(ours - expected) < 1.5 * np.linalg.norm(int8 - expected)


def test_the_cpu_gives_what_the_rounded_weights_do(family):
    assert_gives_what_the_rounded_weights_do(family, "cpu")


@pytest.mark.slow
def test_a_gpu_gives_what_the_rounded_weights_do(family, gpu):
    assert_gives_what_the_rounded_weights_do(family, gpu)


@pytest.mark.slow
def test_an_embedder_keeps_its_sts_score():
    with data("sts/stsb-en-dev.csv").open() as table:
        firsts, seconds, scores = zip(*csv.reader(table), strict=True)
    hub_model(MINILM)
    exact, small = (
        vectors(embed(firsts + seconds, f"device=cpu precision={precision}"))
        for precision in ("f32", "int4")
    )
    before, after = (
        100 * spearmanr(cosines(*np.split(rows, 2)), np.array(scores, float)).statistic
        for rows in (exact, small)
    )
    cosine = cosines(exact, small).mean()
    print(f"mean cosine {cosine:.4f}, Spearman {before:.2f} to {after:.2f}")
    assert cosine >= 0.95 and abs(before - after) <= 1


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["meeting", "earnings", "podcast"])
def test_the_tagger_keeps_its_scores(kind):
    truth = "\n".join(path.read_text() for path in sorted(data("punctuation").glob(kind + "*.txt")))
    words = " ".join(bare_words(truth))
    exact, small = (
        f1_scores(truth, punctuate(words, f"device=cpu precision={precision}"))
        for precision in ("f32", "int4")
    )
    print(f"{kind}: marks and case {np.round(exact, 2)} to {np.round(small, 2)}")
    assert small == pytest.approx(exact, abs=1)
