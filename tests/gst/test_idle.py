import subprocess
import time
from pathlib import Path


def wake_ups(process):
    """Each thread's switches and the time that it has run."""
    return [
        path.read_text() for path in sorted(Path(f"/proc/{process.pid}/task").glob("*/schedstat"))
    ]


def test_an_idle_pipeline_never_wakes(device):
    pipeline = f"fdsrc ! rlxrwkv device={device} threads=3 boundary=line ! fdsink"
    command = ["gst-launch-1.0", "-q", *pipeline.split()]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"what time is it\n")
        process.stdin.flush()
        assert process.stdout.readline() == b"What time is it?\n"
        for _ in range(60):
            before = wake_ups(process)
            time.sleep(1)
            if before == wake_ups(process):
                break
        else:
            raise AssertionError("it went on running for a minute")
        assert before
