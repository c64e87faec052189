"""Runs the build's programs as a user would."""

import functools
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support.skips import Obstacle, rule_out

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("RLX_BUILD", ROOT / "build"))
PUNCTUATOR = ROOT / "weights/punctuate-en"
SMALL_PUNCTUATOR = ROOT / "weights/punctuate-en-small"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
E5 = "intfloat/e5-small-v2"


def run(*command, input=b"", env=None, check=True, timeout=900, cwd=None):
    """A variable whose value is None is unset."""
    variables = os.environ | {"GST_PLUGIN_PATH": BUILD / "gst", "G_DEBUG": "fatal-criticals"}
    done = subprocess.run(
        [str(word) for word in command],
        input=input.encode() if isinstance(input, str) else input,
        env={k: str(v) for k, v in (variables | (env or {})).items() if v is not None},
        capture_output=True,
        timeout=timeout,
        cwd=cwd,
    )
    done.errors = done.stderr.decode(errors="replace")
    assert not check or done.returncode == 0, f"status {done.returncode}: {done.errors}"
    return done


def rlx(*arguments, **options):
    return run(BUILD / "tools/rlx", *arguments, **options)


def launch(pipeline, **options):
    """What a pipeline prints."""
    return run("gst-launch-1.0", "-q", *pipeline.split(" "), **options).stdout.decode()


def launch_error(pipeline, **options):
    """The error of a pipeline that must fail, and not by crashing."""
    done = run(BUILD / "tests/launch", *pipeline.split(" "), check=False, **options)
    assert done.returncode == 1, done.errors
    return done.errors


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def punctuate(text, settings="", **options):
    return launch(f"fdsrc ! rlxrwkv {settings} ! fdsink", input=text, **options)


def embed(lines, settings="", **options):
    text = "".join(line + "\n" for line in lines)
    return json_lines(launch(f"fdsrc ! rlxembed {settings} ! fdsink", input=text, **options))


def vectors(results):
    return np.array([result["embedding"] for result in results])


def cosines(a, b):
    assert a.shape == b.shape
    return (a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)


def run_ids(model, ids, device, step, precision="f32"):
    """The model's raw results, end to end, for ids that go through one stream in steps."""
    ids = np.asarray(ids).astype("<u4").tobytes()
    done = run(BUILD / "tests/probe", "run", model, device, precision, step, input=ids)
    return np.frombuffer(done.stdout, "<f4")


def write_word_cues(path, words):
    """A subtitle file that gives what a transcriber does: (start, end, word) a buffer."""

    def clock(seconds):
        return f"00:{int(float(seconds) // 60):02}:{float(seconds) % 60:06.3f}".replace(".", ",")

    cues = (f"{i}\n{clock(a)} --> {clock(b)}\n{w}\n\n" for i, (a, b, w) in enumerate(words, 1))
    path.write_text("".join(cues))


def data(path):
    if "RLX_TEST_DATA" not in os.environ:
        pytest.skip("RLX_TEST_DATA is not set")
    return Path(os.environ["RLX_TEST_DATA"]) / path


@functools.cache
def hub_files(name, *patterns):
    """The folder of a hub repository, which Python's own client puts in the cache."""
    from huggingface_hub import errors, snapshot_download

    # A fault on this side, such as a full disk, is none of these, and fails the test.
    unreachable_or_refused = (errors.HTTPError, errors.LocalEntryNotFoundError)
    try:
        return Path(snapshot_download(name, allow_patterns=patterns, ignore_patterns=["o*/*"]))
    except unreachable_or_refused as error:
        rule_out(Obstacle.HUB, f"{name} cannot be fetched: {error!r:.100}")


def hub_model(name):
    return hub_files(name, "*.json", "vocab.txt", "model.safetensors")
