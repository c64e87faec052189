"""Scores restored text against the true text, as the IWSLT punctuation benchmark does."""

import difflib
import re
from collections import Counter

WORD_AND_GAP = re.compile(r"(\w+(?:[-'.,:]\w+)*)(\W*)")
ABBREVIATION = re.compile(r"(?i)mrs?|ms|dr|st|vs|jr|(?:[^\W\d]\.)+[^\W\d]")
MARKS = {"?": r"\?", ".": "[.!;…]", ",": "[,:—–]|--| - "}


def labelled(text):
    """Each word, with the kind of mark after it."""
    for word, gap in WORD_AND_GAP.findall(text.replace("’", "'")):
        gap = gap.replace(".", "", 1) if ABBREVIATION.fullmatch(word) else gap
        yield word, next((kind for kind, signs in MARKS.items() if re.search(signs, gap)), "")


def bare_words(text):
    return [word.lower() for word, _ in labelled(text)]


def paired_marks(true_text, restored_text):
    """The true and the restored mark of each word that a recogniser got right."""
    true, restored = list(labelled(true_text)), list(labelled(restored_text))
    matcher = difflib.SequenceMatcher(None, bare_words(true_text), bare_words(restored_text), False)
    blocks = matcher.get_matching_blocks()
    return [(true[a + i][1], restored[b + i][1]) for a, b, size in blocks for i in range(size)]


def marks_f1(pairs):
    return 200 * sum(a == b != "" for a, b in pairs) / sum(bool(a) + bool(b) for a, b in pairs)


def f1_scores(true_text, restored_text):
    """The F1 of marks, and that of words with capitals. The words must be the same."""
    assert bare_words(restored_text) == bare_words(true_text)
    counts = Counter()
    for (true, true_mark), (word, mark) in zip(
        labelled(true_text), labelled(restored_text), strict=True
    ):
        counts["marks"] += bool(mark) + bool(true_mark)
        counts["right marks"] += mark == true_mark != ""
        counts["cases"] += (word != word.lower()) + (true != true.lower())
        counts["right cases"] += word == true != true.lower()
    return [200 * counts["right " + kind] / counts[kind] for kind in ("marks", "cases")]
