#!/usr/bin/env python3
"""Measures rlx's side of docs/performance.md. Run ". build/env" first."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
WORDS = HERE.parents[1] / "pipelines/samples/words.txt"
LINES = HERE.parents[1] / "pipelines/samples/lines.txt"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
PUNCTUATORS = ("punctuate-en", "punctuate-en-small", "punctuate-de-es-fr")
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXT_SHAPES = "1x16 1x128 32x128"
SOUND_SECONDS = 30
SOUND = (
    f"audiotestsrc wave=ticks sine-periods-per-tick=220 num-buffers={SOUND_SECONDS} "
    "samplesperbuffer=16000 ! audio/x-raw,rate=16000"
)


class Run(NamedTuple):
    first_output: float
    seconds: float
    peak_megabytes: float


def bench(model: str, shapes: str, flags: str, **variables: str) -> None:
    folder = HERE / "shapes" / model
    named = ["--random-weights", str(folder)] if folder.exists() else [model]
    command = ["rlx", "bench", "--json", *flags.split(), *named, *shapes.split()]
    output = subprocess.check_output(command, env=os.environ | variables)
    for result in map(json.loads, output.splitlines()):
        notes = f"{result['kernels']}, {result['precision']}"
        if result.get("log_mel_ms"):
            notes += f"; log-mel {result['log_mel_ms']:.1f} ms"
        print(f"{model:15} {result['shape']:>7} {result['p50_ms']:9.3f} ms  {notes}", flush=True)


def profile_attention() -> None:
    """ModernBERT's first layer sees all keys, and its second a sliding window."""
    command = ["rlx", "bench", "--json", "--profile", "--device", "vulkan", "--random-weights"]
    output = subprocess.check_output([*command, HERE / "shapes/granite-small", "1x1024", "1x8192"])
    for result in map(json.loads, output.splitlines()):
        times = [
            entry["ms"] for entry in result["profile"] if entry["name"].startswith("attention")
        ]
        print(f"attention at {result['shape']}: {times[0]:.3f} ms full, {times[1]:.3f} ms sliding")


def launch_once(pipeline: str) -> Run:
    """GNU time forks the pipeline, as a child of Python would start at Python's peak."""
    command = ["time", "-f", "%M", "gst-launch-1.0", "-q", *pipeline.split()]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout
        os.read(process.stdout.fileno(), 1)
        first_output = time.perf_counter() - start
        errors = process.communicate()[1].decode()
    if process.returncode:
        raise SystemExit(errors)
    return Run(first_output, time.perf_counter() - start, int(errors.split()[-1]) * 1024 / 1e6)


def launch(pipeline: str, times: int = 3) -> Run:
    runs = [launch_once(pipeline) for _ in range(times)]
    return Run(*map(statistics.median, zip(*runs, strict=True)))


def streams(count: int, seconds: int, rate: int, element: str) -> None:
    print(f"{count} x {element}: ", end="", flush=True)
    arguments = [str(count), str(seconds), str(rate), str(WORDS), *element.split()]
    subprocess.run(["streams", *arguments], check=True)


def file_rate(text: str, element: str) -> float:
    """Copies of the text a second, the pipeline's start included."""
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(text)
        file.flush()
        return 1 / launch(f"filesrc location={file.name} ! {element} ! fakesink").seconds


def measure_gpu(embedder: str, sentences: Path) -> None:
    for model, shapes in [
        ("minilm-l6", TEXT_SHAPES),
        ("bert-base", TEXT_SHAPES),
        ("whisper-tiny", "1x30"),
        ("wav2vec2-base", "1x5"),
        ("parakeet-ctc-0.6b", "1x10"),
        ("rwkv7-0.1b", "1x1 64x1 1x512"),
        ("punctuate-en", "1x1"),
        ("punctuate-en-small", "1x1"),
    ]:
        bench(model, shapes, "--device vulkan")
    bench("whisper-base", "1x1", "--device vulkan --decoder")
    bench("minilm-l6", TEXT_SHAPES, "--device vulkan --precision int8")
    bench("minilm-l6", "1x16 1x128", "--device vulkan", RLX_DISABLE="all")
    bench("rwkv7-0.1b", "1x1", "--device vulkan", RLX_DISABLE="all")
    profile_attention()
    streams(1, 1, 0, "rlxrwkv device=vulkan")
    streams(256, 4, 3, "rlxrwkv device=vulkan")
    lines = sentences.read_text().splitlines(keepends=True)
    lines *= 1 + 90000 // len(lines)
    rate = len(lines) * file_rate("".join(lines), f"rlxembed device=vulkan model={embedder}")
    print(f"rlxembed from a file: {rate:.0f} sentences a second")


def measure_cpu_steps() -> None:
    for precision in ("f32", "int8"):
        bench("minilm-l6", TEXT_SHAPES, f"--device cpu --threads 2 --precision {precision}")
    bench("rwkv7-0.1b", "1x1", "--device cpu --threads 2 --precision int8")
    text = WORDS.read_text() * 600
    for model in PUNCTUATORS:
        element = f"rlxrwkv device=cpu threads=1 model={model} restore=always"
        streams(1, 1, 0, element)
        rate = len(text.split()) * file_rate(text, element)
        print(f"{element} from a file: {rate:.0f} words a second")
    measure_stages(text)


def measure_stages(text: str) -> None:
    element = "rlxrwkv device=cpu threads=1 unit=sentence"
    with tempfile.NamedTemporaryFile("w") as table:
        table.writelines(f"{word} x{row}\ty{row}\n" for row, word in enumerate(text.split()[:1000]))
        table.flush()
        stages = "numbers=true drop-fillers=true spoken-marks=true keep-markup=true line-length=42"
        stages += f" min-duration=1000 replacements={table.name} mask={table.name}"
        ratio = file_rate(text, element) / file_rate(text, f"{element} {stages}")
    print(f"{element} with every stage: {ratio:.3f} times as long")


def measure_footprints(embedder: str) -> None:
    bare = launch(f"filesrc location={LINES} ! identity ! fdsink", 7)
    for source, element in [
        *((WORDS, f"rlxrwkv threads=1 model={model}") for model in PUNCTUATORS),
        *((LINES, f"rlxembed model={embedder} precision={p}") for p in ("int8", "f16", "f32")),
        *((LINES, f"rlxrwkv model={SMOLLM2} max-tokens=8 precision={p}") for p in ("int8", "f16")),
    ]:
        run = launch(f"filesrc location={source} ! {element} device=cpu ! fdsink", 7)
        delay, memory = (
            run.first_output - bare.first_output,
            run.peak_megabytes - bare.peak_megabytes,
        )
        print(f"{element}: first output {1000 * delay:+.0f} ms, peak {memory:+.0f} MB")
    run = launch(f"{SOUND} ! rlxembed device=cpu threads=2 ! fakesink")
    memory = run.peak_megabytes - bare.peak_megabytes
    print(f"rlxembed: {run.seconds / SOUND_SECONDS:.3f} of real time, peak {memory:+.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", help="gpu, cpu or footprint; by default, all that can run"
    )
    parser.add_argument("--embedder", default=MINILM, help="a model of MiniLM-L6's shape")
    parser.add_argument("--sentences", type=Path, default=LINES, help="a file with one a line")
    options = parser.parse_args()
    if not (shutil.which("rlx") and shutil.which("time")):
        parser.error('run ". build/env" first, and install GNU time')
    devices = subprocess.check_output(["rlx", "devices", "--json"]).splitlines()
    has_gpu = any(json.loads(line)["kind"] not in ("cpu", "software") for line in devices)
    parts = options.parts or ["gpu"] * has_gpu + ["cpu", "footprint"]
    if set(parts) - {"gpu", "cpu", "footprint"}:
        parser.error("the parts are gpu, cpu and footprint")

    needed = [options.embedder] * (parts != ["cpu"] and options.embedder == MINILM)
    needed += [SMOLLM2, "openai/whisper-tiny"] * ("footprint" in parts)
    for model in needed:
        subprocess.run(["rlx", "fetch", model], check=True, stdout=subprocess.DEVNULL)
    if "gpu" in parts:
        measure_gpu(options.embedder, options.sentences)
    if "cpu" in parts:
        measure_cpu_steps()
    if "footprint" in parts:
        measure_footprints(options.embedder)


if __name__ == "__main__":
    main()
