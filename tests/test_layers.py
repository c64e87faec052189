"""The folders of core/ are layers, and each may use only those before it."""

import graphlib
import json
import re
from pathlib import Path

import pytest

from support import BUILD, ROOT, run

CORE = (ROOT / "core").resolve()
# Folders that share a layer do not use each other.
LAYERS = "base files tokenizer text audio plan cpu|vulkan models runtime check|jobs".split()
RANKS = {name: rank for rank, layer in enumerate(LAYERS) for name in layer.split("|")}


def sources(folder):
    found = sorted(path.resolve() for path in (ROOT / folder).rglob("*.[ch]"))
    assert found
    return found


def included_by(path):
    """The files of core/ that a file includes, relative to that folder."""
    for name in re.findall(r'^\s*#\s*include\s*["<](.*?)[">]', path.read_text(), re.MULTILINE):
        places = (folder / name for folder in (path.parent, CORE, ROOT))
        header = next((place.resolve() for place in places if place.exists()), None)
        if header and header.is_relative_to(CORE):
            yield header.relative_to(CORE)


def symbols(path, option):
    return {line.split()[-1] for line in run("nm", option, path).stdout.decode().splitlines()}


def links():
    """Each symbol that one source of core/ takes from another, as (user, owner, symbol)."""
    objects = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = (BUILD / entry["file"]).resolve()
        if source.is_relative_to(CORE) and entry["output"].startswith("core/"):
            objects[BUILD / entry["output"]] = source.relative_to(CORE)
    needs = {path: symbols(path, "--undefined-only") for path in objects}
    owners = {
        symbol: source
        for path, source in objects.items()
        for symbol in symbols(path, "--extern-only") - needs[path]
    }
    return [
        (source, owners[symbol], symbol)
        for path, source in objects.items()
        for symbol in sorted(needs[path] & owners.keys())
    ]


@pytest.fixture(scope="module")
def uses():
    """(user, used, how) for each include and each link within core/."""
    includes = [
        (path.relative_to(CORE), header, "#include")
        for path in sources("core")
        for header in included_by(path)
    ]
    linked = links()
    assert includes and linked
    return includes + linked


def test_every_folder_has_a_layer():
    assert {path.name for path in CORE.iterdir() if path.is_dir()} == RANKS.keys()


def test_no_folder_uses_a_later_one_or_one_in_its_own_layer(uses):
    wrong = [
        f"{user} uses {used} ({how})"
        for user, used, how in uses
        if user.parts[0] in RANKS
        and used.parts[0] in RANKS
        and user.parts[0] != used.parts[0]
        and RANKS[used.parts[0]] >= RANKS[user.parts[0]]
    ]
    assert not wrong


def test_the_jobs_folders_have_no_cycle(uses):
    needs = {path.name: set() for path in (CORE / "jobs").iterdir() if path.is_dir()}
    for user, used, _ in uses:
        first, second = (
            path.parts[1] if path.parts[0] == "jobs" else None for path in (user, used)
        )
        if first != second and {first, second} <= needs.keys():
            needs[first].add(second)
    assert set(graphlib.TopologicalSorter(needs).static_order()) == needs.keys()


def test_base_does_not_include_the_public_header():
    assert not [path for path in sources("core/base") if Path("rlx.h") in included_by(path)]


def test_no_vulkan_type_leaves_its_folder(uses):
    """Others may include only gpu.h, which is held to the same rule as they are."""
    face = Path("vulkan/gpu.h")
    outside = [path for path in sources("core") if not path.is_relative_to(CORE / "vulkan")]
    outside += [CORE / face, *sources("gst"), *sources("tools/command")]
    vulkan = re.compile(r"\b(Vk[A-Z]|vk[A-Z]|VK_)|<vulkan/")
    assert not [path for path in outside if vulkan.search(path.read_text())]
    assert {
        used
        for user, used, how in uses
        if how == "#include" and used.parts[0] == "vulkan"
        if user.parts[0] != "vulkan" or user == face
    } == {face}


def test_the_elements_include_only_the_public_headers():
    """config.h is the build's, and so is not among these."""
    headers = {header for path in sources("gst") for header in included_by(path)}
    assert headers == {Path("rlx.h"), Path("rlx-job.h")}


def test_the_reference_shares_no_code_with_what_it_checks(uses):
    reference = Path("check/reference")
    allowed = {"#include": Path("plan/runner.h")}
    shared = [
        f"{user} uses {used} ({how})"
        for user, used, how in uses
        if user.is_relative_to(reference) and not used.is_relative_to(reference)
        if allowed.get(how) != used
    ]
    assert not shared
