import hashlib
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import PUNCTUATOR, SMALL_PUNCTUATOR, launch_error, punctuate, run

# Saved, by the first release, where the first half ends. It must load for good.
SAMPLE = Path(__file__).with_name("version-1.state")
FIRST_HALF = "good morning everyone can you hear me at the ba"
FIRST_OUTPUT = "Good morning, everyone. Can you "
SECOND_HALF = "ck great let's get started\n"
SECOND_OUTPUT = "hear me at the back? Great. Let's get started.\n"


def interrupt_after_first_half(settings):
    command = f"gst-launch-1.0 -q fdsrc ! rlxrwkv latency=600000 {settings} ! fdsink".split()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as pipeline:
        pipeline.stdin.write(FIRST_HALF.encode())
        pipeline.stdin.flush()
        assert pipeline.stdout.read(len(FIRST_OUTPUT)).decode() == FIRST_OUTPUT
        pipeline.send_signal(signal.SIGINT)
        pipeline.wait(60)


@pytest.mark.parametrize("to_gpu", [False, True])
def test_a_stream_goes_on_in_another_process_on_another_device(tmp_path, gpu, to_gpu):
    first, second = ("cpu", gpu) if to_gpu else (gpu, "cpu")
    assert punctuate(FIRST_HALF + SECOND_HALF) == FIRST_OUTPUT + SECOND_OUTPUT
    interrupt_after_first_half(f"state-file={tmp_path}/state device={first}")
    assert punctuate(SECOND_HALF, f"state-file={tmp_path}/state device={second}") == SECOND_OUTPUT
    assert punctuate("thank you", f"state-file={tmp_path}/state") == "Thank you."


@pytest.fixture
def state(tmp_path):
    return Path(shutil.copy(SAMPLE, tmp_path / "state"))


@pytest.mark.parametrize("model", ["", "model=punctuate-en", "model=punctuate-en-small"])
def test_the_first_format_still_loads(state, model):
    assert punctuate(SECOND_HALF, f"{model} state-file={state}") == SECOND_OUTPUT
    assert state.read_bytes()[16:48] == SAMPLE.read_bytes()[16:48]


def test_a_state_brings_its_language_with_it(tmp_path):
    punctuate("guten morgen", f"language-code=de state-file={tmp_path}/state")
    assert punctuate("wie spät ist es", f"state-file={tmp_path}/state") == "Wie spät ist es?"


def test_held_words_come_out_at_the_end_of_an_empty_input(state):
    assert punctuate("", f"state-file={state}").lower() == "hear me at the ba?"


def test_the_wrapping_is_as_documented():
    saved = SAMPLE.read_bytes()
    assert saved[:16] == b"RLXSTATE\1\0\0\0\0\0\0\0"
    assert (
        saved[16:48]
        == hashlib.sha256((SMALL_PUNCTUATOR / "model.safetensors").read_bytes()).digest()
    )
    assert saved[-32:] == hashlib.sha256(saved[:-32]).digest()


def signed(body):
    return body + hashlib.sha256(body).digest()


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda saved: b"", "cut off"),
        (lambda saved: saved[:-1], "checksum is wrong"),
        (lambda saved: saved[:999] + b"x" + saved[1000:], "checksum is wrong"),
        (lambda saved: b"shopping list\n", "not a state that rlx saved"),
        (lambda saved: signed(saved[:8] + b"\x63" + saved[9:-32]), "needs a newer rlx"),
        (lambda saved: signed(saved[:48]), "contradicts itself"),
        (lambda saved: signed(saved[:-40]), "malformed"),
    ],
)
def test_a_damaged_file_is_an_error_and_is_left_alone(state, spoil, expected):
    spoiled = spoil(state.read_bytes())
    state.write_bytes(spoiled)
    error = launch_error(f"fdsrc ! rlxrwkv state-file={state} ! fakesink")
    assert expected in error and str(state) in error
    assert state.read_bytes() == spoiled


def test_another_models_state_is_refused(state, tmp_path):
    weights = Path(shutil.copytree(PUNCTUATOR, tmp_path / "other")) / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-1] + b"\x01")
    error = launch_error(f"fdsrc ! rlxrwkv model={weights.parent} state-file={state} ! fakesink")
    assert "saved with another model" in error
    assert state.read_bytes() == SAMPLE.read_bytes()


def test_a_missing_folder_is_an_error_at_the_start():
    assert "folder is missing" in launch_error("fdsrc ! rlxrwkv state-file=/no/such/s ! fakesink")


def test_a_kill_while_saving_leaves_the_old_file_whole(state):
    pipeline = f"gst-launch-1.0 -q fdsrc ! rlxrwkv device=cpu state-file={state} ! fdsink"
    done = run("prlimit", "--fsize=100000", *pipeline.split(), input=SECOND_HALF, check=False)
    assert done.returncode == -signal.SIGXFSZ and done.stdout.decode() == SECOND_OUTPUT
    assert state.read_bytes() == SAMPLE.read_bytes()
    punctuate("", f"state-file={state}")
    assert list(state.parent.iterdir()) == [state]


def test_a_mark_in_the_new_input_overrides_the_saved_charset(state):
    assert punctuate(SECOND_HALF.encode("utf-16"), f"state-file={state}") == SECOND_OUTPUT


@pytest.mark.parametrize("exists", [True, False])
def test_a_link_stays_and_its_target_is_saved(state, exists):
    (link := state.with_name("link")).symlink_to(state.name)
    if not exists:
        state.unlink()
    punctuate("thank you", f"state-file={link}")
    assert link.is_symlink() and state.read_bytes() != SAMPLE.read_bytes()


def test_a_second_user_of_a_file_is_warned(tmp_path):
    element = f"rlxrwkv state-file={tmp_path}/s"
    done = run("gst-launch-1.0", *f"fdsrc ! {element} ! {element} ! fakesink".split(), input="hi")
    said = done.stdout.decode() + done.errors
    assert said.count(f"another element or process has state-file {tmp_path}/s,") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["s"]


def test_a_kill_loses_only_what_came_after_the_last_interval(tmp_path):
    state = tmp_path / "state"
    element = f"rlxrwkv latency=600000 state-file={state} save-interval=20"
    command = f"gst-launch-1.0 -q fdsrc ! {element} ! fdsink".split()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as pipeline:
        pipeline.stdin.write(FIRST_HALF.encode())
        pipeline.stdin.flush()
        assert pipeline.stdout.read(len(FIRST_OUTPUT)).decode() == FIRST_OUTPUT
        while (
            not state.exists() or b"hear\0" not in (saved := state.read_bytes()) or b"Can" in saved
        ):
            assert pipeline.poll() is None
            time.sleep(0.02)
        pipeline.kill()
    assert punctuate(SECOND_HALF, f"state-file={state}") == SECOND_OUTPUT
    assert list(tmp_path.iterdir()) == [state]
