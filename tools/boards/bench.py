"""Runs `rlx bench` on a board's driver, and gathers what was compiled and recorded."""

import json
import os
import re
import resource
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tools.boards import build, disassembly
from tools.boards.build import BoardError
from tools.boards.code import Code

LAYER_KEYS = ("num_hidden_layers", "encoder_layers", "decoder_layers")
TIMEOUT_SECONDS = 3600


@dataclass(frozen=True)
class Board:
    shim: str
    driver: str
    variables: dict[str, str]
    read: Callable[[str], Code]


BOARDS = {
    "pi5": Board("v3d", "broadcom", {"V3D_DEBUG": "shaderdb,qpu,nir"}, disassembly.read_v3d),
    "mali": Board(
        "panfrost",
        "panfrost",
        {"BIFROST_MESA_DEBUG": "shaderdb,shaders", "PAN_GPU_ID": "a867"},
        disassembly.read_valhall,
    ),
    "adreno": Board(
        "freedreno",
        "freedreno",
        {"IR3_SHADER_DEBUG": "disasm", "FD_GPU_ID": "660"},
        disassembly.read_ir3,
    ),
}


@dataclass(frozen=True)
class Workload:
    model: str  # a folder with config.json, or the name of a benchmark shape or a built-in model
    shapes: tuple[str, ...]
    precision: str = "f16"
    layers: int | None = None  # fewer load faster, and need the same shaders
    decoder: bool = False
    sizes: dict[str, int] = field(default_factory=dict)  # the most for these keys of config.json


@dataclass
class Shader:
    name: str
    constants: dict[str, int]  # those that are not 0
    code: Code
    shared_bytes: int  # of a workgroup
    private_bytes: int  # of a thread's arrays that the compiler did not keep in registers
    dump: str

    @property
    def is_product(self) -> bool:
        return self.name.startswith("linear")

    def __str__(self) -> str:
        return " ".join([self.name, *(f"{key}={value}" for key, value in self.constants.items())])


@dataclass(frozen=True)
class Recording:
    shaders: tuple[str, ...]  # the name of each dispatch's
    shared_bytes: int  # of all of its workgroups


@dataclass
class Report:
    device: str
    shaders: list[Shader]
    recordings: list[Recording]


def find_config(checkout: Path, model: str) -> Path:
    for folder in (Path(), checkout / "tools/benchmark/shapes", checkout / "weights"):
        if (config := folder / model / "config.json").is_file():
            return config
    raise BoardError(
        f'model "{model}" is not a folder with config.json, and is not in '
        "tools/benchmark/shapes or weights"
    )


def read_config(path: Path, workload: Workload) -> Any:
    most = workload.sizes | (dict.fromkeys(LAYER_KEYS, workload.layers) if workload.layers else {})

    def cut(section: dict[str, Any]) -> dict[str, Any]:
        return section | {key: min(section[key], most[key]) for key in most if key in section}

    try:
        return json.loads(path.read_text(), object_hook=cut)
    except ValueError as error:
        raise BoardError(f"{path} is not JSON: {error}") from error


def emulate(
    board: Board, root: Path, folder: Path, arguments: list[str], cache: str = os.devnull
) -> str:
    """All that rlx and the driver print, in order. A shader in the cache prints nothing."""
    preloaded = [root / build.LIBRARIES[0] / f"lib{board.shim}_noop_drm_shim.so"]
    if board.shim == "v3d":
        preloaded.insert(0, folder / "pi5-shim.so")
    variables = board.variables | {
        "G_MESSAGES_DEBUG": "all",
        "MESA_SHADER_CACHE_DISABLE": "true",
        "VK_DRIVER_FILES": f"{root}/usr/share/vulkan/icd.d/{board.driver}_icd.json",
        "VK_LOADER_LAYERS_DISABLE": "~all~",
        "XDG_CACHE_HOME": cache,
    }
    # These two are not for the emulator's own loader.
    libraries = ":".join(str(root / name) for name in build.LIBRARIES)
    guest = f"LD_LIBRARY_PATH={libraries},LD_PRELOAD={':'.join(map(str, preloaded))}"
    done = subprocess.run(
        [build.EMULATOR, "-L", str(root), "-E", guest, str(folder / "tools/rlx"), *arguments],
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=TIMEOUT_SECONDS,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)),
    )
    if done.returncode:
        said = re.findall(r"(?m)^(?:rlx bench:|qemu:|.*DEBUG: \S+ compiling) .*", done.stdout)
        last = "\n".join(said[-2:]) or done.stdout[-2000:]
        raise BoardError(f"rlx ended with status {done.returncode}, after:\n{last}")
    return done.stdout


def constant_names(checkout: Path) -> dict[int, str]:
    interface = (checkout / "shaders/interface.h").read_text()
    found = re.findall(r"#define RLX_VK_SPEC_(\w+) (\d+)", interface)
    return {int(number): name.lower() for name, number in found}


def read_shader(board: Board, variant: str, dump: str, names: dict[int, str]) -> Shader:
    """The sizes are from the last NIR, which leaves out those that are 0."""
    name, *values = variant.split()
    constants = {names[i]: int(value) for i, value in enumerate(values) if int(value)}
    nir = dump.rpartition("shader: MESA_SHADER_COMPUTE")[2]
    shared, private = (
        sum(map(int, re.findall(rf"\b{key}: (\d+)", nir))) for key in ("shared_size", "scratch")
    )
    return Shader(name, constants, board.read(dump), shared, private, dump)


def read_report(
    board: Board, output: str, names: dict[int, str], known: dict[str, Shader]
) -> Report:
    """Adds to the known shaders."""
    _, *parts = re.split(r"\*\* \(rlx.*DEBUG: \S+ (.*)\n", output)
    messages = list(zip(parts[::2], parts[1::2], strict=True))
    shaders = {
        found[1]: known.get(found[1]) or read_shader(board, found[1], dump, names)
        for message, dump in messages
        if (found := re.fullmatch("compiling (.*)", message))
    }
    known |= shaders
    recordings = []
    passes: list[tuple[int, Shader]] = []
    for message, _ in messages:
        if found := re.fullmatch(r"dispatching (\d+) workgroups of (.*)", message):
            passes.append((int(found[1]), shaders[found[2]]))
        elif message.startswith("recorded "):
            shared = sum(workgroups * shader.shared_bytes for workgroups, shader in passes)
            recordings.append(Recording(tuple(shader.name for _, shader in passes), shared))
            passes = []
    if not recordings:
        raise BoardError("rlx logged no recording; is this checkout older than the tool?")
    # A step is recorded again whenever the size of a submit changes.
    device = disassembly.require(r"(?m)^(vulkan:\d+ .*)", output)
    return Report(device, list(shaders.values()), list(dict.fromkeys(recordings)))


def compile_workloads(
    name: str, workloads: Iterable[Workload], checkout: Path = build.SOURCE
) -> Iterator[Report]:
    """A shader that several of them need is compiled only once."""
    board, names = BOARDS[name], constant_names(checkout)
    known: dict[str, Shader] = {}
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryDirectory() as model:
        for workload in workloads:
            config = read_config(find_config(checkout, workload.model), workload)
            (Path(model) / "config.json").write_text(json.dumps(config))
            root = build.obtain_root()
            folder = build.build_command(checkout, root)
            options = ["--device=vulkan", "--random-weights", f"--precision={workload.precision}"]
            options += ["--decoder"] * workload.decoder
            arguments = ["bench", *options, model, *workload.shapes]
            yield read_report(board, emulate(board, root, folder, arguments, cache), names, known)


def compile_workload(name: str, workload: Workload, checkout: Path = build.SOURCE) -> Report:
    (report,) = compile_workloads(name, [workload], checkout)
    return report
