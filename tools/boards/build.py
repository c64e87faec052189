"""The arm64 root with Mesa's drivers, and the rlx command built against it."""

import contextlib
import fcntl
import json
import os
import pwd
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
LIBRARIES = ("usr/lib/aarch64-linux-gnu", "lib/aarch64-linux-gnu")
COMPILER, EMULATOR = "aarch64-linux-gnu-gcc", "qemu-aarch64"
RELEASE, BACKPORTS = "bookworm", "bookworm-backports"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
PACKAGES = ("mesa-vulkan-drivers", "mesa-drm-shim", "libglib2.0-0", "libcjson-dev", "libcsv-dev")
AUDIO_PACKAGES = ("libkissfft-dev", "libsndfile1-dev", "libsoxr-dev")
# These come without their dependencies, which include Python.
GLIB_HEADERS = ("libglib2.0-dev", "libpcre2-dev", "libffi-dev")


class BoardError(Exception):
    """A failure whose message is all that the user needs."""


def call(*command: str | Path, cwd: Path | None = None) -> str:
    done = subprocess.run(
        command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    if done.returncode:
        raise BoardError(f"{command[0]} failed:\n{done.stdout}")
    return done.stdout


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Several checkouts, or several tests, may want the same folder at once."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def missing_programs() -> list[str]:
    return [name for name in (COMPILER, EMULATOR, "apt-get", "meson") if not shutil.which(name)]


def download_packages(folder: Path) -> list[Path]:
    """Apt gets a state of its own in the folder, so nothing on this machine changes."""
    mirrors = call("apt-get", "indextargets", "--format", "$(REPO_URI)", f"Release: {RELEASE}")
    if not mirrors:
        raise BoardError(
            f"apt knows no mirror of Debian {RELEASE}; run apt-get update on Debian 12"
        )
    for name in ("lists/partial", "archives/partial", "none"):
        (folder / name).mkdir(parents=True)
    source = f"deb [signed-by={KEYRING}] {mirrors.split()[0]}"
    (folder / "sources.list").write_text(f"{source} {RELEASE} main\n{source} {BACKPORTS} main\n")
    settings = {
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "APT::Sandbox::User": pwd.getpwuid(os.getuid()).pw_name,
        "Debug::NoLocking": 1,
        "Dir::Cache": folder,
        "Dir::Etc::SourceList": folder / "sources.list",
        "Dir::Etc::SourceParts": folder / "none",
        "Dir::State::Lists": folder / "lists",
        "Dir::State::Status": os.devnull,
    }
    apt = ["apt-get", "-qq", *(f"-o{key}={value}" for key, value in settings.items())]
    call(*apt, "update")
    call(
        *apt,
        "install",
        "-yd",
        "--no-install-recommends",
        "-t",
        BACKPORTS,
        *PACKAGES,
        *AUDIO_PACKAGES,
    )
    call(*apt, "download", *GLIB_HEADERS, cwd=folder / "archives")
    return sorted(folder.glob("archives/*.deb"))


def obtain_root() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    root = cache / "rlx-boards" / BACKPORTS
    with locked(root):
        if not root.exists():
            with tempfile.TemporaryDirectory(dir=root.parent) as name:
                unpacked = Path(name) / "root"
                for package in download_packages(Path(name)):
                    call("dpkg", "-x", package, unpacked)
                unpacked.rename(root)
    return root


def shader_tools(checkout: Path) -> str:
    """Those of the checkout's own build, or else those that tools/setup installs."""
    options = checkout / "build/meson-info/intro-buildoptions.json"
    if options.exists():
        return str(
            {o["name"]: o["value"] for o in json.loads(options.read_text())}["vulkan_prefix"]
        )
    return str(checkout / "build/vulkan")


def configure(checkout: Path, folder: Path, root: Path) -> None:
    libraries = ":".join(str(root / name) for name in LIBRARIES)
    folder.mkdir(exist_ok=True)
    (folder / "root.ini").write_text(
        f"[properties]\nsys_root = '{root}'\n"
        f"pkg_config_libdir = '{root / LIBRARIES[0]}/pkgconfig'\n"
        f"[built-in options]\nc_args = ['-idirafter', '{root}/usr/include']\n"
        f"c_link_args = ['-L{root / LIBRARIES[0]}', '-Wl,-rpath-link,{libraries}']\n"
    )
    call(
        *("meson", "setup", folder, checkout, f"-Dvulkan_prefix={shader_tools(checkout)}"),
        *("--cross-file", checkout / "tools/aarch64-linux-gnu.ini"),
        *("--cross-file", folder / "root.ini"),
        *(f"-D{part}=false" for part in ("fetch", "gstreamer", "tests")),
    )


def build_command(checkout: Path, root: Path) -> Path:
    """Brings build/boards up to date with the checkout's source, and returns that folder."""
    folder = checkout / "build/boards"
    with locked(folder):
        if not (folder / "build.ninja").exists():
            configure(checkout, folder, root)
        call("ninja", "-C", folder, "tools/rlx")
        shim, source = folder / "pi5-shim.so", Path(__file__).with_name("pi5-shim.c")
        if not shim.exists() or shim.stat().st_mtime < source.stat().st_mtime:
            call(COMPILER, "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", shim, source)
    return folder
