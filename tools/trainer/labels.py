"""Turns punctuated text into bare words, and the labels that the model should give them."""

import re
import unicodedata
from collections import Counter
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

NO_MARK, COMMA, STOP, QUESTION = range(4)
LOWER, CAPITAL, UPPER = range(3)
UNKNOWN = -1
END_WORD = 0  # the index of the input that says "the utterance ends here"

# One row a word. `closes` is for sure ends of sentences: not a semicolon, "M." or "18. März".
ROW = np.dtype([("word", np.int32), ("mark", np.int8), ("case", np.int8), ("closes", np.bool_)])
Rows = NDArray[np.void]

ABBREVIATION = re.compile(r"mrs?|ms|dr|st|vs|jr|(?:[a-z]\.)+[a-z]")
DOUBTFUL_END = re.compile(r"\d{1,2}|[^\W\d]|sra?|mm|prof|nr")
FRENCH_ELISION = re.compile(r"(?:[cdjlmnst]|qu|jusqu|lorsqu|puisqu|quoiqu)'(?=.)", re.IGNORECASE)
MARK_SIGNS = [
    (QUESTION, re.compile(r"[?\uff1f\u061f]")),
    (STOP, re.compile(r"[.!;\u2026\u3002\uff01\u0964]")),
    (COMMA, re.compile(r"[,:\u2013\u2014\uff0c\u3001\u060c]|--|\s-\s")),
    (UNKNOWN, re.compile(r"\n\s*\n")),  # a heading, or a paragraph that lacks its mark
]
WEAK_STOP = re.compile(r";|\.\.|\u2026")


@cache
def _word_pattern(joiners: str) -> re.Pattern[str]:
    """Matches a word and the gap after it. Python's \\w lacks the vowel signs of many scripts."""
    signs = "".join(chr(c) for c in range(0x300, 0x2000) if unicodedata.category(chr(c))[0] == "M")
    return re.compile(rf"(\w[\w{signs}]*(?:[{joiners}]\w[\w{signs}]*)*)(\W*)")


def lower_case(word: str) -> str:
    """A letter at a time, as the element does it."""
    return "".join(letter.lower()[0] for letter in word)


def cased_part(word: str, language: str) -> str:
    """What a case label describes: "Europe" in French "l'Europe"."""
    elision = FRENCH_ELISION.match(word) if language == "fr" else None
    return word[elision.end() :] if elision else word


def case_of(word: str) -> int:
    if word == word.lower():
        return LOWER
    return UPPER if len(word) > 1 and word.isupper() else CAPITAL


@lru_cache(maxsize=1 << 16)
def _mark_in(gap: str) -> int:
    return next((mark for mark, signs in MARK_SIGNS if signs.search(gap)), NO_MARK)


class Labeller:
    """Labels texts of one language, and numbers their words in the order that it meets them."""

    def __init__(self, language: str) -> None:
        self.language = language
        self.indices = {"": END_WORD}
        self._counts: Counter[str] = Counter()
        self._known: dict[str, tuple[int, int]] = {}

    def _index_and_case(self, word: str) -> tuple[int, int]:
        if word not in self._known:
            index = self.indices.setdefault(lower_case(word), len(self.indices))
            self._known[word] = index, case_of(cased_part(word, self.language))
        return self._known[word]

    def label(self, text: str, joins_slashes: bool = False) -> Rows:
        """Recognisers differ on whether "Q&A" and "and/or" are one word, so both can be had."""
        pattern = _word_pattern("-'.,:&/@" if joins_slashes else "-'.,:")
        pairs = pattern.findall(text.replace("\u2019", "'").replace("_", " "))
        rows = []
        for at, (word, gap) in enumerate(pairs, 1):
            index, case = self._index_and_case(word)
            if gap == " ":
                rows.append((index, NO_MARK, case, False))
                continue
            mark = _mark_in(
                gap.replace(".", "", 1) if ABBREVIATION.fullmatch(word.lower()) else gap
            )
            closes = (
                mark >= STOP
                and not WEAK_STOP.search(gap)
                and not ("." in gap and DOUBTFUL_END.fullmatch(word.lower()))
                and not (at < len(pairs) and pairs[at][0][0].islower())
            )
            rows.append((index, mark, case, closes))
        self._counts.update(word for word, _ in pairs)
        return np.array(rows, dtype=ROW)

    def spellings(self) -> Counter[str]:
        """How often each way to write a word with capitals was met."""
        counts: Counter[str] = Counter()
        for word, count in self._counts.items():
            if self._known[word][1] != LOWER:
                counts[cased_part(word, self.language)] += count
        return counts


def hide_sentence_capitals(rows: Rows, word_count: int) -> None:
    """Relabels a sentence's first word with the case that it would have elsewhere.

    The element capitalises after its own marks, so marks and capitals never disagree.
    """
    opens = np.roll((rows["mark"] >= STOP) | (rows["mark"] == UNKNOWN), 1)
    words, cases = rows["word"], rows["case"]
    seen = np.bincount(words[~opens], minlength=word_count)
    capitals = np.bincount(words[~opens & (cases != LOWER)], minlength=word_count)
    share = (capitals + 0.5) / (seen + 1)
    usual = np.select([share < 0.1, share > 0.9], [LOWER, CAPITAL], UNKNOWN)
    hidden = opens & (cases == CAPITAL)
    cases[hidden] = usual[words[hidden]]
