"""int8 keeps the answers of f32. Run with -s for the figures in docs/precision.md."""

import csv
import re

import numpy as np
import pytest
from scipy.stats import spearmanr
from tokenizers import Tokenizer

from support import (
    E5,
    MINILM,
    MULTILINGUAL,
    SMOLLM2,
    cosines,
    data,
    embed,
    hub_model,
    punctuate,
    run_ids,
    vectors,
)
from support.scoring import bare_words, f1_scores

PRECISIONS = ("f32", "int8")
SLOWER = [
    E5,
    MULTILINGUAL,
    "ibm-granite/granite-embedding-small-english-r2",
    "sentence-transformers/all-mpnet-base-v2",
]


@pytest.mark.parametrize(
    "name", [MINILM, *(pytest.param(name, marks=pytest.mark.slow) for name in SLOWER)]
)
def test_embedders_keep_their_vectors_and_their_sts_score(name):
    with data("sts/stsb-en-dev.csv").open() as table:
        firsts, seconds, scores = zip(*csv.reader(table), strict=True)
    hub_model(name)
    exact, quick = (
        vectors(embed(firsts + seconds, f"model={name} device=cpu precision={precision}"))
        for precision in PRECISIONS
    )
    before, after = (
        100 * spearmanr(cosines(*np.split(rows, 2)), np.array(scores, float)).statistic
        for rows in (exact, quick)
    )
    cosine = cosines(exact, quick).mean()
    print(f"{name}: mean cosine {cosine:.4f}, Spearman {before:.2f} to {after:.2f}")
    assert cosine >= 0.995 and abs(before - after) <= 0.3


def sts_sentences():
    lines = set()
    for path in data("sts").glob("*.csv"):
        with path.open() as table:
            lines.update(line for row in csv.reader(table) for line in row[:2])
    return sorted(lines)


def spoken_sentences():
    """Short lines of common words suffer most, as their special tokens have the outliers."""
    text = " ".join(min(data("punctuation").glob("podcast*.txt")).read_text().split())
    return sorted({line for line in re.split(r"(?<=[.?!]) ", text) if len(line) < 60})


def int8_cosines(lines, device):
    hub_model(MINILM)
    exact, quick = (
        vectors(embed(lines, f"model={MINILM} {settings}"))
        for settings in ("device=cpu precision=f32", f"device={device} precision=int8")
    )
    found = cosines(exact, quick)
    print(f"{device}: worst cosine {found.min():.4f} in {len(lines)} sentences")
    return found


@pytest.mark.parametrize(
    "sentences", [spoken_sentences, pytest.param(sts_sentences, marks=pytest.mark.slow)]
)
def test_no_sentence_strays_far_from_its_vector_in_f32(sentences):
    assert int8_cosines(sentences(), "cpu").min() >= 0.985


@pytest.mark.slow
def test_the_sentences_that_stray_most_on_the_cpu_stay_near_on_vulkan(gpu):
    """Software Vulkan is too slow for all of them."""
    lines = spoken_sentences()
    worst = [lines[index] for index in int8_cosines(lines, "cpu").argsort()[:12]]
    assert int8_cosines(worst, gpu).min() >= 0.985


@pytest.mark.parametrize(
    "kind", ["meeting", *(pytest.param(k, marks=pytest.mark.slow) for k in ("earnings", "podcast"))]
)
def test_the_tagger_keeps_its_scores(kind):
    truth = "\n".join(path.read_text() for path in sorted(data("punctuation").glob(kind + "*.txt")))
    words = " ".join(bare_words(truth))
    exact, quick = (
        f1_scores(truth, punctuate(words, f"device=cpu precision={precision}"))
        for precision in PRECISIONS
    )
    print(f"{kind}: marks and case {np.round(exact, 2)} to {np.round(quick, 2)}")
    assert quick == pytest.approx(exact, abs=0.3)


@pytest.mark.slow
def test_a_generator_mostly_picks_the_same_token():
    folder = hub_model(SMOLLM2)
    text = min(data("punctuation").glob("podcast*.txt")).read_text()
    ids = Tokenizer.from_file(str(folder / "tokenizer.json")).encode(text).ids[:500]
    exact, quick = (
        run_ids(folder, ids, "cpu", 1, precision).reshape(len(ids), -1).argmax(1)
        for precision in PRECISIONS
    )
    print(f"top-1 agreement {(exact == quick).mean():.3f}")
    assert (exact == quick).mean() >= 0.85
