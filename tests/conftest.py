import os

import pytest

from support import MINILM, json_lines, rlx
from support.skips import StrictSkips

# Software Vulkan takes minutes to compile every shader, on one core.
LONGEST_TEST = "test_every_shader_agrees_with_plain_c"

# What "auto" takes must not depend on whether this machine is tuned.
os.environ["RLX_TUNING"] = ""


def pytest_addoption(parser):
    parser.addoption(
        "--strict-skips",
        action="store_true",
        help="fail a test that skips, unless the hardware or the model hub rules it out",
    )


def pytest_configure(config):
    if config.getoption("--strict-skips"):
        config.pluginmanager.register(StrictSkips())


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Real models are slow on software Vulkan, where MiniLM and random ones do for every day."""
    for item in items:
        if (
            item.name.startswith("test_real_models")
            and "vulkan" in item.name
            and MINILM not in item.name
        ):
            item.add_marker(pytest.mark.slow)
    # It goes first, so that the other workers do not end up waiting for it.
    items.sort(key=lambda item: not item.name.startswith(LONGEST_TEST))


@pytest.fixture(scope="session")
def gpus():
    devices = json_lines(rlx("devices", "--json").stdout)[1:]
    if not devices:
        pytest.skip("there is no Vulkan device")
    return devices


@pytest.fixture(scope="session")
def gpu(gpus):
    """A real one if there is one, else the software one with the most kernels."""
    return max(gpus, key=lambda gpu: (gpu["auto"], "coopmat" in gpu["kernels"]))["device"]


@pytest.fixture(params=["cpu", "vulkan"])
def device(request):
    return "cpu" if request.param == "cpu" else request.getfixturevalue("gpu")


@pytest.fixture(scope="session")
def small_bert(tmp_path_factory):
    from support.checkpoints import random_bert

    folder = tmp_path_factory.mktemp("bert")
    random_bert(folder)
    return folder


@pytest.fixture(scope="session")
def small_whisper(tmp_path_factory):
    from support.checkpoints import random_whisper

    folder = tmp_path_factory.mktemp("whisper")
    random_whisper(folder)
    return folder
