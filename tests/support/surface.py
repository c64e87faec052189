"""Reads rlx's public names from its header and its binaries."""

import re

from support import BUILD, ROOT, rlx, run

HEADERS = ["rlx.h", "rlx-job.h"]


def header(name):
    """A header without its comments, a macro a line."""
    text = re.sub(r"/\*.*?\*/", "", (ROOT / "core" / name).read_text(), flags=re.S)
    return text.replace("\\\n", "")


def one_line(text):
    return " ".join(text.split())


def declared_functions(names=HEADERS):
    """Each name, with its prototype."""
    found = re.findall(r"^RLX_API ([^;(]*?(\w+) \([^;]*);", "".join(map(header, names)), re.M)
    return {name: one_line(prototype) for prototype, name in found}


def exported_symbols(library):
    lines = run("nm", "--dynamic", "--defined-only", library).stdout.decode().splitlines()
    return {line.split()[-1] for line in lines}


def soname(library=BUILD / "core/librlx.so"):
    return re.search(r"SONAME +(\S+)", run("objdump", "-p", library).stdout.decode())[1]


def command_flags():
    """For each command, each flag with the name of its value."""
    listing = rlx("--help").stdout.decode().split("Commands:\n")[1].split("\n\n")[0]
    return {
        name: dict(re.findall(r"^  (--[\w-]+)(=\w+)?", rlx(name, "--help").stdout.decode(), re.M))
        for name in re.findall(r"^  (\w+)", listing, re.M)
    }
