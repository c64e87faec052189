import itertools
import re

import numpy as np
import pytest

from support import data, hub_model, launch, launch_error
from support.audio import RATE, RAW, WAV2VEC2, as_bytes, joined, noise, read


@pytest.fixture(autouse=True)
def model():
    hub_model(WAV2VEC2)


def transcribe(samples, settings=""):
    """Each word with its start and end."""
    pipeline = f"{RAW} ! rlxtranscribe {settings} ! srtenc ! fdsink sync=false"
    cues = re.findall(r"(\S+) --> (\S+)\n(.*)", launch(pipeline, input=as_bytes(samples)))

    def seconds(clock):
        return np.dot([float(part) for part in re.split("[:,]", clock)], [3600, 60, 1, 0.001])

    return [(word, seconds(start), seconds(end)) for start, end, word in cues]


def word_errors(true, heard):
    costs = list(range(len(heard) + 1))
    for row, true_word in enumerate(true, 1):
        above, costs = costs, [row]
        for column, (word, _, _) in enumerate(heard):
            costs.append(
                min(above[column] + (word != true_word), above[column + 1] + 1, costs[-1] + 1)
            )
    return costs[-1]


@pytest.fixture
def readings():
    folder = data("speech/librispeech")
    rows = [line.split("\t") for line in (folder / "transcripts.tsv").read_text().splitlines()[1:]]
    return [read(folder / row[0]) for row in rows], [row[3].split() for row in rows]


@pytest.mark.parametrize("precision", ["int8", pytest.param("f32", marks=pytest.mark.slow)])
def test_word_errors_clip_by_clip_and_joined(readings, precision):
    settings = f"precision={precision}"
    clips, texts = readings
    words = [word for text in texts for word in text]
    alone = sum(
        word_errors(text, transcribe(clip, settings)) for clip, text in zip(*readings, strict=True)
    )
    heard = transcribe(np.concatenate(clips), settings)
    alone, together = 100 * alone / len(words), 100 * word_errors(words, heard) / len(words)
    print(f"{precision}, {len(words)} words: {alone:.1f}% alone, {together:.1f}% joined")
    assert alone <= 8 and together <= alone + 2

    times = [time for _, start, end in heard for time in (start, end)]
    assert times == sorted(times)


@pytest.mark.slow
@pytest.mark.parametrize("latency", [1000, 2000, 4000])
def test_many_seams_lose_and_double_no_words(readings, latency):
    clips, texts = readings
    words = [word for text in texts for word in text]
    heard = transcribe(np.concatenate(clips), f"latency={latency}")
    print(f"latency {latency}: {100 * word_errors(words, heard) / len(words):.1f}%")
    assert abs(len(heard) - len(words)) <= len(words) * 0.05
    said_twice = {a for a, b in itertools.pairwise(words) if a == b}
    assert {a[0] for a, b in itertools.pairwise(heard) if a[0] == b[0]} <= said_twice


def test_words_keep_their_times_after_a_silence():
    speech = read(data("speech/ljspeech/LJ001-0002.flac"))
    stream, starts = joined([speech, speech], 7.13)
    alone, heard = transcribe(speech), transcribe(stream)
    assert [word for word, _, _ in heard] == "in being comparatively modern".split() * 2
    expected = [start + offset for offset in starts for _, start, _ in alone]
    assert [start for _, start, _ in heard] == pytest.approx(expected, abs=0.1)


def test_a_pause_ends_a_sentence_downstream():
    stream, _ = joined([read(data("speech/ljspeech/LJ001-0002.flac"))] * 2, 2)
    pipeline = f"{RAW} ! rlxtranscribe ! rlxrwkv latency=60000 separator=space ! fdsink sync=false"
    assert launch(pipeline, input=as_bytes(stream)).count("modern. ") == 2


def test_silence_and_noise_give_no_words():
    assert transcribe(np.concatenate([np.zeros(9 * RATE), noise(6, 1, 0.01), [0.5] * 7])) == []


def test_wrong_input_or_model_is_an_error(small_whisper):
    assert "decodebin" in launch_error("fdsrc ! rlxtranscribe ! fakesink", input=b"RIFF")
    error = launch_error(f"{RAW} ! rlxtranscribe model={small_whisper} ! fakesink")
    assert "embeds sound; choose one that transcribes" in error
    error = launch_error(f"{RAW} ! rlxtranscribe ! fakesink", input=as_bytes([np.nan]))
    assert "not numbers" in error
