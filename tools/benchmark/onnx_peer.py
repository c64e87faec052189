#!/usr/bin/env python3
"""Times MiniLM-L6 on the CPU, in rlx and in ONNX Runtime by turns.

Run ". build/env" first. It needs the Python packages onnxruntime and huggingface_hub.
"""

import argparse
import importlib.util
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
GRAPHS = {"int8": "onnx/model_quantized.onnx", "f32": "onnx/model.onnx"}
SHAPES = ("1x16", "1x128", "32x128")
LEVELS = {"vnni": "amx", "avx2": "avx512,dotprod"}  # and what rlx then leaves out
CPUID, UD2 = b"\x0f\xa2", b"\x0f\x0b"


def time_onnx_runtime(precision: str, threads: int) -> None:
    """Prints lines as "rlx bench --json" does, after as long a warm-up and as many steps."""
    import numpy as np
    from huggingface_hub import hf_hub_download

    # By name, so that checking types does not need it installed.
    onnxruntime = importlib.import_module("onnxruntime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    graph = hf_hub_download("Xenova/all-MiniLM-L6-v2", GRAPHS[precision])
    session = onnxruntime.InferenceSession(graph, options)
    for shape in SHAPES:
        ids = np.random.default_rng(0).integers(1000, 30000, [int(n) for n in shape.split("x")])
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        for least_steps, seconds in ((2, 0.2), (5, 1.5)):
            times: list[float] = []
            while len(times) < least_steps or sum(times) < seconds:
                start = time.perf_counter()
                session.run(None, inputs)
                times.append(time.perf_counter() - start)
        print(json.dumps({"p50_ms": 1000 * statistics.median(times)}))


def hold_to(level: str, folder: Path) -> dict[str, str]:
    """Returns the variables that hold both sides to one of LEVELS. See older-cpu.c."""
    package = importlib.util.find_spec("onnxruntime")
    assert package and package.origin
    shutil.copytree(Path(package.origin).parent, folder / "onnxruntime")
    (library,) = folder.glob("onnxruntime/capi/*pybind*.so")
    listing = subprocess.check_output(
        ["bash", "-c", 'objdump -dF "$0" | grep -P "File Offset.*:$|\\tcpuid"', library], text=True
    )
    code, shift = bytearray(library.read_bytes()), 0
    for line in listing.splitlines():
        if symbol := re.match(r"(\w+) .*File Offset: (\w+)", line):
            shift = int(symbol[2], 16) - int(symbol[1], 16)
            continue
        place = int(line.split(":")[0], 16) + shift
        assert code[place : place + 2] == CPUID
        code[place : place + 2] = UD2
    library.write_bytes(code)

    handler = folder / "older-cpu.so"
    flags = ["-D_GNU_SOURCE", "-shared", "-fPIC", f"-DKEEPS_AVX512={int(level == 'vnni')}"]
    subprocess.run(["cc", *flags, HERE / "older-cpu.c", "-o", handler], check=True)
    return {
        "PYTHONPATH": str(folder),
        "LD_PRELOAD": str(handler),
        "RLX_DISABLE": LEVELS[level],
    }


def compare(options: argparse.Namespace, variables: dict[str, str]) -> None:
    flags = [f"--precision={options.precision}", f"--threads={options.threads}"]
    commands = (
        ["rlx", "bench", "--json", "--device=cpu", *flags, MINILM, *SHAPES],
        [sys.executable, __file__, "--peer-only", *flags],
    )
    sides: tuple[list[list[float]], ...] = ([], [])
    kernels = ""
    for _ in range(options.rounds):
        for command, rounds in zip(commands, sides, strict=True):
            output = subprocess.check_output(command, env=os.environ | variables)
            results = [json.loads(line) for line in output.splitlines()]
            kernels = results[0].get("kernels", kernels)
            rounds.append([result["p50_ms"] for result in results])
    for index, shape in enumerate(SHAPES):
        ours, theirs = (min(times[index] for times in rounds) for rounds in sides)
        print(
            f"{kernels:12} {options.precision} {shape:>7}: rlx {ours:8.3f} ms, "
            f"ONNX Runtime {theirs:8.3f} ms, {theirs / ours:.2f} times as fast",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--precision", choices=GRAPHS, default="int8")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3, help="each side's best median counts")
    parser.add_argument(
        "--hold",
        choices=LEVELS,
        nargs="*",
        default=[],
        help="then hold both sides to these instructions; needs cc and objdump",
    )
    parser.add_argument("--peer-only", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peer_only:
        time_onnx_runtime(options.precision, options.threads)
        return
    if not (shutil.which("rlx") and importlib.util.find_spec("onnxruntime")):
        parser.error('run ". build/env" first, and install onnxruntime and huggingface_hub')

    subprocess.run(["rlx", "fetch", MINILM], check=True, stdout=subprocess.DEVNULL)
    compare(options, {})
    for level in options.hold:
        with tempfile.TemporaryDirectory() as folder:
            compare(options, hold_to(level, Path(folder)))


if __name__ == "__main__":
    main()
