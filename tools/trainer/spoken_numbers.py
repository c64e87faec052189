"""Spells numbers out, as many recognisers write them."""

import random
import re
from functools import lru_cache

from num2words import CONVERTER_CLASSES, num2words

ENGLISH_NUMBER = re.compile(
    r"(?<![\w.,:])(?P<dollars>\$)?(?P<letters>Q|FY)?(?P<whole>\d{1,3}(?:,\d{3}){1,3}|\d{1,9})"
    r"(?:\.(?P<fraction>\d{1,4}))?(?P<ordinal>st|nd|rd|th)?(?![.,:]?\w)"
    r"(?P<percent>%)?(?P<scale> (?:thousand|million|billion|trillion)\b)?"
)
# Most other languages write 12.500,75 or 12 500,75.
OTHER_NUMBER = re.compile(
    r"(?<![\w.,:/-])(?P<whole>\d{1,3}(?:[. \u00a0\u202f]\d{3}){1,3}|\d{1,9})"
    r"(?:,(?P<fraction>\d{1,2}))?(?![.,:/-]?\w)(?P<percent>\s?%)?"
)
GERMAN_ORDINAL = re.compile(r"\b((?i:[ai]m|vom|zu[mr]|de[mnrs])) (\d{1,2})\.(?= \w)")
POINT_AND_PERCENT = {
    "de": ("Komma", "Prozent"),
    "es": ("coma", "por ciento"),
    "fr": ("virgule", "pour cent"),
}


@lru_cache(maxsize=1 << 16)
def _say(number: int, language: str, form: str = "cardinal") -> str:
    words: str = num2words(number, lang=language, to=form)
    return words.replace(",", "")


def _spell_english(number: re.Match[str], chance: random.Random) -> str:
    whole = int(number["whole"].replace(",", ""))
    is_year = number[0] == str(whole) and 1500 <= whole < 2100
    words = _say(whole, "en", "ordinal" if number["ordinal"] else "year" if is_year else "cardinal")
    if chance.random() < 0.8:
        words = words.replace("-", " ")
    if chance.random() < 0.6:
        words = words.replace(" and ", " ")
    if number["fraction"]:
        words += " point " + " ".join(_say(int(digit), "en") for digit in number["fraction"])
    if number["letters"]:
        words = f"{number['letters']} {words}"
    words += number["scale"] or ""
    return words + " dollars" * bool(number["dollars"]) + " percent" * bool(number["percent"])


def _spell_other(number: re.Match[str], language: str, chance: random.Random) -> str:
    if (number["fraction"] or number["percent"]) and language not in POINT_AND_PERCENT:
        return number[0]
    whole = int(re.sub(r"\D", "", number["whole"]))
    is_german_year = language == "de" and number[0] == str(whole) and 1500 <= whole < 2000
    try:
        words = _say(whole, language, "year" if is_german_year else "cardinal")
    except (OverflowError, NotImplementedError):
        return number[0]
    if chance.random() < 0.5:
        words = words.replace("-", " ")
    if number["fraction"]:
        words += f" {POINT_AND_PERCENT[language][0]} {_say(int(number['fraction']), language)}"
    if number["percent"]:
        words += f" {POINT_AND_PERCENT[language][1]}"
    return words


def spell_numbers(text: str, language: str, chance: random.Random) -> str:
    """Turns "$5.2 million in Q3" into "five point two million dollars in Q three".

    A language that num2words does not know keeps its digits.
    """
    if language == "en":
        return ENGLISH_NUMBER.sub(lambda number: _spell_english(number, chance), text)
    if language not in CONVERTER_CLASSES:
        return text
    if language == "de":
        text = GERMAN_ORDINAL.sub(lambda m: f"{m[1]} {_say(int(m[2]), 'de', 'ordinal')}n", text)
    return OTHER_NUMBER.sub(lambda number: _spell_other(number, language, chance), text)
