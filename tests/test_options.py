"""Builds with other options."""

import pytest

from support import BUILD, ROOT, json_lines, launch_error, punctuate, run
from support.builds import introspect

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


def test_the_vulkan_prefix_comes_before_a_sysroot_that_pkg_config_names(tmp_path):
    options = {option["name"]: option["value"] for option in introspect(BUILD, "buildoptions")}
    if not options["vulkan_prefix"]:
        pytest.skip("this build has the system's Vulkan headers")
    (tmp_path / "sysroot/vulkan").mkdir(parents=True)
    (tmp_path / "sysroot/vulkan/vulkan.h").write_text("#error the sysroot's header was taken\n")
    flags = run("pkg-config", "--cflags", "libcjson").stdout.decode().strip()
    fields = f"Libs: -lcjson\nCflags: -I{tmp_path}/sysroot {flags}\n"
    (tmp_path / "libcjson.pc").write_text("Name: cjson\nDescription:\nVersion: 1\n" + fields)
    prefix = f"-Dvulkan_prefix={options['vulkan_prefix']}"
    run("meson", "setup", tmp_path / "build", ROOT, prefix, env={"PKG_CONFIG_PATH": tmp_path})
    run("ninja", "-C", tmp_path / "build", "core/librlx.so.0.1.0.p/vulkan_instance.c.o")
