"""Sound in and out of pipelines, as mono floats at 16 kHz."""

import re

import numpy as np
import soundfile
import soxr

from support import json_lines, launch, run

RATE = 16000
WHISPER = "openai/whisper-tiny"
WAV2VEC2 = "facebook/wav2vec2-base-960h"
PARAKEET = "nvidia/parakeet-ctc-0.6b"
PARAKEET_TDT = "nvidia/parakeet-tdt-0.6b-v3"
RAW = "fdsrc blocksize=40001 ! audio/x-raw,format=F32LE,rate=16000,channels=1,layout=interleaved"


def read(path):
    samples, rate = soundfile.read(path, dtype="float32")
    return soxr.resample(samples, rate, RATE)


def as_bytes(samples):
    return np.asarray(samples, "<f4").tobytes()


def noise(seconds, colour=0, level=0.1):
    """Colour 0 is white, 1 pink and 2 brown."""
    spectrum = np.fft.rfft(np.random.default_rng(colour).standard_normal(int(seconds * RATE)))
    samples = np.fft.irfft(spectrum / (np.arange(len(spectrum)) + 20.0 * seconds) ** (colour / 2))
    return (samples * level / samples.std()).astype("f4")


def joined(clips, pause):
    """One stream with silence around each clip, and the clips' starts in seconds."""
    parts = [part for clip in clips for part in (np.zeros(int(pause * RATE)), clip)]
    starts = np.cumsum([len(part) for part in parts])[::2] / RATE
    return np.concatenate([*parts, parts[0]]), starts


def embed_sound(samples, settings):
    pipeline = f"{RAW} ! rlxembed {settings} ! fdsink sync=false"
    return json_lines(launch(pipeline, input=as_bytes(samples)))


def parse_matches(output):
    matches = []
    for fields in re.findall(r"label=\(string\).*;", output):
        pairs = re.findall(r'([\w-]+)=\(\w+\)("(?:\\.|[^"])*"|[^,;]*)', fields)
        match = {key: re.sub(r"\\(.)", r"\1", value.strip('"')) for key, value in pairs}
        matches.append(match | {"start": int(match["timestamp"]) / 1e9})
    return matches


def matches_of(pipeline, input):
    done = run("gst-launch-1.0", "-m", *f"{pipeline} ! fakesink".split(" "), input=input)
    return parse_matches(done.stdout.decode())


def match_sound(samples, settings):
    return matches_of(f"{RAW} ! rlxmatch {settings}", as_bytes(samples))


def transcribe(samples, settings=""):
    pipeline = f"{RAW} ! rlxtranscribe {settings} ! srtenc ! fdsink sync=false"
    return timed_words(launch(pipeline, input=as_bytes(samples)))


def timed_words(subtitles):
    """Each word with its start and end."""
    cues = re.findall(r"(\S+) --> (\S+)\n(.*)", subtitles)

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
