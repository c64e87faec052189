"""Reads punctuated text into bare words and their labels."""

import lzma
import random
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from multiprocessing import Pool
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .spoken_numbers import spell_numbers

# One row a word: its index in the corpus's word list, the mark after it, and its case.
Rows = NDArray[np.int32]
WORD, MARK, CASE = range(3)
NO_MARK, COMMA, STOP, QUESTION = range(4)
LOWER, CAPITAL, UPPER = range(3)
UNKNOWN = -1
END_WORD = 0  # "the utterance ends here"

# Recognisers differ on whether "Q&A" and "and/or" are one word, so the model sees both.
WORD_PATTERNS = [re.compile(rf"(\w+(?:[{joiners}]\w+)*)(\W*)") for joiners in ("-'.,:", "-'.,:&/@")]
ABBREVIATION = re.compile(r"mrs?|ms|dr|st|vs|jr|(?:[a-z]\.)+[a-z]")
MARK_PATTERNS = [
    (QUESTION, re.compile(r"\?")),
    (STOP, re.compile(r"[.!;\u2026]")),
    (COMMA, re.compile(r"[,:\u2013\u2014]|--| - ")),
]
# Verbatim speech is scarce, and closest to what a recogniser gives.
REPEATS = {"earnings": 2, "qmsum": 2, "rev16": 3, "sotu": 3}
SPELLED_OUT_SHARE = 0.35
PASSAGE_WORDS = 2000


@dataclass
class Corpus:
    words: list[str]
    passages: list[Rows]
    spellings: Counter[str]  # how words that are not lower case are written


def labelled_words(text: str, pattern: re.Pattern[str]) -> Iterator[tuple[str, int, int]]:
    """Yields each word as written, the mark after it, and its case."""
    for word, gap in pattern.findall(text.replace("\u2019", "'")):
        lower, mark = word.lower(), NO_MARK
        if gap != " ":
            marks = gap.replace(".", "", 1) if ABBREVIATION.fullmatch(lower) else gap
            mark = next((kind for kind, sign in MARK_PATTERNS if sign.search(marks)), NO_MARK)
        case = LOWER if word == lower else UPPER if len(word) > 1 and word.isupper() else CAPITAL
        yield word, mark, case


def _read_shard(path: Path) -> Corpus:
    chance = random.Random(path.name)
    indices: dict[str, int] = {}
    shard = Corpus([], [], Counter())
    with lzma.open(path, "rt", encoding="utf-8") as file:
        documents = file.readlines()
    for document in documents * REPEATS.get(path.name.split("-")[0], 1):
        spelled_out = chance.random() < SPELLED_OUT_SHARE
        text = spell_numbers(document, chance) if spelled_out else document
        rows = []
        for word, mark, case in labelled_words(text, chance.choice(WORD_PATTERNS)):
            rows.append((indices.setdefault(word.lower(), len(indices)), mark, case))
            if case != LOWER:
                shard.spellings[word] += 1
        if rows:
            shard.passages.append(np.array(rows, dtype=np.int32))
    shard.words = list(indices)
    return shard


def _hide_sentence_capitals(rows: Rows, word_count: int) -> None:
    """Relabels a sentence's first word with the case that it would have elsewhere.

    The element capitalises after its own marks, so marks and capitals never disagree.
    """
    opens = np.roll(rows[:, MARK] >= STOP, 1)
    inner = rows[~opens]
    seen = np.bincount(inner[:, WORD], minlength=word_count)
    capitals = np.bincount(inner[inner[:, CASE] != LOWER, WORD], minlength=word_count)
    share = (capitals + 0.5) / (seen + 1)
    usual = np.select([share < 0.1, share > 0.9], [LOWER, CAPITAL], UNKNOWN)
    hidden = opens & (rows[:, CASE] == CAPITAL)
    rows[hidden, CASE] = usual[rows[hidden, WORD]]


def read_corpus(folder: Path) -> Corpus:
    """Reads every *.txt.xz of a folder, one document a line."""
    paths = sorted(folder.glob("*.txt.xz"))
    if not paths:
        raise SystemExit(f"no *.txt.xz files in {folder}")
    indices = {"": END_WORD}
    documents = []
    spellings: Counter[str] = Counter()
    with Pool() as pool:
        for shard in pool.imap(_read_shard, paths):
            renumber = np.array([indices.setdefault(word, len(indices)) for word in shard.words])
            for document in shard.passages:
                document[:, WORD] = renumber[document[:, WORD]]
            documents += shard.passages
            spellings += shard.spellings
    rows = np.concatenate(documents)
    _hide_sentence_capitals(rows, len(indices))
    sentence_starts = np.flatnonzero(rows[:-1, MARK] >= STOP) + 1
    cuts = sentence_starts[np.flatnonzero(np.diff(sentence_starts // PASSAGE_WORDS)) + 1]
    return Corpus(list(indices), np.split(rows, cuts), spellings)


def mixed_spellings(spellings: Counter[str]) -> list[str]:
    """The words, such as GitHub, whose usual capitals no case class can express."""
    usual: dict[str, str] = {}
    for word, count in spellings.most_common():
        if count >= 4:
            usual.setdefault(word.lower(), word)
    return sorted(
        word
        for lower, word in usual.items()
        if word not in (lower.capitalize(), lower.upper()) and len(word) <= 24
    )
