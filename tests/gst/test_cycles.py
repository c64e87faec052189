"""NULL to PLAYING and back, under fire from other threads: no leak, race or deadlock."""

import json
import re
from pathlib import Path

import pytest

from support import BUILD, ROOT, run
from support.builds import build_variant
from support.fake_gpu import fake
from support.small_models import small_rwkv7

SAMPLES = ROOT / "pipelines/samples"
COUNTS = [40, pytest.param(1000, marks=pytest.mark.slow)]
# A sanitizer makes lavapipe take a minute to compile the shaders with cooperative matrices.
SANITIZED_RUNS = pytest.mark.parametrize(
    ("device", "count", "disabled"),
    [
        pytest.param("cpu", 40, "", id="cpu-40"),
        pytest.param("vulkan", 4, "coopmat", id="vulkan-4"),
        pytest.param("cpu", 1000, "", id="cpu-1000", marks=pytest.mark.slow),
        pytest.param("vulkan", 100, "", id="vulkan-100", marks=pytest.mark.slow),
    ],
)
LEAKS = {"GST_TRACERS": "leaks", "GST_DEBUG": "GST_TRACER:7", "G_DEBUG": "fatal-warnings"}


@pytest.fixture
def cycle(small_bert, small_whisper, tmp_path):
    tagger = small_rwkv7(tmp_path / "tagger", is_tagger=True)
    # Other plugins' libraries have faults of their own.
    system = run("pkg-config", "--variable=pluginsdir", "gstreamer-1.0").stdout.decode().strip()
    (plugins := tmp_path / "plugins").mkdir()
    for name in ("coreelements", "coretracers", "subparse", "audiotestsrc"):
        (plugins / f"libgst{name}.so").symlink_to(f"{system}/libgst{name}.so")

    def start(build, count, device="cpu", env=None):
        text, sound = (f"device={device} model={model}" for model in (small_bert, small_whisper))
        punctuator = f"rlxrwkv device={device} model={tagger}"
        words = f"filesrc location={SAMPLES}/words.txt blocksize=9"
        pipelines = [
            f"{words} ! {punctuator} ! fakesink",
            f"filesrc location={SAMPLES}/words.srt ! subparse ! {punctuator} unit=word"
            f" ! queue ! rlxmatch {text} examples={SAMPLES}/topics.tsv"
            f" ! rlxembed {text} ! fakesink",
            f"audiotestsrc ! rlxembed {sound} window=100 hop=50 ! fakesink",
        ]
        env = (env or {}) | {"GST_PLUGIN_PATH": build / "gst", "GST_PLUGIN_SYSTEM_PATH": plugins}
        env |= {"GST_REGISTRY": tmp_path / "registry", "GST_REGISTRY_FORK": "no"}
        # ThreadSanitizer cannot cope with the widest address randomisation.
        command = ["setarch", "-R", build / "tests/support/cycles", count, *pipelines]
        timeout = 120 + count * 2 if device == "cpu" else 300 + count * 15
        done = run(*command, env=env, timeout=timeout)
        buffers = [int(line.split()[0]) for line in done.stdout.splitlines()]
        assert len(buffers) == len(pipelines) and min(buffers) >= count
        return done.errors

    return start


def sanitized(sanitizer):
    """Unoptimised, as the instrumented kernels otherwise take minutes to compile."""
    options = [f"-Db_sanitize={sanitizer}", "-Db_lundef=false", "-Doptimization=0", "-Dc_args=-g1"]
    targets = ["gst/libgstrlx.so", "tests/support/cycles"]
    return build_variant(sanitizer.split(",")[0], options, targets)


def settings_for(device, disabled):
    """Vulkan is lavapipe here even beside a real GPU, as the suppressions are for that driver."""
    if device == "cpu":
        return {"RLX_DISABLE": disabled}
    shares = [BUILD / "vulkan/share", Path("/usr/share")]
    manifests = [path for share in shares for path in share.glob("vulkan/icd.d/lvp_icd*.json")]
    if not manifests:
        pytest.skip("lavapipe is not installed")
    return {
        "RLX_DISABLE": disabled,
        "VK_ICD_FILENAMES": manifests[0],
        # It must stay loaded, or what its globals hold would seem leaked, by code with no name.
        "LD_PRELOAD": json.loads(manifests[0].read_text())["ICD"]["library_path"],
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }


@pytest.mark.parametrize("count", COUNTS)
def test_no_gstreamer_object_leaks(cycle, count):
    errors = cycle(BUILD, count, env=LEAKS)
    assert "object-alive.class" in errors and not re.search(r"object-alive, \S+\)\w", errors)


@pytest.mark.parametrize("count", [2, pytest.param(50, marks=pytest.mark.slow)])
def test_no_device_memory_leaks(cycle, gpu, count):
    assert re.findall(r"(\d+) allocations left", cycle(BUILD, count, gpu, fake()))[-1] == "0"


@SANITIZED_RUNS
def test_no_memory_leaks_or_is_misused(cycle, device, count, disabled):
    options = f"exitcode=0:suppressions={ROOT}/tests/support/driver-leaks.supp"
    env = {"G_SLICE": "always-malloc", "LSAN_OPTIONS": options} | settings_for(device, disabled)
    errors = cycle(sanitized("address,undefined"), count, device, env)
    # GLib drops its first table of quarks when it outgrows it.
    quarks = "AddressSanitizer: 16384 byte(s) leaked in 1 allocation(s)."
    assert set(re.findall("SUMMARY: (.*)", errors)) <= {quarks}, errors
    assert "runtime error" not in errors


@SANITIZED_RUNS
def test_no_data_races(cycle, device, count, disabled):
    options = f"suppressions={ROOT}/tests/support/uninstrumented.supp"
    env = {"TSAN_OPTIONS": options, "G_SLICE": "always-malloc"} | settings_for(device, disabled)
    assert "Sanitizer" not in cycle(sanitized("thread"), count, device, env)
