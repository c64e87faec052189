"""Settings for the layer in fake-gpu.c, and for the validation layer above it."""

import pytest

from support import BUILD

LAYER = "VK_LAYER_RLX_fake_gpu"
VALIDATOR = "VK_LAYER_KHRONOS_validation"
VALIDATION = {
    "VK_INSTANCE_LAYERS": VALIDATOR,
    "VK_LAYER_VALIDATE_SYNC": "1",
    "VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC": "1",
    "VK_LOADER_DEBUG": "layer",
}
OUT_OF_HOST_MEMORY, OUT_OF_DEVICE_MEMORY, NOT_STARTED, LOST, TIMEOUT = -1, -2, -3, -4, 2


def fake(kind="discrete", fault=None, validated=False):
    """The loader stacks layers in the order in which it finds them, so the validator is told the
    faked limits."""
    folders = [BUILD / "vulkan/share/vulkan/explicit_layer.d", BUILD / "tests/support"]
    return (VALIDATION if validated else {}) | {
        "VK_LAYER_PATH": ":".join(map(str, folders)),
        "VK_INSTANCE_LAYERS": f"{VALIDATOR}:{LAYER}" if validated else LAYER,
        "FAKE_GPU": kind,
        "FAKE_FAULT": fault and ":".join(map(str, fault)),
        "FAKE_REPORT": 1,
    }


def assert_validated_in_silence(done):
    output = done.stdout.decode() + done.errors
    if f'Insert instance layer "{VALIDATOR}"' not in output:
        pytest.skip("the validation layer is not installed")
    faults = [line for line in output.splitlines() if "VUID" in line or "Validation " in line]
    assert not faults, faults
