#!/usr/bin/env python3
"""Measures what transcription costs, and how late live captions are. Run ". build/env" first."""

import argparse
import re
import struct
import subprocess
import tempfile
import threading
import time
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
BYTES_A_SECOND = 32000
RAW = "audio/x-raw,format=S16LE,rate=16000,channels=1,layout=interleaved"
# Silence at the start of a live run, in which the model loads.
LEAD_SECONDS = 15


def decode(path: Path) -> bytes:
    pipeline = f"! decodebin ! audioconvert ! audioresample ! {RAW} ! fdsink"
    command = ["gst-launch-1.0", "-q", "fdsrc", *pipeline.split()]
    return subprocess.run(command, input=path.read_bytes(), capture_output=True, check=True).stdout


class Run(NamedTuple):
    subtitles: str
    seconds: float
    cpu_seconds: float
    megabytes: float


def transcribe(sound: bytes, settings: str) -> Run:
    pipeline = f"fdsrc ! {RAW} ! rlxtranscribe {settings} ! srtenc ! fdsink sync=false"
    command = ["time", "-f", "%e %U %S %M", "gst-launch-1.0", "-q", *pipeline.split()]
    done = subprocess.run(command, input=sound, capture_output=True, check=True)
    seconds, user, system, kilobytes = map(float, done.stderr.split()[-4:])
    return Run(done.stdout.decode(), seconds, user + system, kilobytes * 1024 / 1e6)


def measure_cost(sound: bytes, settings: str) -> None:
    """Other work on the machine changes the CPU time far less than the time on the clock."""
    loading, whole = transcribe(b"", settings), transcribe(sound, settings)
    length = len(sound) / BYTES_A_SECOND
    print(
        f"{settings}: {(whole.seconds - loading.seconds) / length:.3f} of real time,"
        f" {(whole.cpu_seconds - loading.cpu_seconds) / length:.3f} of a core,"
        f" {whole.megabytes:.0f} MB, loads in {loading.seconds:.1f} s"
    )


def play(sound: bytes, fifo: Path, start: float) -> None:
    """Writes a WAV stream no faster than a microphone would."""
    form = struct.pack("<IHHIIHH", 16, 1, 1, 16000, BYTES_A_SECOND, 2, 16)
    sizes = struct.pack("<I", 36 + len(sound)), struct.pack("<I", len(sound))
    with fifo.open("wb", buffering=0) as pipe:
        pipe.write(b"RIFF" + sizes[0] + b"WAVEfmt " + form + b"data" + sizes[1])
        for done in range(0, len(sound), 640):
            time.sleep(max(start + (done + 640) / BYTES_A_SECOND - time.monotonic(), 0))
            pipe.write(sound[done : done + 640])


def bare_words(timed: list[tuple[str, float]]) -> list[str]:
    return [re.sub(r"\W", "", word.lower()) for word, _ in timed]


def measure_delay(sound: bytes) -> None:
    """A file gives the same words as live sound, and so tells when each of them was said."""
    sound = bytes(LEAD_SECONDS * BYTES_A_SECOND) + sound + bytes(5 * BYTES_A_SECOND)
    subtitles = transcribe(sound, "latency=2000").subtitles
    cues = re.findall(r"(\d+):(\d+),(\d+) -->.*\n(.*)", subtitles)
    said = [
        (word, 60 * int(minutes) + float(f"{whole}.{part}")) for minutes, whole, part, word in cues
    ]
    shown: list[tuple[str, float]] = []
    with tempfile.TemporaryDirectory() as folder:
        fifo = Path(folder) / "microphone"
        subprocess.run(["mkfifo", fifo], check=True)
        start, last = time.monotonic(), ""
        threading.Thread(target=play, args=(sound, fifo, start), daemon=True).start()
        command = [str(ROOT / "pipelines/live-captions"), "--rollup", str(fifo)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as captions:
            for line in captions.stdout or ():
                now, line = time.monotonic() - start, line.strip()
                new = f"{line} ".removeprefix(f"{last} ")
                shown += [(word, now) for word in new.split()]
                last = line
    matcher = SequenceMatcher(a=bare_words(said), b=bare_words(shown), autojunk=False)
    delays = sorted(
        shown[block.b + i][1] - said[block.a + i][1]
        for block in matcher.get_matching_blocks()
        for i in range(block.size)
    )
    median, longest = delays[len(delays) // 2], delays[-1]
    print(f"{len(delays)} of {len(said)} words came to the screen")
    print(f"half within {median:.2f} s of their start, and all within {longest:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", nargs="+", type=Path, help="they are joined into one")
    parser.add_argument(
        "--cost", action="append", default=[], metavar="SETTINGS", help="of rlxtranscribe"
    )
    parser.add_argument("--delay", action="store_true", help="of live-captions --rollup")
    options = parser.parse_args()
    sound = b"".join(map(decode, options.recordings))
    for settings in options.cost:
        measure_cost(sound, settings)
    if options.delay:
        measure_delay(sound)


if __name__ == "__main__":
    main()
