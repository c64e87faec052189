"""Spells numbers out, as many recognisers write them."""

import random
import re

from num2words import num2words

NUMBER = re.compile(
    r"(?<![\w.,:])(?P<dollars>\$)?(?P<letters>Q|FY)?(?P<whole>\d{1,3}(?:,\d{3}){1,3}|\d{1,9})"
    r"(?:\.(?P<fraction>\d{1,4}))?(?P<ordinal>st|nd|rd|th)?(?![.,:]?\w)"
    r"(?P<percent>%)?(?P<scale> (?:thousand|million|billion|trillion)\b)?"
)


def _spell(number: re.Match[str], chance: random.Random) -> str:
    whole = int(number["whole"].replace(",", ""))
    is_year = number[0] == str(whole) and 1500 <= whole < 2100
    form = "ordinal" if number["ordinal"] else "year" if is_year else "cardinal"
    words: str = num2words(whole, to=form).replace(",", "")
    if chance.random() < 0.8:
        words = words.replace("-", " ")
    if chance.random() < 0.6:
        words = words.replace(" and ", " ")
    if number["fraction"]:
        words += " point " + " ".join(num2words(int(digit)) for digit in number["fraction"])
    if number["letters"]:
        words = f"{number['letters']} {words}"
    words += number["scale"] or ""
    return words + " dollars" * bool(number["dollars"]) + " percent" * bool(number["percent"])


def spell_numbers(text: str, chance: random.Random) -> str:
    """Turns "$5.2 million in Q3" into "five point two million dollars in Q three"."""
    return NUMBER.sub(lambda number: _spell(number, chance), text)
