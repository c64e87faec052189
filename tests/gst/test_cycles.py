"""NULL to PLAYING and back, under fire from other threads: no leak, race or deadlock."""

import re

import pytest

from support import BUILD, ROOT, run
from support.fake_gpu import fake

SAMPLES = ROOT / "pipelines/samples"
COUNTS = [40, pytest.param(1000, marks=pytest.mark.slow)]
LEAKS = {"GST_TRACERS": "leaks", "GST_DEBUG": "GST_TRACER:7", "G_DEBUG": "fatal-warnings"}


@pytest.fixture
def cycle(small_bert, small_whisper):
    def start(build, count, device="cpu", env=None):
        text, sound = (f"device={device} model={model}" for model in (small_bert, small_whisper))
        words = f"filesrc location={SAMPLES}/words.txt blocksize=9"
        pipelines = [
            f"{words} ! rlxrwkv device={device} ! fakesink",
            f"filesrc location={SAMPLES}/words.srt ! subparse ! rlxrwkv device={device} unit=word"
            f" ! queue ! rlxmatch {text} examples={SAMPLES}/topics.tsv ! rlxembed {text} ! fakesink",
            f"audiotestsrc ! rlxembed {sound} window=100 hop=50 ! fakesink",
        ]
        env = (env or {}) | {"GST_PLUGIN_PATH": build / "gst", "GST_REGISTRY": build / "registry"}
        env |= {"GST_REGISTRY_FORK": "no"}
        # ThreadSanitizer cannot cope with the widest address randomisation.
        command = ["setarch", "-R", build / "tests/support/cycles", count, *pipelines]
        done = run(*command, env=env, timeout=120 + count * 2)
        buffers = [int(line.split()[0]) for line in done.stdout.splitlines()]
        assert len(buffers) == len(pipelines) and min(buffers) >= count
        return done.errors

    return start


def sanitized(sanitizer):
    folder = BUILD / sanitizer.split(",")[0]
    options = [f"-Db_sanitize={sanitizer}", "-Db_lundef=false", "-Doptimization=1", "-Dvulkan=false"]
    if not (folder / "build.ninja").exists():
        run("meson", "setup", folder, ROOT, *options)
    run("ninja", "-C", folder, "gst/libgstrlx.so", "tests/support/cycles")
    return folder


@pytest.mark.parametrize("count", COUNTS)
def test_no_gstreamer_object_leaks(cycle, count):
    errors = cycle(BUILD, count, env=LEAKS)
    assert "object-alive.class" in errors and "object-alive," not in errors


@pytest.mark.parametrize("count", [2, pytest.param(50, marks=pytest.mark.slow)])
def test_no_device_memory_leaks(cycle, gpu, count):
    assert re.findall(r"(\d+) allocations left", cycle(BUILD, count, gpu, fake()))[-1] == "0"


@pytest.mark.parametrize("count", COUNTS)
def test_no_memory_leaks_or_is_misused(cycle, count):
    options = {"G_SLICE": "always-malloc", "UBSAN_OPTIONS": "halt_on_error=1"}
    assert "Sanitizer" not in cycle(sanitized("address,undefined"), count, env=options)


@pytest.mark.parametrize("count", COUNTS)
def test_no_data_races(cycle, count):
    options = f"suppressions={ROOT}/tests/support/uninstrumented.supp"
    env = {"TSAN_OPTIONS": options, "G_SLICE": "always-malloc"}
    assert "Sanitizer" not in cycle(sanitized("thread"), count, env=env)
