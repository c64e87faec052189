"""The core, cross-built for aarch64 and run under qemu-user."""

import shutil

import pytest

from support import BUILD, ROOT, json_lines, punctuate, run

FOLDER = BUILD / "aarch64"
CORES = {"cortex-a53": "neon", "cortex-a76": "neon-dotprod", "max": "neon-i8mm"}


@pytest.fixture(scope="module")
def emulate():
    if not (shutil.which("qemu-aarch64") and (FOLDER / "build.ninja").exists()):
        pytest.skip("tools/cross-build has not been run, or qemu-user is not installed")
    root = FOLDER / "root"
    libraries = f"LD_LIBRARY_PATH={root}/usr/lib/aarch64-linux-gnu:{root}/lib/aarch64-linux-gnu"

    def start(core, program, *arguments, **options):
        emulator = ["qemu-aarch64", "-cpu", core, "-L", root, "-E", libraries]
        return run(*emulator, FOLDER / program, *arguments, **options).stdout.decode()

    return start


@pytest.mark.slow
def test_every_kernel_agrees_with_the_reference(emulate):
    results = json_lines(emulate("max", "tools/rlx", "check", "--device", "cpu", "--json"))
    assert {result["kernels"] for result in results} == {*CORES.values(), "neon-f16", "plain"}
    assert all(result["passed"] for result in results)


def test_products_are_right_for_extreme_values(emulate):
    assert "not ok" not in emulate("max", "tests/test-core_cpu_products")


@pytest.mark.parametrize(("disabled", "kernels"), [("i8mm", "neon-f16"), ("f16", "neon-dotprod")])
def test_an_extension_can_be_turned_off(emulate, disabled, kernels):
    devices = emulate("max", "tools/rlx", "devices", "--json", env={"RLX_DISABLE": disabled})
    assert json_lines(devices)[0]["kernels"] == kernels


@pytest.mark.parametrize("core", CORES)
def test_each_core_gets_the_fastest_kernels_that_it_has(emulate, core):
    assert json_lines(emulate(core, "tools/rlx", "devices", "--json"))[0]["kernels"] == CORES[core]


@pytest.mark.parametrize("core", CORES)
def test_it_punctuates_as_this_machine_does(emulate, core):
    assert emulate(core, "tests/support/punctuate", input="what time is it") == "What time is it?"
    text = (ROOT / "pipelines/samples/words.txt").read_text()
    assert emulate(core, "tests/support/punctuate", input=text) == punctuate(text, "device=cpu")
