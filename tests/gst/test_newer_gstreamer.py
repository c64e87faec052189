"""The plugin, built against conda-forge's GStreamer, passes the elements' tests there too."""

import os
import re
import shutil
import sys

import pytest

from support import BUILD, ROOT, run
from support.builds import build_variant

VERSION = "1.28"
PREFIX = BUILD / f"gstreamer-{VERSION}-packages"
PACKAGES = ["gstreamer", "gst-plugins-base", "gst-plugins-good", "gst-plugins-bad"]
TESTS = [
    "test_c.py",
    "gst/test_cycles.py::test_no_gstreamer_object_leaks",
    "gst/test_errors.py",
    "gst/test_faults.py",
    "gst/test_generate.py",
    "gst/test_idle.py",
    "gst/test_match.py",
    "gst/test_pipelines.py",
    "gst/test_state_file.py",
    "gst/test_text_files.py",
    "gst/test_transcribe.py",
]
# Shaders are the same with any GStreamer, and the system's PyGObject loads the system's GStreamer.
LEFT_OUT = ["vulkan", "test_a_live_source_never_waits_for_the_model_or_the_sink"]


def install():
    if all(any(PREFIX.glob(f"conda-meta/{name}-{VERSION}.*")) for name in PACKAGES):
        return
    if not shutil.which("micromamba"):
        pytest.skip("micromamba is not installed")
    source = ["--override-channels", "-c", "conda-forge"]
    run("micromamba", "create", "-qy", "-p", PREFIX, *source, *(f"{p}={VERSION}" for p in PACKAGES))


@pytest.mark.slow
def test_the_elements_build_without_warnings_and_pass_their_tests(pytestconfig, tmp_path):
    install()
    env = {"PKG_CONFIG_PATH": PREFIX / "lib/pkgconfig"}
    options = ["-Dwerror=true", "-Dfetch=false", f"-Dc_link_args=-Wl,-rpath,{PREFIX}/lib"]
    folder = build_variant(f"gstreamer-{VERSION}", options, env=env)

    env |= {"PATH": f"{PREFIX}/bin:{os.environ['PATH']}", "RLX_BUILD": folder}
    env |= {"GST_PLUGIN_PATH": folder / "gst", "GST_REGISTRY": tmp_path / "registry"}
    env |= {"GST_PLUGIN_SYSTEM_PATH": PREFIX / "lib/gstreamer-1.0", "PYTEST_ADDOPTS": None}
    assert f"GStreamer {VERSION}." in run("gst-launch-1.0", "--version", env=env).stdout.decode()
    for binary in (folder / "gst/libgstrlx.so", folder / "tests/launch"):
        assert f"{PREFIX}/lib/libgstreamer-1.0.so" in run("ldd", binary).stdout.decode()
    # Only a build with the analytics library has this case.
    assert b"tensor_meta" in run(folder / "tests/test-gst_embed", "-l", env=env).stdout

    chosen = " and ".join(f"not {name}" for name in LEFT_OUT)
    arguments = ["-m", "not slow", "-k", chosen, f"--basetemp={tmp_path}/inner", "-rfEs"]
    arguments += ["--strict-skips"] * pytestconfig.getoption("--strict-skips")
    command = [sys.executable, "-m", "pytest", *arguments, *TESTS]
    done = run(*command, env=env, cwd=ROOT / "tests", check=False, timeout=3600)
    print(report := done.stdout.decode())
    assert done.returncode == 0, done.errors
    assert int(re.search(r"(\d+) passed", report)[1]) > 100
