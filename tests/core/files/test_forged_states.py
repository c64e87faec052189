"""A checksum finds damage, but anyone can write a state whose checksum is right."""

import pytest

from support import BUILD, run
from support.small_models import small_llama, small_rwkv7

OPEN_ANSWER = "(true, 0, '', [('a', -1, -1)], true, [], {}, [])"
RUN = "('a', 0, 0, -1, -1, 0, 0, '', 0)"


def resume(model, **entries):
    arguments = [part for entry in entries.items() for part in entry]
    return run(BUILD / "tests/resume", model, *arguments, check=False, timeout=60)


def is_refused(done):
    return done.returncode == 1 and "contradicts itself" in done.errors


def test_an_open_answer_goes_no_further_than_max_tokens(tmp_path):
    def answer(tokens_left):
        generator = OPEN_ANSWER.format(tokens_left)
        done = resume(small_rwkv7(tmp_path), generator=generator, dialogue="([5], 0, [])")
        assert done.returncode == 0, done.errors
        return done.stdout.split()

    assert answer(2**32 - 1) == answer(5) != answer(4)


@pytest.mark.parametrize("make", [small_llama, small_rwkv7])
def test_a_token_id_outside_the_vocabulary_is_refused(tmp_path, make):
    assert resume(make(tmp_path), dialogue="([63], 0, [])").returncode == 0
    for id in (64, 2**32 - 1):
        assert is_refused(resume(tmp_path, dialogue=f"([{id}], 0, [])"))


@pytest.mark.parametrize(
    ("make", "entries"),
    [
        (small_llama, {"dialogue": "([1, 2], 3, [])"}),
        (small_llama, {"dialogue": "([1, 2], 0, [3])"}),
        (small_llama, {"dialogue": "([1, 2], 0, [2, 1])"}),
        (small_rwkv7, {"dialogue": "([1, 2], 2, [])"}),
        (small_rwkv7, {"dialogue": "([1, 2], 0, [1])"}),
        (small_rwkv7, {"recurrent": "[0]"}),
        (small_rwkv7, {"generator": "(true, 0, '', [], true, [], 1, [])"}),
    ],
)
def test_a_generators_state_that_contradicts_itself_is_refused(tmp_path, make, entries):
    assert is_refused(resume(make(tmp_path), **entries))


def transcript(shown=0, read=1, bracket_words=0, case_memory=0):
    counts = f"{read}, {bracket_words}, {case_memory}"
    return {"transcript": f"('b', {shown}, [{RUN}], {counts}, false, false, 0, 0)"}


@pytest.mark.parametrize(
    "entries",
    [
        transcript(shown=2),
        transcript(read=2),
        transcript(bracket_words=10**9),
        transcript(case_memory=10**9),
        {"composer": f"([], [{', '.join([RUN] * 1000)}], 3, false, false)"},
        {"logits": str([0x7FC00000] * 49)},
    ],
)
def test_a_punctuators_state_that_contradicts_itself_is_refused(tmp_path, entries):
    model = small_rwkv7(tmp_path, is_tagger=True)
    assert resume(model, **transcript()).returncode == 0
    assert is_refused(resume(model, **entries))
