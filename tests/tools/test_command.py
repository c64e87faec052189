import re
import shutil

import pytest

from support import BUILD, ROOT, json_lines, rlx, run
from support.surface import command_flags

MAN_PAGE = (ROOT / "tools/command/rlx.1").read_text().replace("\\-", "-")


@pytest.mark.parametrize("command", ["fetch", "devices", "check", "bench", "tune", "search"])
def test_each_command_has_help(command):
    assert command in rlx("--help").stdout.decode()
    assert "--json" in rlx(command, "--help").stdout.decode()


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "frob",
        "fetch",
        "devices x",
        "bench punctuate-en 1x",
        "bench punctuate-en 0x1",
        "tune --seconds 0",
    ],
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


def test_a_report_that_cannot_be_written_is_a_failure():
    done = run("sh", "-c", '"$0" devices --json > /dev/full', BUILD / "tools/rlx", check=False)
    assert done.returncode == 1 and "cannot write to standard output" in done.errors


def test_help_and_the_man_page_name_every_element():
    listing = run("gst-inspect-1.0", "rlx").stdout.decode()
    elements = re.findall(r"^  (rlx\w+):", listing, re.M)
    assert elements and all(name in rlx("--help").stdout.decode() for name in elements)
    assert all(f".B {name}\n" in MAN_PAGE for name in elements)


def test_the_man_page_has_every_command_with_exactly_its_flags():
    sections = re.findall(r"^\.SS rlx (\w+)\n(.*?)(?=^\.S[SH] )", MAN_PAGE, re.M | re.S)
    documented = {
        name: set(re.findall(r"^\.BI? (--[\w-]+)", text, re.M)) for name, text in sections
    }
    assert documented == {name: set(flags) for name, flags in command_flags().items()}


def test_every_fast_path_that_can_be_disabled_is_documented():
    names = set(re.findall(r'"(\w+)", RLX_FEATURE', (ROOT / "core/plan/features.c").read_text()))
    assert "coopmat" in names
    pages = (rlx("--help").stdout.decode(), MAN_PAGE, (ROOT / "docs/devices.md").read_text())
    for page in pages:
        assert names <= set(re.findall(r"\w+", page))


def test_the_man_page_has_every_variable_that_is_read():
    sources = [*ROOT.glob("core/**/*.c"), *ROOT.glob("gst/*.c"), *ROOT.glob("tools/command/*.c")]
    pattern = r'(?<=g_getenv \(")\w+|(?<=")(?:HF|HUGGINGFACE)_\w+(?=")'
    variables = {name for path in sources for name in re.findall(pattern, path.read_text())}
    assert "RLX_DISABLE" in variables
    assert variables <= set(re.findall(r"\w+", MAN_PAGE.split(".SH ENVIRONMENT")[1]))
