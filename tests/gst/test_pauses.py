"""Pauses, on timed speech that their coefficients were not fitted to.

Run with -s for the figures in docs/punctuation.md.
"""

import json
import re

import pytest
from scipy.stats import binomtest

from support import data, hub_model, launch, punctuate, write_word_cues
from support.audio import RAW, WAV2VEC2, as_bytes, read
from support.scoring import bare_words, marks_f1, paired_marks

# In int8, a close call goes one way or the other with the processor.
EXACT = "device=cpu precision=f32"


def read_json(name):
    return json.loads(data(f"captions/asr-{name}.json").read_text())


def amazon_words():
    words = []
    for item in read_json("readings.aws-transcribe")["results"]["items"]:
        text = item["alternatives"][0]["content"]
        if item["type"] == "punctuation":
            words[-1][2] += text
        else:
            words.append([float(item["start_time"]), float(item["end_time"]), text])
    return words


def assemblyai_words():
    words = read_json("spacewalk.assemblyai")["words"]
    return [(word["start"] / 1000, word["end"] / 1000, word["text"]) for word in words]


def deepgram_words():
    words = read_json("spacewalk.deepgram")["results"]["channels"][0]["alternatives"][0]["words"]
    return [(word["start"], word["end"], word["punctuated_word"]) for word in words]


def whisper_words():
    segments = read_json("spacewalk.whisper-timestamped")["segments"]
    return [(w["start"], w["end"], w["text"]) for segment in segments for w in segment["words"]]


def parse_cues(subtitles):
    """Each cue's times and words, without speakers' names, tags and notes."""

    def seconds(clock):
        parts = reversed(clock.replace(",", ".").split(":"))
        return sum(float(part) * 60**place for place, part in enumerate(parts))

    found = re.findall(r"(\S+) --> (\S+).*\n((?:.+\n)*)", subtitles)
    found = [(a, b, re.sub(r"<[^>]*>|\[[^]]*\]", "", text)) for a, b, text in found]
    return [(seconds(a), seconds(b), text) for a, b, text in found if bare_words(text)]


def transcribed(path):
    """A recording's transcript, and the timed words that rlxtranscribe hears in it."""
    hub_model(WAV2VEC2)
    pipeline = f"{RAW} ! rlxtranscribe model={WAV2VEC2} device=cpu ! srtenc ! fdsink sync=false"
    words = parse_cues(launch(pipeline, input=as_bytes(read(path))))
    return path.with_suffix(".txt").read_text(), words


def with_own_marks(*recordings):
    return [(" ".join(text for _, _, text in units), units) for units in recordings]


def subtitles(*names):
    return with_own_marks(*(parse_cues(data("captions/" + name).read_text()) for name in names))


# Each gives, for every recording, its true text and its units as (start, end, text).
SOURCES = {
    "readings": lambda: with_own_marks(amazon_words()),
    "interview": lambda: with_own_marks(assemblyai_words(), deepgram_words(), whisper_words()),
    "film": lambda: subtitles("tears-of-steel.en.srt"),
    "tutorial": lambda: subtitles("coatools-lesson-1.en.srt"),
    "talks": lambda: subtitles("ableplayer-itaccess.en.vtt", "ableplayer-wwa.en.vtt"),
}


def marks_of(recordings, folder):
    """For each word that is also in the true text: the true, the untimed and the timed mark."""
    rows = []
    for truth, units in recordings:
        units = [(start, end, " ".join(bare_words(text))) for start, end, text in units]
        write_word_cues(folder / "units.srt", units)
        source = f"filesrc location={folder}/units.srt ! subparse"
        timed = launch(f"{source} ! rlxrwkv {EXACT} separator=space ! fdsink sync=false")
        untimed = punctuate(" ".join(text for _, _, text in units), EXACT)
        assert bare_words(timed) == bare_words(untimed)
        pairs = zip(paired_marks(truth, untimed), paired_marks(truth, timed), strict=True)
        rows += [(true, before, after) for (true, before), (_, after) in pairs]
    return rows


def scores_of(name, rows):
    before = marks_f1([(true, untimed) for true, untimed, _ in rows])
    after = marks_f1([(true, timed) for true, _, timed in rows])
    print(f"{name}, {len(rows)} words: F1 {before:.1f} untimed, {after:.1f} timed")
    return before, after


def assert_no_harm_beyond_chance(name, rows):
    """A sign test. One source has so few marks that two or three would decide its F1."""
    scores_of(name, rows)
    mended = sum(untimed != true == timed for true, untimed, timed in rows)
    spoiled = sum(untimed == true != timed for true, untimed, timed in rows)
    print(f"  times mend {mended} marks, and spoil {spoiled}")
    assert binomtest(spoiled, mended + spoiled, alternative="greater").pvalue > 0.05, name


def test_times_do_not_make_the_marks_worse(tmp_path):
    everything = []
    for name, source in SOURCES.items():
        rows = marks_of(source(), tmp_path)
        assert_no_harm_beyond_chance(name, rows)
        everything += rows
    untimed, timed = scores_of("all", everything)
    assert timed >= untimed


@pytest.mark.slow
def test_the_times_of_rlxtranscribe_do_not_make_the_marks_worse(tmp_path):
    paths = [*sorted(data("speech/conversation").glob("ami_*.opus")), data("speech/jfk.wav")]
    assert_no_harm_beyond_chance("transcribed", marks_of(map(transcribed, paths), tmp_path))
