import pytest

from support import BUILD, ROOT, json_lines, rlx, run
from support.fake_gpu import VALIDATION, assert_validated_in_silence


def test_every_cpu_kernel_agrees_with_the_reference():
    results = json_lines(rlx("check", "--device", "cpu", "--json").stdout)
    fastest = json_lines(rlx("devices", "--json").stdout)[0]["kernels"]
    assert {result["kernels"] for result in results} >= {fastest, "plain"}
    assert sum("beside NaN" in result["case"] for result in results) > 15
    assert all(result["passed"] for result in results)


def test_with_all_fast_paths_off_the_cpu_has_plain_kernels():
    devices = json_lines(rlx("devices", "--json", env={"RLX_DISABLE": "all"}).stdout)
    assert devices[0]["kernels"] == "plain"


def checked_kernels(gpu, disabled):
    env = VALIDATION | {"RLX_DISABLE": disabled}
    done = rlx("check", "--device", gpu, "--json", env=env, timeout=3600)
    lines = [line for line in done.stdout.decode().splitlines() if line.startswith("{")]
    results = json_lines("\n".join(lines))
    assert all(result["passed"] for result in results)
    assert_validated_in_silence(done)
    return {result["kernels"] for result in results}


def test_the_shaders_of_boards_agree_with_the_reference_and_are_valid(gpu):
    assert checked_kernels(gpu, "coopmat,tiles") >= {"direct", "baseline, small limits"}


@pytest.mark.slow
def test_every_shader_agrees_with_the_reference_and_is_valid(gpus, gpu):
    """Software Vulkan takes minutes to compile those with cooperative matrices."""
    fastest = next(entry["kernels"] for entry in gpus if entry["device"] == gpu)
    assert fastest in checked_kernels(gpu, "")


def test_the_tests_own_software_driver_runs_cooperative_matrices(gpus):
    if not (BUILD / "vulkan/share/vulkan/icd.d").exists():
        pytest.skip("conda-forge's lavapipe is not installed")
    assert {"coopmat", "coopmat2"} & {gpu["kernels"] for gpu in gpus}


def test_a_pipeline_with_two_models_on_one_device_is_valid(gpu, small_bert):
    pipeline = (
        f"filesrc location={ROOT}/pipelines/samples/words.txt blocksize=40 ! rlxrwkv device={gpu}"
        f" ! queue ! rlxembed device={gpu} model={small_bert} ! fakesink"
    )
    assert_validated_in_silence(run("gst-launch-1.0", "-q", *pipeline.split(), env=VALIDATION))
