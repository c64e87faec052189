import shutil

import pytest

from support import json_lines, rlx


@pytest.mark.parametrize("command", ["fetch", "devices", "check", "bench"])
def test_each_command_has_help(command):
    assert command in rlx("--help").stdout.decode()
    assert "--json" in rlx(command, "--help").stdout.decode()


@pytest.mark.parametrize(
    "arguments",
    ["", "frob", "fetch", "devices x", "bench punctuate-en 1x", "bench punctuate-en 0x1"],
)
def test_a_wrong_command_line_points_to_help(arguments):
    done = rlx(*arguments.split(), check=False)
    assert done.returncode == 2 and "--help" in done.errors


def test_auto_picks_one_device_and_never_software():
    devices = json_lines(rlx("devices", "--json").stdout)
    (chosen,) = [device for device in devices if device["auto"]]
    assert devices[0]["device"] == "cpu" and chosen["kind"] != "software"


def test_bench_gives_a_line_for_each_shape_from_a_config_alone(small_bert, tmp_path):
    shutil.copy(small_bert / "config.json", tmp_path)
    lines = json_lines(rlx("bench", "--json", "--random-weights", tmp_path, "1x16", "3x5").stdout)
    assert [line["shape"] for line in lines] == ["1x16", "3x5"]
    assert all(0 < line["p50_ms"] <= line["p99_ms"] and line["dispatches"] > 0 for line in lines)
    assert "limit of 96" in rlx("bench", small_bert, "1x97", check=False).errors
