"""The manual's links lead somewhere, and its first examples print what it says."""

import re

import pytest

from support import ROOT, run

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_has_its_file_and_heading(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert not broken


@pytest.mark.parametrize("name", ["captions", "numbers", "punctuation"])
def test_a_pages_first_command_prints_what_follows_it(name):
    page = (ROOT / f"docs/{name}.md").read_text()
    command, output = re.search(r"```sh\n(.*?)```\n\n```\n(.*?)```", page, re.S).groups()
    assert run("bash", "-ec", command).stdout.decode() == output
