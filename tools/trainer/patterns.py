"""Makes everyday sentences from a file of patterns.

Each line is a sentence, a comment that starts with "#", or a list:

    drink = tea|coffee|{orange|apple} juice
    {Would|Do} you like some {drink}?

Braces hold either a list's name or choices parted by "|", and they nest.
"""

import math
import random
import re
from functools import cache
from pathlib import Path

from . import TrainerError
from .text_files import read_text

LIST = re.compile(r"(\w+) = (.*)")
NAME = re.compile(r"\w+")
MOST_DEPTH = 50
MOST_VARIANTS = 100_000


@cache
def _parse(text: str) -> list[list[str]]:
    """The choices of a text. Each alternates between plain text and the insides of braces."""
    choices, depth = [[""]], 0
    for letter in text:
        depth -= letter == "}"
        if depth < 0:
            break
        if depth == 0 and letter == "|":
            choices.append([""])
        elif depth == 0 and letter in "{}":
            choices[-1].append("")
        else:
            choices[-1][-1] += letter
        depth += letter == "{"
    if depth:
        raise TrainerError(f'the braces in "{text}" do not pair up')
    return choices


class Patterns:
    def __init__(self, path: Path, language: str) -> None:
        self.path = path
        self.lists: dict[str, str] = {}
        self.sentences: list[str] = []
        for line in map(str.strip, read_text(path, language).split("\n")):
            if named := LIST.fullmatch(line):
                self.lists[named[1]] = named[2]
            elif line and not line.startswith("#"):
                self.sentences.append(line)
        if not self.sentences:
            raise TrainerError(f"{path} has no sentences")

    def _variants(self, text: str, depth: int = 0) -> float:
        """How many ways there are to expand a text. This also checks it."""
        if depth > MOST_DEPTH:
            raise TrainerError(f'"{text}" holds itself')
        if depth and NAME.fullmatch(text) and text not in self.lists:
            raise TrainerError(f'no list is named "{text}"')
        return sum(
            math.prod(self._variants(inside, depth + 1) for inside in parts[1::2])
            for parts in _parse(self.lists.get(text, text))
        )

    def _expand(self, text: str, chance: random.Random) -> str:
        parts = list(chance.choice(_parse(self.lists.get(text, text))))
        parts[1::2] = [self._expand(inside, chance) for inside in parts[1::2]]
        return "".join(parts)

    def _sentence(self, pattern: str, chance: random.Random) -> str:
        text = " ".join(self._expand(pattern, chance).split())
        text = re.sub(r" (?=[,.?!])|(?<=¿) ", "", text)  # left by empty choices
        return re.sub(r"\w", lambda first: first[0].upper(), text, count=1)

    def draw(self, count: int, chance: random.Random) -> list[str]:
        """A pattern with more variants has more to teach, so it is drawn more often."""
        try:
            weights = [min(self._variants(s), MOST_VARIANTS) ** 0.25 for s in self.sentences]
        except TrainerError as error:
            raise TrainerError(f"{self.path}: {error}") from None
        patterns = chance.choices(self.sentences, weights, k=count)
        return [self._sentence(pattern, chance) for pattern in patterns]
