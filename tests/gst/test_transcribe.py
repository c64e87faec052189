"""rlxtranscribe with wav2vec2, and what all of its models share."""

import itertools
import struct

import numpy as np
import pytest

from support import audio, data, hub_model, launch, launch_error, run
from support.audio import (
    RATE,
    RAW,
    WAV2VEC2,
    as_bytes,
    joined,
    noise,
    read,
    timed_words,
    word_errors,
)

HEAR = f"rlxtranscribe model={WAV2VEC2}"
MODERN = "in being comparatively modern".split()


@pytest.fixture(autouse=True)
def model():
    hub_model(WAV2VEC2)


def transcribe(samples, settings=""):
    return audio.transcribe(samples, f"model={WAV2VEC2} {settings}")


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
    assert [word for word, _, _ in heard] == MODERN * 2
    expected = [start + offset for offset in starts for _, start, _ in alone]
    assert [start for _, start, _ in heard] == pytest.approx(expected, abs=0.1)


def test_a_pause_ends_a_sentence_downstream():
    stream, _ = joined([read(data("speech/ljspeech/LJ001-0002.flac"))] * 2, 2)
    pipeline = f"{RAW} ! {HEAR} ! rlxrwkv latency=60000 separator=space ! fdsink sync=false"
    assert launch(pipeline, input=as_bytes(stream)).count("modern. ") == 2


def test_silence_and_noise_give_no_words():
    assert transcribe(np.concatenate([np.zeros(9 * RATE), noise(6, 1, 0.01), [0.5] * 7])) == []


def test_wrong_input_or_model_is_an_error(small_whisper):
    assert "decodebin" in launch_error("fdsrc ! rlxtranscribe ! fakesink", input=b"RIFF")
    error = launch_error(f"{RAW} ! rlxtranscribe model={small_whisper} ! fakesink")
    assert "embeds sound; choose one that transcribes" in error


@pytest.mark.parametrize("sample", [np.nan, 1e30, 1000])
def test_a_bad_sample_costs_one_warning_and_no_word(sample):
    speech = read(data("speech/ljspeech/LJ001-0002.flac"))
    speech[[5000, 15000]] = sample
    pipeline = f"{RAW} ! {HEAR} ! rlxrwkv separator=space ! fdsink fd=2 sync=false"
    done = run("gst-launch-1.0", *pipeline.split(), input=as_bytes(speech))
    said = (done.stdout.decode() + done.errors).lower()
    assert said.count("replaced with silence") == 1
    assert "in being comparatively modern" in said.replace(",", "")


def test_floats_scaled_like_16_bit_samples_are_heard():
    speech, _ = joined([read(data("speech/ljspeech/LJ001-0002.flac"))] * 2, 1)
    assert [word for word, _, _ in transcribe(speech * 32768)][-4:] == MODERN


def test_lost_packets_cost_no_more_than_behind_audiorate(readings, tmp_path):
    """Both hear the same packets, of which a seeded 3% are missing."""
    clips, texts = readings
    words = [word for text in texts for word in text]
    samples = (np.concatenate(clips) * 32767).astype(">i2")
    lost = np.random.default_rng(1).random(len(samples) // 320) < 0.03
    with (tmp_path / "rtp").open("wb") as file:
        for number in np.flatnonzero(~lost):
            file.write(struct.pack(">HBBHII", 652, 0x80, 96, number, number * 320, 1))
            file.write(samples[number * 320 :][:320].tobytes())

    def errors(mender):
        caps = "application/x-rtp-stream,media=audio,clock-rate=16000,encoding-name=L16,channels=1"
        heard = launch(
            f"filesrc location={tmp_path}/rtp ! {caps} ! rtpstreamdepay ! rtpjitterbuffer mode=none"
            f" ! rtpL16depay ! audioconvert ! {mender} ! {HEAR} ! srtenc ! fdsink sync=false"
        )
        return 100 * word_errors(words, timed_words(heard)) / len(words)

    alone, mended = errors("identity"), errors("audiorate")
    print(f"3% lost: {alone:.1f}% alone, {mended:.1f}% behind audiorate")
    assert alone <= mended + 3


def test_a_live_source_never_waits_for_the_model_or_the_sink():
    """The sink holds the first event for good, so no input could come if it had to wait. Playing
    on after a pause wakes the element, which must not hold the input up either."""
    script = """
import gi, sys
gi.require_version("Gst", "1.0")
from gi.repository import Gst
Gst.init(None)
pipeline = Gst.parse_launch(
    "audiotestsrc name=source is-live=true wave=pink-noise samplesperbuffer=320"
    " ! rlxtranscribe name=words model=facebook/wav2vec2-base-960h latency=1000"
    " ! fakesink async=false")
words = pipeline.get_by_name("words")
taken, held = Gst.Bus(), Gst.Bus()
source = pipeline.get_by_name("source").get_static_pad("src")
def block(pad, info):
    is_gap = info.get_event().type == Gst.EventType.GAP
    if is_gap:
        held.post(Gst.Message.new_eos(words))
    return Gst.PadProbeReturn.OK if is_gap else Gst.PadProbeReturn.PASS
def count(pad, info):
    taken.post(Gst.Message.new_eos(words))
    return Gst.PadProbeReturn.OK
events = Gst.PadProbeType.BLOCK | Gst.PadProbeType.EVENT_DOWNSTREAM
words.get_static_pad("src").add_probe(events, block)
pipeline.set_state(Gst.State.PLAYING)
held.timed_pop(Gst.CLOCK_TIME_NONE)
pipeline.set_state(Gst.State.PAUSED)
source.add_probe(Gst.PadProbeType.BUFFER, count)
pipeline.set_state(Gst.State.PLAYING)
print(sum(taken.timed_pop(Gst.CLOCK_TIME_NONE) is not None for _ in range(100)))
pipeline.set_state(Gst.State.NULL)
"""
    assert run("/usr/bin/python3", "-c", script, timeout=120).stdout == b"100\n"
