"""Further builds of the source, which stay under the main one from run to run."""

import fcntl
import json
import re
import shutil

from support import BUILD, ROOT, run


def introspect(folder, subject):
    return json.loads((folder / f"meson-info/intro-{subject}.json").read_text())


def build_variant(name, options, targets=None, env=None):
    """Builds some targets, or else every program and module, and returns the folder. It uses the
    main build's shader tools."""
    folder = BUILD / name
    main = {option["name"]: option["value"] for option in introspect(BUILD, "buildoptions")}
    options = [f"-Dvulkan={main['vulkan']}", f"-Dvulkan_prefix={main['vulkan_prefix']}", *options]
    with (BUILD / f"{name}.lock").open("w") as lock:
        # Another of xdist's workers may want the same build.
        fcntl.flock(lock, fcntl.LOCK_EX)
        configured = folder / "configured"
        if not configured.exists() or configured.read_text() != repr(options):
            shutil.rmtree(folder, ignore_errors=True)
            run_loudly("meson", "setup", folder, ROOT, *options, env=env)
            configured.write_text(repr(options))
        run_loudly("ninja", "-C", folder, *(targets or programs_and_modules(folder)), env=env)
    return folder


def programs_and_modules(folder):
    return [
        target["filename"][0].removeprefix(f"{folder}/")
        for target in introspect(folder, "targets")
        if target["type"] in ("executable", "shared module")
    ]


def run_loudly(*command, env):
    """Meson and Ninja print their errors on standard output."""
    done = run(*command, env=env, check=False, timeout=3600)
    without_progress = re.sub(r"(?m)^\[\d+/\d+\] .*\n", "", done.stdout.decode())
    assert done.returncode == 0, without_progress + done.errors
