"""A build without Vulkan, audio and the downloader."""

import pytest

from support import ROOT, json_lines, launch_error, punctuate, run

pytestmark = pytest.mark.slow


def test_the_smallest_build_punctuates_and_names_what_it_lacks(tmp_path, small_whisper):
    options = [f"-D{name}=false" for name in ("vulkan", "audio", "fetch", "tests")]
    run("meson", "setup", tmp_path, ROOT, "-Doptimization=0", "-Dwerror=true", *options)
    run("ninja", "-C", tmp_path)
    env = {"GST_PLUGIN_PATH": tmp_path / "gst", "GST_REGISTRY": tmp_path / "registry"}

    assert punctuate("what time is it", env=env) == "What time is it?"
    assert len(json_lines(run(tmp_path / "tools/rlx", "devices", "--json").stdout)) == 1
    assert "without Vulkan" in launch_error("fdsrc ! rlxrwkv device=vulkan ! fakesink", env=env)
    pipeline = f"audiotestsrc ! rlxembed model={small_whisper} ! fakesink"
    assert "without audio" in launch_error(pipeline, env=env)
    libraries = run("ldd", tmp_path / "gst/libgstrlx.so", tmp_path / "tools/rlx").stdout.decode()
    assert not [name for name in ("sndfile", "soxr", "kiss", "curl", "audio") if name in libraries]
