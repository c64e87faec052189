"""The command and its record, as a user meets them. tests/core/runtime/tune.c has who wins and why.

No test depends on which run is faster: where that matters, it writes the winner into the record.
"""

import re
import shutil

import pytest

from support import BUILD, ROOT, json_lines, rlx, run
from support.fake_gpu import fake

AMPLE = ["--seconds", 3600]
NO_VULKAN = {"VK_ICD_FILENAMES": "/none", "VK_DRIVER_FILES": "/none"}


@pytest.fixture(scope="module")
def tuned(small_bert, tmp_path_factory):
    """The table that was printed, and the record."""
    home = tmp_path_factory.mktemp("home")
    env = NO_VULKAN | {"RLX_TUNING": None, "XDG_CACHE_HOME": home}
    table = rlx("tune", *AMPLE, small_bert, env=env).stdout.decode()
    return table, (home / "rlx/tuning.ini").read_text()


@pytest.fixture
def record(tuned, tmp_path):
    """One whose winner is f32, which "auto" does not take by itself where there is SIMD."""
    path = tmp_path / "tuning.ini"
    path.write_text(re.sub(r"choices=cpu \w+", "choices=cpu f32", tuned[1]))
    return path


def embed(model, env):
    """The element's log."""
    pipeline = f"fdsrc ! rlxembed model={model} ! fakesink"
    done = run(
        "gst-launch-1.0", "-q", *pipeline.split(), input="a\n", env=env | {"GST_DEBUG": "rlx*:4"}
    )
    assert "WARN" not in done.errors
    return done.errors


def precision_of(model, env, *flags):
    return json_lines(rlx("bench", "--json", *flags, model, "1x1", env=env).stdout)[0]["precision"]


def devices(env):
    return rlx("devices", env=env).stdout.decode()


def test_the_table_shows_the_winner_that_devices_then_lists(tuned, small_bert, tmp_path):
    table, text = tuned
    assert re.search(r"DEVICE +KERNELS +PRECISION +1 LINE +8 LINES", table)
    ((kernels, precision),) = re.findall(r"cpu +(\S+) +(\S+) +[\d.]+ ms +[\d.]+ ms  <- auto", table)
    env = NO_VULKAN | {"RLX_TUNING": tmp_path / "copy"}
    assert "No tuning is in force: this machine is not tuned" in devices(env)
    env["RLX_TUNING"].write_text(text)
    assert re.search(rf"is in force.*cpu +{kernels} +{precision} +{small_bert}", devices(env), re.S)
    assert json_lines(rlx("devices", "--json", env=env).stdout)[0]["tuned"] == [str(small_bert)]


def test_commands_and_elements_follow_the_record(record, small_bert):
    env = NO_VULKAN | {"RLX_TUNING": record}
    assert precision_of(small_bert, env) == "f32"
    assert precision_of(small_bert, env, "--precision=int8") == "int8"
    assert '"rlx tune" found it fastest' in embed(small_bert, env)
    assert "rlx tune" not in embed(small_bert, NO_VULKAN | {"RLX_TUNING": ""})


def test_the_cpu_alone_follows_it_without_loading_vulkan(record, small_bert):
    env = {"RLX_TUNING": record, "LD_DEBUG": "files"}
    done = rlx("bench", "--device=cpu", small_bert, "1x1", env=env)
    assert b", f32\n" in done.stdout and "libvulkan" not in done.errors


def test_another_build_of_rlx_makes_it_stale(record, small_bert, tmp_path):
    library = tmp_path / "librlx.so.0"
    shutil.copy(BUILD / "core" / library.name, library)
    env = NO_VULKAN | {"RLX_TUNING": record, "LD_LIBRARY_PATH": tmp_path}
    assert "is in force. For" in devices(env)
    library.write_bytes(library.read_bytes() + b"\0")
    assert "stale: it was made with another build of rlx" in devices(env)


@pytest.mark.parametrize(
    ("pattern", "replacement", "complaint"),
    [
        ("cpu=.*", "cpu=Z80", "stale: it was made with another CPU"),
        ("features=.*", "features=0", "stale: it was made with another RLX_DISABLE"),
        (r"(?s)\A.*", "", "is damaged"),
        (r"(?s)\A.*", "\0\xff\x7f not a record", "is damaged"),
        (r"(?s)choices.*", "", "is damaged"),
        (r"(?s) f32.*", " f3", "is damaged"),
        ("f32", "f64", "is damaged"),
    ],
)
def test_a_stale_or_damaged_record_is_ignored(record, small_bert, pattern, replacement, complaint):
    record.write_text(re.sub(pattern, replacement, record.read_text()), encoding="latin-1")
    env = NO_VULKAN | {"RLX_TUNING": record}
    assert complaint in devices(env)
    log = embed(small_bert, env)
    assert re.search(f"{complaint}.*; it is ignored", log) and "found it fastest" not in log


@pytest.mark.parametrize("choice", ["vulkan:7 f16 coopmat", "cpu int4 abacus", "tpu f16 x"])
def test_a_choice_that_cannot_be_followed_is_passed_over(record, small_bert, choice):
    def embedding(env):
        pipeline = f"fdsrc ! rlxembed model={small_bert} ! fdsink".split()
        return run("gst-launch-1.0", "-q", *pipeline, input="a\n", env=NO_VULKAN | env).stdout

    record.write_text(re.sub("choices=.*", f"choices={choice}", record.read_text()))
    assert embedding({"RLX_TUNING": record}) == embedding({})


@pytest.mark.parametrize(
    ("path", "complaint"),
    [("file/tuning.ini", "Not a directory"), (".", "not a regular file"), (None, "is empty")],
)
def test_a_record_that_cannot_be_written_is_an_error_before_any_run(
    small_bert, tmp_path, path, complaint
):
    (tmp_path / "file").touch()
    env = NO_VULKAN | {"RLX_TUNING": tmp_path / path if path else ""}
    done = rlx("tune", "--json", small_bert, env=env, check=False)
    assert done.returncode == 1 and not done.stdout
    assert complaint in done.errors and "RLX_TUNING" in done.errors
    assert "chose cpu" in embed(small_bert, env)


def test_a_wrong_model_is_an_error_that_leaves_the_record_alone(record, small_bert, tmp_path):
    before = record.read_text()
    (tmp_path / "config.json").write_text('{"model_type": "resnet"}')
    for name, complaint in [("nothing/here", "rlx fetch"), (tmp_path, '"resnet" is not supported')]:
        done = rlx("tune", small_bert, name, env=NO_VULKAN | {"RLX_TUNING": record}, check=False)
        assert done.returncode == 1 and complaint in done.errors
    assert record.read_text() == before


def test_a_gpu_is_timed_and_is_followed_until_its_driver_changes(small_bert, tmp_path, gpus):
    path = tmp_path / "tuning.ini"
    env = fake("integrated") | {"RLX_TUNING": path, "RLX_DISABLE": "all"}
    results = json_lines(rlx("tune", "--json", *AMPLE, small_bert, env=env).stdout)
    assert all(result["fault"] is None and min(result["ms"].values()) > 0 for result in results)
    assert sum(result["wins"] for result in results) == 1
    best = next(r for r in results if r["device"] == "vulkan:0" and r["wins_on_device"])

    choice = f"choices=vulkan:0 {best['precision']} {best['kernels']}"
    path.write_text(re.sub("choices=.*", choice, path.read_text()))
    assert re.search('chose vulkan:0.*"rlx tune" found', embed(small_bert, env))
    env["FAKE_VENDOR"] = "0x1234"
    assert "chose cpu" in embed(small_bert, env)
    assert "stale: it was made with other GPUs or drivers" in devices(env)


@pytest.mark.usefixtures("gpus")
def test_a_board_times_both_of_its_sets_of_kernels_and_follows_either(small_bert, tmp_path):
    path = tmp_path / "tuning.ini"
    env = fake("board") | {"RLX_TUNING": path}
    results = json_lines(rlx("tune", "--json", *AMPLE, small_bert, env=env).stdout)
    assert all(result["fault"] is None and min(result["ms"].values()) > 0 for result in results)
    assert {r["kernels"] for r in results if r["device"] == "vulkan:0"} == {"direct", "baseline"}
    for kernels in ("direct", "baseline"):
        path.write_text(re.sub("choices=.*", f"choices=vulkan:0 f16 {kernels}", path.read_text()))
        (timed,) = json_lines(rlx("bench", "--json", small_bert, "1x1", env=env).stdout)
        assert timed["kernels"] == kernels


@pytest.mark.slow
@pytest.mark.parametrize("vulkan", [False, True])
def test_every_family_can_be_tuned(tmp_path, vulkan, request):
    """No sound kernel is taken for a wrong one."""
    models = [*ROOT.glob("tools/benchmark/shapes/*"), *ROOT.glob("weights/*/")]
    models += [path.parent for path in ROOT.glob("tests/core/models/fla/*/config.json")]
    env = NO_VULKAN
    if vulkan:
        request.getfixturevalue("gpus")
        env = fake(None) | {"FAKE_VENDOR": "0x1234"}
        # Software Vulkan takes minutes for each full-sized model.
        models = [model for model in models if model.name in ("minilm-l6", "punctuate-en-small")]
    env = env | {"RLX_TUNING": tmp_path / "tuning.ini"}
    results = json_lines(rlx("tune", "--json", *AMPLE, *models, env=env, timeout=4000).stdout)
    assert not [result for result in results if result["fault"] or not result["ms"]]
    assert {result["model"] for result in results if result["wins"]} == set(map(str, models))
    assert any(result["device"] != "cpu" for result in results) == vulkan
