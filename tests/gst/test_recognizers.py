"""rlxtranscribe with Parakeet and Whisper. The usual suite uses whisper-tiny and random weights."""

import itertools
import json
import re
from difflib import SequenceMatcher

import numpy as np
import pytest

from support import BUILD, data, hub_model, launch, launch_error, run
from support.audio import (
    PARAKEET,
    PARAKEET_TDT,
    RATE,
    RAW,
    WAV2VEC2,
    WHISPER,
    as_bytes,
    joined,
    noise,
    read,
    transcribe,
    word_errors,
)
from support.speech_models import random_parakeet
from support.speech_scoring import error_rate, hear_files, scored_words

WHISPER_BASE = "openai/whisper-base"
WARBLE = noise(12, 1) * np.sin(np.arange(12 * RATE) / 900, dtype="f4")

# Prints each word with its confidence and the language tag before it, then the warnings and the
# steps. The source says whether it is live, but never waits. The clock runs at the given speed.
LISTENER = """
import gi, json, sys
gi.require_version("Gst", "1.0")
from gi.repository import Gst
Gst.init(None)
settings, is_live, speed = sys.argv[1], sys.argv[2], int(sys.argv[3])
pipeline = Gst.parse_launch(
    f"appsrc name=source is-live={is_live} format=time max-bytes=0"
    " caps=audio/x-raw,format=F32LE,rate=16000,channels=1,layout=interleaved"
    f" ! taginject tags=language-code=it ! rlxtranscribe name=words {settings}"
    " ! fakesink sync=false async=false")
clock = Gst.SystemClock()
clock.set_calibration(clock.get_internal_time(), 1, max(speed, 1), 1 if speed else 10**6)
pipeline.use_clock(clock)
report = {"words": [], "warnings": [], "languages": []}
def note(pad, info):
    if info.type & Gst.PadProbeType.BUFFER:
        buffer = info.get_buffer()
        meta = buffer.get_custom_meta("RlxWordMeta").get_structure()
        text = buffer.extract_dup(0, buffer.get_size()).decode()
        report["words"].append([text, buffer.pts / 1e9, meta.get_value("confidence")])
    elif info.get_event().type == Gst.EventType.TAG:
        report["languages"].append(info.get_event().parse_tag().get_string("language-code")[1])
    return Gst.PadProbeReturn.OK
words, source = pipeline.get_by_name("words"), pipeline.get_by_name("source")
words.get_static_pad("src").add_probe(Gst.PadProbeType.DATA_DOWNSTREAM, note)
pipeline.set_state(Gst.State.PLAYING)
for index, data in enumerate(iter(lambda: sys.stdin.buffer.read(6400), b"")):
    buffer = Gst.Buffer.new_wrapped(data)
    buffer.pts = index * Gst.SECOND // 10
    source.emit("push-buffer", buffer)
source.emit("end-of-stream")
kinds = Gst.MessageType.EOS | Gst.MessageType.ERROR | Gst.MessageType.WARNING
while (message := pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, kinds)).type & ~1:
    assert message.type == Gst.MessageType.WARNING, message.parse_error()
    report["warnings"].append(message.parse_warning()[0].message)
report["steps"] = words.get_property("stats").get_value("steps")
pipeline.set_state(Gst.State.NULL)
print(json.dumps(report))
"""


def listen(samples, settings, is_live=False, speed=0):
    """A speed of 0 all but stops the clock, so that no work takes any time."""
    command = ["/usr/bin/python3", "-c", LISTENER, settings, is_live, speed]
    return json.loads(run(*command, input=as_bytes(samples)).stdout)


def model_of(settings):
    return re.match(r"model=(\S+)", settings)[1]


def run_job(script, settings, samples):
    """What a script that uses the library prints. It gets the model's name and the sound."""
    paths = {"GI_TYPELIB_PATH": BUILD / "core", "LD_LIBRARY_PATH": BUILD / "core"}
    command = ["/usr/bin/python3", "-c", script, model_of(settings)]
    return run(*command, input=as_bytes(samples), env=paths).stdout


def text_of(words):
    return " ".join(word[0] for word in words)


@pytest.fixture
def tiny():
    hub_model(WHISPER)
    return f"model={WHISPER}"


@pytest.fixture(scope="module")
def parakeet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parakeet")
    random_parakeet(folder, "ctc")
    return f"model={folder} min-confidence=0 device=cpu"


@pytest.fixture
def german():
    return read(data("speech/de/fleurs_001.opus"))


def test_whisper_finds_the_language_and_tags_it(tiny, german):
    heard = listen(german, tiny)
    assert "Wasser" in text_of(heard["words"]) and heard["languages"][-1] == "de"
    assert all(0 < confidence <= 1 for _, _, confidence in heard["words"])
    assert set(listen(german, f"{tiny} language-code=de-AT")["languages"]) == {"de"}


def test_whisper_translates(tiny, german):
    heard = listen(german, f"{tiny} translate=true min-confidence=0")
    assert "a big dinosaur" in text_of(heard["words"]) and set(heard["languages"]) == {"en"}


def test_a_models_own_marks_go_through_rlxrwkv(tiny, german):
    pipeline = f"{RAW} ! rlxtranscribe {tiny} ! rlxrwkv separator=space ! fdsink sync=false"
    assert launch(pipeline, input=as_bytes(german)).strip() == text_of(transcribe(german, tiny))


def test_a_wish_that_the_model_cannot_meet_is_an_error(tiny, parakeet):
    def error(settings):
        return launch_error(f"{RAW} ! rlxtranscribe {settings} ! fakesink")

    assert 'no language "xx"; set language-code to one of auto, af,' in error(
        f"{tiny} language-code=xx"
    )
    assert "cannot translate" in error(f"{parakeet} translate=true")


@pytest.mark.parametrize(
    ("settings", "cached", "expected"),
    [
        ("", [], f'run "rlx fetch {PARAKEET}"'),
        ("language-code=de", [], f'run "rlx fetch {PARAKEET_TDT}"'),
        ("language-code=ja", [PARAKEET_TDT], f'run "rlx fetch {WHISPER_BASE}"'),
        ("", [WAV2VEC2, PARAKEET], f"chose model {PARAKEET}"),
        ("", [WAV2VEC2, WHISPER_BASE], f"chose model {WAV2VEC2}"),
        ("", [WHISPER_BASE], f"chose model {WHISPER_BASE}"),
        ("language-code=auto", [WHISPER_BASE, PARAKEET_TDT], f"chose model {PARAKEET_TDT}"),
        ("translate=true", [WHISPER_BASE, PARAKEET_TDT], f"chose model {WHISPER_BASE}"),
        ("language-code=de", [PARAKEET, WAV2VEC2], "knows only English"),
    ],
)
def test_the_best_cached_model_is_chosen(parakeet, tmp_path, settings, cached, expected):
    """One small model stands in the cache under each name."""
    for name in cached:
        repository = tmp_path / f"models--{name.replace('/', '--')}"
        (repository / "refs").mkdir(parents=True)
        (repository / "refs/main").write_text("a" * 40)
        (repository / "snapshots").mkdir()
        (repository / "snapshots" / ("a" * 40)).symlink_to(model_of(parakeet))
    pipeline = f"{RAW} ! rlxtranscribe {settings} ! fakesink".split()
    variables = {"HF_HUB_CACHE": tmp_path, "GST_DEBUG": "rlx*:INFO"}
    done = run("gst-launch-1.0", *pipeline, env=variables, check=False)
    assert expected in done.stdout.decode() + done.errors


def test_with_a_latency_a_file_gives_the_same_words_as_live_sound(parakeet):
    live = listen(WARBLE, f"{parakeet} latency=2000", is_live=True)
    assert len(live["words"]) > 10
    assert listen(WARBLE, f"{parakeet} latency=2000") == live
    assert listen(WARBLE, parakeet)["steps"] < listen(WARBLE, parakeet, is_live=True)["steps"]


def test_a_backlog_lengthens_chunks(parakeet):
    script = """
import array, gi, sys
gi.require_version("Rlx", "0")
from gi.repository import Rlx
job = Rlx.Transcriber(model=sys.argv[1], latency=1000, min_confidence=0)
job.start()
samples = array.array("f", sys.stdin.buffer.read())
for backlog, part in (10**9, samples[:-320]), (0, samples[-320:]):
    assert job.set_backlog(backlog)
    job.push_sound(part, -1)
    print(job.get_held()[0] / 1e9)
"""
    behind, caught_up = map(float, run_job(script, parakeet, WARBLE).split())
    assert behind == 0 and caught_up > 11


@pytest.mark.slow
def test_whisper_gives_each_word_within_the_latency(tiny):
    """A late word's start is moved up to keep the promise, so a file's run tells the true ones."""
    script = """
import array, gi, json, sys
gi.require_version("Rlx", "0")
from gi.repository import Rlx
job = Rlx.Transcriber(model=sys.argv[1], latency=4000, language_code="en")
job.start()
samples, words = array.array("f", sys.stdin.buffer.read()), []
for end in range(1600, len(samples), 1600):
    job.push_sound(samples[end - 1600 : end], -1)
    words += [[result.text, end / 16000] for result in iter(job.pop, None) if result.text]
print(json.dumps(words))
"""
    speech = np.concatenate([read(data("speech/ljspeech/LJ001-0001.flac")), np.zeros(3 * RATE)])
    given, said = json.loads(run_job(script, tiny, speech)), transcribe(speech, tiny)
    spellings = ([word[0].lower().strip(".,") for word in words] for words in (given, said))
    delays = [
        given[block.a + i][1] - said[block.b + i][1]
        for block in SequenceMatcher(None, *spellings).get_matching_blocks()
        for i in range(block.size)
    ]
    assert len(delays) >= 0.8 * len(said) > 15
    assert max(delays) <= 4, delays


def test_sound_is_skipped_aloud_if_longer_chunks_cannot_catch_up(parakeet):
    """On a clock this fast, every step takes longer than any sound."""
    heard = listen(WARBLE, f"{parakeet} latency=1000", is_live=True, speed=10**6)
    assert any("skipped" in warning for warning in heard["warnings"])


def test_silence_runs_no_model_and_gets_one_warning(parakeet):
    heard = listen(np.zeros(60 * RATE), parakeet)
    (warning,) = heard["warnings"]
    assert "muted" in warning and "opposite phase" in warning
    assert heard["steps"] == 0
    assert listen(WARBLE, parakeet)["warnings"] == []


def test_steady_noise_stops_the_model(parakeet):
    settings = f"{parakeet} latency=1000"
    assert listen(noise(60), settings)["steps"] == listen(noise(60)[: 10 * RATE], settings)["steps"]


def models(*usual):
    every = [WAV2VEC2, WHISPER, WHISPER_BASE, PARAKEET, PARAKEET_TDT]
    marks = {name: [] if name in usual else [pytest.mark.slow] for name in every}
    return [pytest.param(name, marks=marks[name]) for name in every]


@pytest.fixture
def readings():
    folder = data("speech/librispeech")
    rows = [line.split("\t") for line in (folder / "transcripts.tsv").read_text().splitlines()[1:]]
    return [read(folder / row[0]) for row in rows], " ".join(row[3] for row in rows)


def errors_in(text, heard):
    return word_errors(scored_words(text), [(word, 0, 0) for word in scored_words(text_of(heard))])


@pytest.mark.parametrize("name", models(WHISPER))
def test_seams_and_a_long_silence_lose_and_repeat_nothing(readings, name):
    hub_model(name)
    clips, text = readings
    stream = np.concatenate([*clips[:6], np.zeros(40 * RATE), *clips[6:]])
    heard = transcribe(stream, f"model={name}")
    said = len(scored_words(text))
    assert abs(len(scored_words(text_of(heard))) - said) <= 0.04 * said
    assert errors_in(text, heard) <= (0.2 if name == WHISPER else 0.12) * said
    times = [time for _, start, end in heard for time in (start, end)]
    assert times == sorted(times)
    assert max(after - before for before, after in itertools.pairwise(times)) > 39.5


@pytest.mark.parametrize("name", models(WHISPER))
@pytest.mark.parametrize("seed", [4, 7])
def test_no_speaker_is_passed_over(readings, name, seed):
    """The readers follow each other in any order, at any level, and with or without a pause."""
    hub_model(name)
    random = np.random.default_rng(seed)
    clips = [clip * 10 ** random.uniform(-0.3, 0.3) * 0.04 / clip.std() for clip in readings[0]]
    parts = [
        part
        for index in random.permutation(len(clips))
        for part in (clips[index], np.zeros(int(random.choice([0, 0.3, 1, 3]) * RATE)))
    ]
    edges = np.cumsum([0] + [len(part) for part in parts]) / RATE
    starts = np.array([word[1] for word in transcribe(np.concatenate(parts), f"model={name}")])
    for start, end in edges[:-1].reshape(-1, 2):
        within = starts[(start <= starts) & (starts < end)]
        assert np.diff([start, *within, end]).max() < 2.5, (start, end, within)


@pytest.mark.parametrize("name", models(WHISPER))
def test_quiet_speech_is_kept(name):
    hub_model(name)
    speech = read(data("speech/ljspeech/LJ001-0002.flac"))
    heard = transcribe(speech / speech.std() * 10 ** (-55 / 20), f"model={name}")
    assert scored_words(text_of(heard))[-2:] == ["comparatively", "modern"]


@pytest.mark.parametrize("name", models(WHISPER))
def test_words_are_timed_within_the_clips_that_hold_them(name):
    """Each clip is one digit with its silence cut off."""
    hub_model(name)
    clips = [read(data(f"speech/digits/{digit}_jackson_0.wav")) for digit in (1, 7, 3, 9, 5, 0)]
    speech = read(data("speech/ljspeech/LJ001-0002.flac"))
    stream, starts = joined([speech, *clips, speech], 0.7)
    ends = starts + np.array([len(clip) for clip in (speech, *clips, speech)]) / RATE
    heard = transcribe(stream, f"model={name} min-confidence=0")
    assert len(heard) >= 12
    for _, start, end in heard:
        assert np.any((starts - 0.25 <= start) & (end <= ends + 0.25)), (heard, starts)


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [f"model={name}" for name in (WAV2VEC2, WHISPER, WHISPER_BASE, PARAKEET, PARAKEET_TDT)]
    + [f"model={name} latency=2000" for name in (PARAKEET, PARAKEET_TDT)]
    + [f"model={WHISPER_BASE} translate=true"],
)
def test_noise_gives_next_to_no_words(settings, tmp_path):
    hub_model(model_of(settings))
    heard = hear_files(sorted(data("sounds").glob("*.ogg")), settings, tmp_path)
    assert sum(map(len, heard)) <= 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "most"),
    [
        (f"model={PARAKEET}", {"conversation": 12}),
        (f"model={PARAKEET_TDT}", {"de": 5, "es": 6.5, "fr": 6}),
        (f"model={PARAKEET} precision=int4 latency=2000", {"conversation": 20}),
        (f"model={PARAKEET_TDT} precision=int4 latency=2000", {"de": 12, "es": 12, "fr": 12}),
        (f"model={WHISPER_BASE}", {"conversation": 22, "de": 19, "es": 13, "fr": 36}),
    ],
)
def test_word_errors(settings, most, tmp_path):
    hub_model(model_of(settings))
    rates = {kind: error_rate(kind, settings, tmp_path) for kind in most}
    assert all(rates[kind] <= most[kind] for kind in most), rates


@pytest.mark.slow
def test_a_translation_of_clear_speech_is_not_thinned_out(tmp_path):
    hub_model(WHISPER_BASE)
    paths = sorted(data("speech/de").glob("*.opus"))
    kept, every = (
        sum(map(len, hear_files(paths, f"model={WHISPER_BASE} translate=true {more}", tmp_path)))
        for more in ("", "min-confidence=0")
    )
    assert kept >= 0.9 * every
