"""Pins what users build on. surface.txt says how to record an addition."""

import json
import os
import re
import struct
import subprocess

from support import BUILD, ROOT, json_lines, rlx, run
from support.skips import Obstacle, rule_out
from support.surface import (
    HEADERS,
    command_flags,
    declared_functions,
    exported_symbols,
    header,
    one_line,
    soname,
)

PINNED = ROOT / "tests/surface.txt"


def declarations(file):
    for name, prototype in declared_functions([file]).items():
        yield f"{file} function {name}: {prototype}"
    for name, value in re.findall(r"^#define (RLX_\w+) (.*)", header(file), re.M):
        yield f"{file} macro {name}: {one_line(value)}"
    for typedef in re.findall(r"^typedef ([^{;]*);", header(file), re.M):
        yield f"{file} typedef {one_line(typedef)}"
    for name, free in re.findall(r"CLEANUP_FUNC \((\w+), (\w+)\)", header(file)):
        yield f"{file} autoptr {name}: {free}"


def layout_statements(file):
    for kind, body, name in re.findall(
        r"typedef (enum|struct) \{(.*?)\} (\w+);", header(file), re.S
    ):
        if kind == "enum":
            for value in re.findall(r"(\w+)[^,]*,?", body):
                yield f'printf ("{file} enum {name} {value}: %d\\n", {value});'
            continue
        yield f'printf ("{file} struct {name}: %zu bytes\\n", sizeof ({name}));'
        for line in map(one_line, body.split(";")[:-1]):
            first = re.fullmatch(r"([^,]*[ *])(\w+(?:\[\w+\])?(?:, .*)?)", line)
            for member in first[2].split(", "):
                field = re.search(r"\w+", member)[0]
                place = f"{file} struct {name} {field}: {first[1]}{member}"
                yield f'printf ("{place} at %zu\\n", offsetof ({name}, {field}));'


def layout(file, folder):
    """Sizes, offsets and values, as the compiler has them."""
    statements = "\n".join(layout_statements(file))
    source = f"#include <{file}>\n#include <stdio.h>\nint main (void) {{\n{statements}\n}}"
    flags = run("pkg-config", "--cflags", "glib-2.0").stdout.decode().split()
    run("cc", "-xc", "-", "-I", ROOT / "core", *flags, "-o", folder / "layout", input=source)
    return run(folder / "layout").stdout.decode().splitlines()


def command_line():
    for command, flags in command_flags().items():
        yield from (f"rlx {command} flag {flag}{value}" for flag, value in flags.items())
    for command, *arguments in [
        ["devices"],
        ["bench", "--device=cpu", "--threads=1", "--profile", "punctuate-en", "1x1"],
    ]:
        first = json_lines(rlx(command, "--json", *arguments).stdout)[0]
        yield from (f"rlx {command} json {key}" for key in first)
    with subprocess.Popen(
        [BUILD / "tools/rlx", "check", "--json", "--device=cpu"], stdout=subprocess.PIPE
    ) as check:
        first = json.loads(check.stdout.readline())
        check.kill()
    yield from (f"rlx check json {key}" for key in first)


def build_options():
    for name in re.findall(r"option\(\s*'(\w+)'", (ROOT / "meson_options.txt").read_text()):
        yield f"meson option {name}"


def test_the_public_surface_is_as_pinned(small_bert, tmp_path):
    if struct.calcsize("P") != 8:
        rule_out(Obstacle.HARDWARE, "the pinned offsets are for 64 bits")
    elements = run(ROOT / "tests/support/describe-elements.py", small_bert).stdout.decode()
    found = {*elements.splitlines(), f"librlx soname: {soname()}"}
    for file in HEADERS:
        found |= {*declarations(file), *layout(file, tmp_path)}
    found |= {*command_line(), *build_options()}
    preface, _, facts = PINNED.read_text().partition("\n\n")
    pinned = set(facts.splitlines())

    assert not pinned - found, "these are gone or changed:\n" + "\n".join(sorted(pinned - found))
    if os.environ.get("RLX_PIN_ADDITIONS"):
        PINNED.write_text(preface + "\n\n" + "".join(fact + "\n" for fact in sorted(found)))
    else:
        added = "\n".join(sorted(found - pinned))
        assert not added, f"these are new; {PINNED.name} says how to pin them:\n{added}"


def test_the_library_exports_the_headers_names_and_no_others():
    assert exported_symbols(BUILD / "core/librlx.so") == set(declared_functions())


def test_the_plugin_exports_only_its_entry_points():
    entry_points = {"gst_plugin_rlx_get_desc", "gst_plugin_rlx_register"}
    assert exported_symbols(BUILD / "gst/libgstrlx.so") == entry_points
