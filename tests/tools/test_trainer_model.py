"""The trainer's batches and its forms of the recurrence."""

import importlib.util
import itertools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from tools.trainer.batches import END_PLACE, Batches, looking_back
from tools.trainer.corpus import PASSAGE, Corpus, Kind
from tools.trainer.labels import ROW, STOP
from tools.trainer.recurrence import recurrence
from tools.trainer.tagger import LOOKAHEAD, Tagger


@pytest.fixture(scope="module")
def batches():
    """Of sentences of five words, in 30 passages: ten plain, ten heavy and ten held out."""
    rows = np.zeros(3000, ROW)
    rows["word"] = np.arange(3000) + 1
    rows["mark"][4::5], rows["closes"][4::5] = STOP, True
    passages = np.array([(100 * i, 100, i >= 10, i >= 20) for i in range(30)], PASSAGE)
    corpus = Corpus([], [Kind("plain", "en", 1), Kind("heavy", "en", 3)], rows, passages)
    torch.manual_seed(0)
    return list(itertools.islice(Batches(corpus, 16, torch.device("cpu")), 40))


def test_passages_are_read_by_their_weights(batches):
    places = torch.cat([batch.places.flatten() for batch in batches])
    plain, heavy, held_out = torch.bincount(places[places >= 0] // 1000, minlength=3).tolist()
    assert heavy / plain == pytest.approx(3, rel=0.1)
    assert held_out == 0


def test_a_few_words_are_misheard(batches):
    wrong = torch.stack([batch.words != batch.places[:, LOOKAHEAD:] + 1 for batch in batches])
    assert 0.01 < wrong.float().mean() < 0.04


def test_cold_utterances_are_whole_sentences_from_an_empty_state(batches):
    for batch in batches[1:]:
        places, resets = batch.places[-1, LOOKAHEAD:], batch.resets[-1]
        assert resets.sum() >= 7
        assert (places[resets] % 5 == 0).all()
        assert (places[:-1][places[1:] == END_PLACE] % 5 == 4).all()
        assert (places == END_PLACE).sum() >= 4


def test_no_label_is_asked_for_an_end_or_a_word_before_a_reset(batches):
    for batch in batches:
        assert not batch.labelled[batch.resets][:, 1:].any()
        assert not batch.labelled[looking_back(batch.places) == END_PLACE].any()
        assert batch.labelled.float().mean() > 0.9


def random_recurrence(device="cpu"):
    torch.manual_seed(0)
    r, w, k, v, key, rate = torch.randn(6, 2, 128, 2, 64, device=device)
    key = torch.nn.functional.normalize(key, dim=-1)
    inputs = [x.flatten(2) for x in (r, -0.6 * w.sigmoid(), k, v, -key, key * rate.sigmoid())]
    resets = torch.rand(2, 128, device=device) < torch.tensor([[0], [0.1]], device=device)
    return inputs, torch.randn(2, 2, 64, 64, device=device), resets


def test_the_recurrence_in_chunks_equals_the_one_in_steps():
    inputs, state, resets = random_recurrence()
    ys, last = recurrence(inputs, state, resets)
    for step in range(128):
        r, log_w, k, v, a, b = (x[:, step].view(2, 2, 1, 64) for x in inputs)
        state = state * ~resets[:, step, None, None, None]
        state = state * log_w.exp() + state @ a.mT @ b + v.mT @ k
        torch.testing.assert_close(ys[:, step], (state @ r.mT).flatten(1), atol=1e-3, rtol=0)
    torch.testing.assert_close(last, state, atol=1e-4, rtol=0)


def compare_kernels():
    from tools.trainer import recurrence_kernels as kernels

    on_gpu = torch.cuda.is_available()
    inputs, state, resets = random_recurrence("cuda" if on_gpu else "cpu")
    inputs = [(x.bfloat16() if on_gpu else x).requires_grad_() for x in inputs]
    weights, results = torch.randn_like(inputs[0]), []
    for form in (recurrence, kernels.recurrence):
        y, last = form(inputs, state, resets)
        results.append([y, last, *torch.autograd.grad((y * weights).sum(), inputs)])
    for expected, found in zip(*results, strict=True):
        assert (found - expected).norm() < expected.norm() * (2e-2 if on_gpu else 1e-5)


@pytest.mark.slow
@pytest.mark.skipif(not importlib.util.find_spec("triton"), reason="Triton is not installed")
def test_the_kernels_equal_the_plain_recurrence_with_its_gradients(monkeypatch):
    # Triton reads this when it is first imported, hence the new process.
    monkeypatch.setenv("TRITON_INTERPRET", "0" if torch.cuda.is_available() else "1")
    code = f"import runpy; runpy.run_path({__file__!r})['compare_kernels']()"
    subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2], check=True)


def test_a_reset_forgets_all_that_came_before():
    torch.manual_seed(0)
    tagger = Tagger(50, 64, 2)
    for parameter in tagger.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    pieces = torch.randint(50, (1, 64, 4))
    hidden, _ = tagger(tagger.embed(pieces), tagger.empty_state(1), torch.arange(64)[None] == 40)
    logits = tagger.classify(tagger.norm(hidden))[0, 40:]
    torch.testing.assert_close(logits, tagger.label(pieces[0, 40:]), atol=1e-4, rtol=0)
