"""The two word lists of a model folder."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from .corpus import Corpus

SPELLINGS, FREQUENCIES = "spellings.txt", "frequencies.tsv"
LEAST_USES, MOST_SPELLINGS, LONGEST_SPELLING = 4, 6000, 32
FREQUENT_WORDS = 2000


def mixed_spellings(spellings: Counter[str]) -> list[str]:
    """The words, such as GitHub, whose usual capitals no case class can express."""
    usual: dict[str, str] = {}
    for word, count in spellings.most_common():
        # A comma would part the term in two, and a colon means that a space was lost.
        if count >= LEAST_USES and len(word) <= LONGEST_SPELLING and not re.search("[,:]", word):
            usual.setdefault(word.lower(), word)
    mixed = [word for low, word in usual.items() if word not in (low.capitalize(), word.upper())]
    return sorted(mixed[:MOST_SPELLINGS])


def write_spellings(spellings: Counter[str], folder: Path) -> None:
    lines = "".join(word + "\n" for word in mixed_spellings(spellings))
    (folder / SPELLINGS).write_text(lines, encoding="utf-8")


def write_frequencies(corpus: Corpus, folder: Path) -> None:
    """Each language's commonest words, with their uses in a million words.

    The element tells from them which language a text is in.
    """
    has_digit = np.array([any(map(str.isdigit, word)) for word in corpus.words])
    lines = []
    for language in corpus.languages:
        uses = np.where(has_digit, 0, corpus.word_shares(language) * 1e6)
        for index in np.argsort(-uses, kind="stable")[:FREQUENT_WORDS]:
            if count := round(uses[index]):
                lines.append(f"{language}\t{corpus.words[index]}\t{count}\n")
    (folder / FREQUENCIES).write_text("".join(lines), encoding="utf-8")
