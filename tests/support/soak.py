"""Sends many words through one rlxrwkv as one line, and prints a line of JSON for each tenth.

usage: soak.py WORDS TRUE-TEXT...
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from scoring import bare_words, f1_scores


def main(words, paths):
    truth = "\n".join(Path(path).read_text() for path in paths) + "\n"
    bare = bare_words(truth)
    repeats = max(1, -(-words // 10 // len(bare)))
    tenths = []
    with tempfile.NamedTemporaryFile("w") as file:
        file.write((" ".join(bare) + " ") * repeats * 10)
        file.flush()
        command = f"gst-launch-1.0 -q filesrc location={file.name} ! rlxrwkv ! fdsink".split()
        pipeline = subprocess.Popen(command, stdout=subprocess.PIPE)
        output, start = bytearray(pipeline.stdout.read1()), time.monotonic()
        count = output.count(b" ")
        while block := pipeline.stdout.read1():
            output += block
            count += block.count(b" ")
            # A little early, while the process is still there to be measured.
            if count >= (len(tenths) + 1) * repeats * len(bare) - 20000 and len(tenths) < 10:
                status = Path(f"/proc/{pipeline.pid}/status").read_text()
                resident = int(re.search(r"VmRSS:\s*(\d+)", status)[1]) / 1000
                tenths.append((count, time.monotonic(), resident))
        assert pipeline.wait() == 0

    restored, size, done = output.decode().split(), repeats * len(bare), 0
    assert len(restored) == 10 * size
    for index, (count, moment, resident) in enumerate(tenths):
        line = {"words": (index + 1) * size, "resident_mb": resident}
        line["words_a_second"] = round((count - done) / (moment - start))
        if index in (0, 9):
            text = " ".join(restored[index * size :][:size])
            line["marks"], line["case"] = (round(f, 2) for f in f1_scores(truth * repeats, text))
        done, start = count, moment
        print(json.dumps(line))


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
