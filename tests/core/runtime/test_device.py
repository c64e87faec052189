"""What device=auto chooses, on faked devices."""

import re

import pytest

from support import json_lines, rlx, run
from support.fake_gpu import NOT_STARTED, OUT_OF_HOST_MEMORY, fake
from support.skips import Obstacle, rule_out

PIPELINE = ["gst-launch-1.0", "-q", "fdsrc", "!", "rlxrwkv", "!", "fdsink"]


def choice(env, words=""):
    done = run(*PIPELINE, input=words, env=env | {"GST_DEBUG": "rlxrwkv:4"})
    assert "WARN" not in done.errors
    return re.search("chose (.*)", done.errors)[1], done.stdout.decode()


@pytest.mark.usefixtures("gpus")
@pytest.mark.parametrize(
    ("kind", "device", "reason"),
    [
        ("discrete", "vulkan", "it is a discrete GPU"),
        ("integrated:12", "vulkan", "6 or more compute units"),
        ("integrated:2", "cpu", "(fake) is a small GPU"),
        ("integrated", "cpu", "(fake) is a small GPU"),
        ("board", "cpu", "(fake) is a small GPU"),
        ("virtual", "cpu", "(fake) is a small GPU"),
    ],
)
def test_auto_keeps_work_off_a_small_gpu_and_says_why(kind, device, reason):
    chosen, _ = choice(fake(kind))
    assert chosen.startswith(device) and reason in chosen
    listed = json_lines(rlx("devices", "--json", env=fake(kind)).stdout)
    assert [entry["device"] for entry in listed if entry["auto"]] == [chosen.split()[0]]


@pytest.mark.usefixtures("gpus")
@pytest.mark.parametrize(
    ("kind", "disabled", "kernels"),
    [
        ("board", "", "direct"),
        ("board", "direct", "baseline"),
        ("board", "subgroups", "baseline"),
        ("integrated", "", "baseline"),
        ("discrete", "tiles", "baseline"),
    ],
)
def test_the_direct_kernels_are_for_a_small_gpu_that_shuffles(kind, disabled, kernels):
    listed = json_lines(rlx("devices", "--json", env=fake(kind) | {"RLX_DISABLE": disabled}).stdout)
    assert {entry["kernels"] for entry in listed[1:]} == {kernels}


def test_auto_never_picks_software(gpus):
    if {gpu["kind"] for gpu in gpus} != {"software"}:
        rule_out(Obstacle.HARDWARE, "there is a real GPU")
    assert re.match("cpu.* is software", choice({})[0])


def test_without_a_driver_the_cpu_works_in_silence():
    chosen, text = choice({"VK_ICD_FILENAMES": "/none", "VK_DRIVER_FILES": "/none"}, "is it")
    assert chosen.startswith("cpu") and "Vulkan" in chosen and text.startswith("Is it")


def test_without_a_loader_the_cpu_works_in_silence(tmp_path):
    (tmp_path / "libvulkan.so.1").write_text("not a library")
    chosen, text = choice({"LD_LIBRARY_PATH": tmp_path}, "is it")
    assert "loader" in chosen and text.startswith("Is it")


@pytest.mark.usefixtures("gpus")
@pytest.mark.parametrize(("result", "warns"), [(NOT_STARTED, False), (OUT_OF_HOST_MEMORY, True)])
def test_only_a_faulty_vulkan_is_worth_a_warning(result, warns):
    env = fake(fault=("vkCreateInstance", 1, result)) | {"GST_DEBUG": "2"}
    assert ("using the CPU" in run(*PIPELINE, env=env).errors) == warns


@pytest.mark.parametrize(("device", "loads"), [("cpu", False), ("auto", True)])
def test_the_cpu_alone_never_loads_vulkan(device, loads):
    pipeline = [*PIPELINE[:5], f"device={device}", *PIPELINE[5:]]
    run(*pipeline)  # so that the registry is not scanned in the next
    assert ("libvulkan" in run(*pipeline, env={"LD_DEBUG": "files"}).errors) == loads


def test_the_matrices_of_an_older_intel_gpu_count_for_nothing(gpus):
    """Lavapipe has them with subgroups of 8, as such a GPU does."""
    software = [g["device"] for g in gpus if g["kind"] == "software" and "coopmat" in g["kernels"]]
    if not software:
        rule_out(Obstacle.HARDWARE, "lavapipe has no cooperative matrices on this processor")

    def list_as(vendor):
        env = fake(None) | {"FAKE_VENDOR": vendor, "LP_NATIVE_VECTOR_WIDTH": 256}
        return {gpu["device"]: gpu for gpu in json_lines(rlx("devices", "--json", env=env).stdout)}

    assert list_as("0x1002")[software[0]]["kernels"] in ("coopmat", "coopmat2")
    as_intel = list_as("0x8086")[software[0]]
    assert "coopmat" not in as_intel["kernels"] and not as_intel["auto"]
