"""rlxmatch continuous=true. Run with -s for the figures in docs/keywords.md."""

import numpy as np
import pytest
import soundfile

from support import data, hub_model, launch_error
from support.audio import RATE, RAW, WHISPER, as_bytes, match_sound, matches_of, noise, read

WORDS = ["alexa", "computer", "jarvis", "smart_mirror"]
# Up, down and up again, so that no half of it is like the other.
TUNE = (
    np.sin(np.cumsum(np.interp(np.arange(9600), [0, 3000, 7000, 9600], [0.2, 0.9, 0.1, 0.5]))) / 4
)


@pytest.fixture(autouse=True)
def whisper():
    hub_model(WHISPER)


def trimmed(samples):
    """From the first to the last 20 ms that are within 25 dB of the loudest, at one loudness."""
    powers = samples[: len(samples) // 320 * 320].reshape(-1, 320).var(1)
    loud = np.flatnonzero(powers > powers.max() / 316)
    (ends,) = np.nonzero(np.diff(loud) > 20)
    word = max(np.split(loud, ends + 1), key=lambda frames: powers[frames].sum())
    samples = samples[word[0] * 320 : (word[-1] + 1) * 320]
    return samples * 0.05 / samples.std()


def within_talk(words):
    """One stream with a second of other people's speech directly on each side of each word, and
    each word's start and end in seconds."""
    talk = np.concatenate([trimmed(read(p)) for p in sorted(data("speech").glob("l*/*.flac"))])
    parts = [talk[:RATE]]
    for index, word in enumerate(words, 1):
        start = index * RATE % (len(talk) - RATE)
        parts += [word, talk[start : start + RATE]]
    edges = np.cumsum([len(part) for part in parts]) / RATE
    return np.concatenate(parts), edges[:-1].reshape(-1, 2)


def halves(word, half):
    """The takes that are examples, and the others."""
    takes = sorted(data(f"speech/keywords/{word}").iterdir())
    return (takes[:6], takes[6:]) if half == 0 else (takes[6:], takes[:6])


def examples_of(words, half, folder):
    for word in words:
        (folder / word).mkdir(parents=True)
        for path in halves(word, half)[0]:
            (folder / word / path.name).symlink_to(path)
    return f"examples={folder} continuous=true"


def end_of(match):
    return match["start"] + int(match["duration"]) / 1e9


def spot(words, half, folder, change=None):
    """How many of the other takes post their label, and how many messages are anything else."""
    takes = [(word, trimmed(read(path))) for word in words for path in halves(word, half)[1]]
    if change:
        # Two takes have so much other sound that one half of each holds the whole word.
        takes = [(word, change(take)) for word, take in takes if len(take) < 1.5 * RATE]
    stream, spans = within_talk([samples for _, samples in takes])
    matches = match_sound(stream, examples_of(words, half, folder))
    found = sum(
        any(m["label"] == word and start < (m["start"] + end_of(m)) / 2 < end for m in matches)
        for (word, _), (start, end) in zip(takes, spans, strict=True)
    )
    return found, len(matches) - found


def test_wake_words_are_found_with_speech_on_both_sides(tmp_path):
    found, others = np.sum([spot(WORDS, half, tmp_path / str(half)) for half in (0, 1)], 0)
    print(f"found {found} of 48, with {others} other messages")
    assert found >= 40 and others <= 1


@pytest.mark.slow
def test_conversation_gives_at_most_one_false_alarm(tmp_path):
    talk = np.concatenate([read(p) for p in sorted(data("speech/conversation").glob("*.opus"))])
    scores = sorted(
        float(match["score"])
        for half in (0, 1)
        for match in match_sound(
            talk, examples_of(WORDS, half, tmp_path / str(half)) + " threshold=0.45"
        )
    )
    print(f"highest scores in {len(talk) / RATE:.0f} s: {np.round(scores[-4:], 3)}")
    assert sum(score >= 0.5 for score in scores) <= 1


CHANGES = {
    "first half": lambda samples: samples[: len(samples) // 2],
    "second half": lambda samples: samples[len(samples) // 2 :],
    "halves swapped": lambda samples: np.roll(samples, len(samples) // 2),
    "backwards": lambda samples: samples[::-1],
}

NEAR_MISS = pytest.mark.xfail(reason='"jar" and the talk after it can pass for "jarvis"')


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    ["second half", "backwards"]
    + [pytest.param(change, marks=NEAR_MISS) for change in ("first half", "halves swapped")],
)
def test_what_only_resembles_a_keyword_does_not_post(tmp_path, change):
    posted = sum(sum(spot(WORDS, half, tmp_path / str(half), CHANGES[change])) for half in (0, 1))
    print(f"{change}: {posted} of 46 posted")
    assert posted <= 1


@pytest.mark.slow
def test_noise_and_other_sounds_do_not_post(tmp_path):
    clips = [read(path) for path in sorted(data("sounds").glob("*.ogg"))]
    stream = np.concatenate([*clips, noise(3), noise(3, 1), noise(3, 2)])
    assert match_sound(stream, examples_of(WORDS, 0, tmp_path)) == []


@pytest.fixture
def tune(tmp_path):
    (tmp_path / "tune").mkdir()
    soundfile.write(tmp_path / "tune/a.wav", TUNE, RATE)
    return f"examples={tmp_path} continuous=true"


def test_each_time_posts_once_with_its_times_wherever_it_lies(tune):
    """At the stream's start, twice in a row, across windows, after silence and at the end."""
    hiss = noise(1.3, 1)
    parts = [TUNE, hiss, TUNE, TUNE, hiss[:5000], TUNE / 3, np.zeros(3 * RATE), TUNE, hiss, TUNE]
    starts = np.cumsum([0] + [len(part) for part in parts])[[0, 2, 3, 5, 7, 9]] / RATE
    matches = match_sound(np.concatenate(parts), tune)
    assert [match["start"] for match in matches] == pytest.approx(starts, abs=0.1)
    assert [end_of(match) for match in matches] == pytest.approx(starts + 0.6, abs=0.1)


def test_the_size_of_buffers_changes_nothing(tune):
    stream = as_bytes(np.concatenate([noise(5, 1), TUNE, noise(0.7)]))
    small, large = (
        matches_of(f"{RAW.replace('40001', size)} ! rlxmatch {tune}", stream)
        for size in ("640", "1000000")
    )
    assert len(small) == 1 and small == large


@pytest.mark.parametrize("settings", ["window=800", "window=40000", "hop=0", "hop=1500"])
def test_a_window_that_cannot_slide_is_an_error(tune, settings):
    error = launch_error(f"{RAW} ! rlxmatch {tune} {settings} ! fakesink", input=b"abcd")
    assert "continuous needs a window of 1000 to 30000 ms" in error
