"""Word errors of rlxtranscribe on recordings that have their transcript in a .txt beside them.

Case, marks, hesitations and a few spellings do not count, and numerals are read out in English on
both sides."""

import re

from num2words import num2words

from support import data, launch
from support.audio import timed_words, word_errors

SPELLINGS = {"ok": "okay", "alright": "all right", "cause": "because", "kinda": "kind of"}
SPELLINGS |= {"gonna": "going to", "wanna": "want to"}


def read_out(digits):
    number = int(digits[0])
    words = num2words(number, to="year" if 1900 < number < 2100 else "cardinal")
    return " " + words.replace(" and ", " ") + " "


def scored_words(text):
    text = text.lower().replace("’", "'").replace("%", " percent")
    text = re.sub(r"(?<=\d)\.(?=\d)", " point ", re.sub(r"(?<=\d),(?=\d\d\d)", "", text))
    words = re.findall(r"[^\W_]+(?:'\w+)*", re.sub(r"\d+", read_out, text))
    words = [word for word in words if not re.fullmatch("u+[hm]+|[hm]*m|a+h|e[hr]m?|huh", word)]
    return " ".join(SPELLINGS.get(word, word) for word in words).split()


def hear_files(paths, settings, folder):
    """The timed words of each. They go through one process, which loads the model once."""
    launch(
        " ".join(
            f"filesrc location={path} ! decodebin ! audioconvert ! audioresample"
            f" ! rlxtranscribe {settings} ! srtenc ! filesink location={folder}/{index}.srt"
            for index, path in enumerate(paths)
        ),
        timeout=3600,
    )
    return [timed_words((folder / f"{index}.srt").read_text()) for index in range(len(paths))]


def error_rate(kind, settings, folder):
    """In percent, over a folder of speech/."""
    paths = sorted(data(f"speech/{kind}").glob("*.opus"))
    wrong = total = 0
    for path, heard in zip(paths, hear_files(paths, settings, folder), strict=True):
        said = scored_words(path.with_suffix(".txt").read_text())
        words = scored_words(" ".join(word for word, _, _ in heard))
        wrong += word_errors(said, [(word, 0, 0) for word in words])
        total += len(said)
    print(f"{kind}, {settings}: {100 * wrong / total:.1f}% of {total} words")
    return 100 * wrong / total
