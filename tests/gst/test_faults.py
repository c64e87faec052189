"""A failing GPU or disk gives an error that names the cause, and the pipeline starts again."""

import re

import pytest

from support import BUILD, ROOT, run
from support.checkpoints import random_text_model
from support.fake_gpu import LOST, NOT_STARTED, OUT_OF_DEVICE_MEMORY, TIMEOUT, fake
from support.skips import Obstacle, rule_out

LINES = ROOT / "pipelines/samples/lines.txt"


def run_twice(pipeline, fault, *bystander):
    done = run(BUILD / "tests/support/restart", pipeline, *bystander, env=fake(fault=fault))
    return done, re.findall(r"^ended: (.*)", done.errors, re.MULTILINE)


def embedding(model, device):
    source = f"filesrc location={LINES} blocksize=30"
    return f"{source} ! rlxembed model={model} device={device} ! fdsink"


@pytest.mark.usefixtures("gpus")
@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (("vkQueueSubmit", 4, LOST), "the GPU was lost"),
        (("vkWaitForFences", 4, LOST), "the GPU was lost"),
        (("vkWaitForFences", 4, TIMEOUT), "the GPU hung"),
        (("vkQueueSubmit", 4, OUT_OF_DEVICE_MEMORY), "out of GPU memory"),
    ],
)
def test_a_fault_in_mid_stream_is_named(small_bert, fault, cause, shared):
    """Another element may still hold the failed device."""
    bystander = [f"fakesrc num-buffers=0 ! rlxembed model={small_bert} device=vulkan ! fakesink"]
    done, ends = run_twice(embedding(small_bert, "vulkan"), fault, *bystander * shared)
    assert f"error: {cause}" in done.errors and ends == ["error", "eos"]
    assert done.stdout.decode().splitlines()[-1].count(LINES.read_text().splitlines()[-1]) == 1


@pytest.mark.usefixtures("gpus")
def test_any_allocation_may_fail(small_bert):
    for number in range(1, 100):
        fault = ("vkAllocateMemory", number, OUT_OF_DEVICE_MEMORY)
        done, ends = run_twice(embedding(small_bert, "vulkan"), fault)
        assert set(re.findall(r"(\d+) allocations left", done.errors)) == {"0"}
        if ends[0] == "eos" and number > 10:
            break
        assert "out of GPU memory" in done.errors and ends == ["error", "eos"]
    assert number < 99


@pytest.mark.usefixtures("gpus")
@pytest.mark.parametrize(
    "fault",
    [
        ("vkCreateDevice", 1, NOT_STARTED),
        ("vkAllocateMemory", 1, OUT_OF_DEVICE_MEMORY),
        ("vkCreateComputePipelines", 1, NOT_STARTED),
        ("vkQueueSubmit", 1, LOST),
        ("vkWaitForFences", 1, TIMEOUT),
    ],
)
def test_auto_warns_and_uses_the_cpu_if_the_gpu_does_not_start(small_bert, fault):
    done, ends = run_twice(embedding(small_bert, "auto"), fault)
    assert len(re.findall("^warning: .*using the CPU", done.errors, re.MULTILINE)) == 1
    assert ends == ["eos", "eos"]
    assert len(done.stdout.splitlines()) == 2 * len(LINES.read_text().splitlines())


@pytest.mark.usefixtures("gpus")
def test_a_lost_gpu_leaves_the_last_state_file_whole(tmp_path):
    state = tmp_path / "state"
    source = f"filesrc location={ROOT}/pipelines/samples/words.txt blocksize=8"
    run("gst-launch-1.0", "-q", *f"{source} ! rlxrwkv state-file={state} ! fakesink".split())
    before = state.read_bytes()
    pipeline = f"{source} ! rlxrwkv device=vulkan state-file={state} ! fakesink"
    env = fake(fault=("vkWaitForFences", 7, LOST))
    done = run(BUILD / "tests/launch", *pipeline.split(), env=env, check=False)
    assert done.returncode == 1 and "the GPU was lost" in done.errors
    assert state.read_bytes() == before


def test_a_full_disk_is_named_and_leaves_the_last_state_file_whole(tmp_path):
    private = ["unshare", "--map-root-user", "--mount"]
    if run(*private, "mount", "-t", "tmpfs", "none", tmp_path, check=False).returncode:
        rule_out(Obstacle.HARDWARE, "a small file system cannot be mounted")
    pipeline = f"filesrc location={LINES} ! rlxrwkv state-file=state ! fakesink"
    script = """mount -t tmpfs -o size=4m none "$1" && cd "$1" && "$2" "$3" && cksum state
        cat /dev/zero > filling; "$2" "$3"; cksum state; ls; rm filling; "$2" "$3" """
    done = run(
        *private, "sh", "-c", script, "sh", tmp_path, BUILD / "tests/support/restart", pipeline
    )
    before, after, *files = done.stdout.decode().splitlines()
    assert before == after and files == ["filling", "state"]
    assert len(re.findall("^error: .*state.*No space left", done.errors, re.MULTILINE)) == 2
    assert done.errors.endswith("ended: eos\nended: eos\n")


def test_too_little_memory_for_a_stream_is_named(tmp_path):
    random_text_model(
        tmp_path,
        "LlamaForCausalLM",
        head_dim=256,
        max_position_embeddings=32768,
        num_hidden_layers=8,
    )
    element = (
        f"rlxrwkv model={tmp_path} device=cpu precision=f32 threads=1 context=32768 max-tokens=2"
    )
    pipeline = f"filesrc location={LINES} ! {element} ! fakesink"
    done = run("prlimit", f"--as={1 << 30}", BUILD / "tests/support/restart", pipeline)
    assert done.errors.count("error: out of memory") >= 2 and "ended: eos" not in done.errors
