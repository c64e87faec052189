"""Spoken numbers as numerals. Run with -s for the figures in docs/numbers.md."""

import bisect
import itertools
import random
import re
from collections import Counter

import pytest
from num2words import num2words

from support import data, launch, punctuate, write_word_cues
from support.cues import read_cues

ALONE = "restore=never numbers=true"

# "Said > written", or a line that must not change. "_" is a no-break space, and "~" a narrow one.
CASES = {
    "en cardinals": """
        ten people and a hundred and one dogs > 10 people and 101 dogs
        twelve hundred or one thousand two hundred and thirty-four > 1,200 or 1,234
        twenty five million or two million five hundred thousand > 25 million or 2,500,000
        between two hundred and three hundred > between 200 and 300
        fifty million two years ago > 50 million two years ago
        one fifty five in all > 155 in all
        nine or ten on page five > 9 or 10 on page 5
        a twenty-five-year-old in his mid-twenties > a 25-year-old in his mid-20s
        minus five degrees > minus 5 degrees
    """,
    "en words": """
        no one knows which one of them has two kids
        first of all wait a second for a quarter of them
        one by one on a one-time three-year deal
        a million reasons and half a million dollars
        a few hundred thousand dollars and a couple of hundred more
        hundreds of them said it a thousand times
        one two three go and ten nine eight
        at one point two people left and at that point five stayed
        you may first want one third party
        the first three quarters of the year
        which one am i
        it costs twelve fifty dollars
    """,
    "en decimals and fractions": """
        three point one four and two point oh > 3.14 and 2.0
        zero point oh five or one point twenty five > 0.05 or 1.25
        up point five percent in version one point two point three > up 0.5% in version 1.2.3
        two thirds of them and three quarters of the votes > 2/3 of them and 3/4 of the votes
        two and a half years and two and a half million > 2 1/2 years and 2.5 million
    """,
    "en money": """
        up twelve percent to nine hundred and fifty dollars > up 12% to $950
        seven point five million dollars or a billion euros > $7.5 million or €1 billion
        five dollars and five cents or a dollar fifty > $5.05 or $1.50
        five dollars twenty years ago > $5 20 years ago
        two twenty dollar bills and a hundred dollar bill > two $20 bills and a $100 bill
        five to ten million dollars or five to ten per cent > $5 to $10 million or 5 to 10%
        it costs twenty pounds > it costs £20
        it weighs twenty pounds > it weighs 20 pounds
    """,
    "en ordinals and dates": """
        the twenty first floor and the hundred and twelfth > the 21st floor and the 112th
        a thirty second ad on his thirty second birthday > a 30 second ad on his 32nd birthday
        in nineteen oh five and twenty twenty one > in 1905 and 2021
        two thousand people in two thousand > 2,000 people in 2000
        two thousand twenty two thousand twenty one > 2020 2021
        twenty thirty minutes > 20 30 minutes
        the nineteen eighties and twenty twenty's results > the 1980s and 2020's results
        june thirty two thousand nineteen > june 30, 2019
        june twenty twenty > june 2020
        on may third nineteen ninety nine > on may 3rd, 1999
        the fourth of july > the 4th of july
    """,
    "en times and codes": """
        at three thirty or six oh five p m > at 3:30 or 6:05 PM
        at ten a.m. or seven o'clock > at 10 a.m. or 7 o'clock
        half past six or at quarter to one > 6:30 or at 12:45
        call five five five oh one nine nine > call 555-0199
        one eight hundred five five five twelve thirty four > 1-800-555-1234
        room one oh one and double oh seven > room 101 and 007
        q three twenty twenty and f y twenty two > Q3 2020 and FY22
        five g for b two b and a four oh one k > 5G for B2B and a 401K
    """,
    "en marks and case": """
        Twenty-five saw the Ten Commandments. > 25 saw the Ten Commandments.
        "Forty," he said (sixty percent). > "40," he said (60%).
        I had twenty. Five left, of twenty, twenty. > I had 20. Five left, of 20, 20.
        IT WAS TWENTY FIVE MILLION DOLLARS > IT WAS $25 MILLION
        [twenty dogs bark]
    """,
    "de": """
        dreiundzwanzig oder drei und zwanzig > 23 oder 23
        zwischen drei und zwanzig > zwischen 3 und 20
        zwölftausendfünfhundert leute > 12.500 leute
        neunzehnhundertvierundachtzig bis zwanzig vierundzwanzig > 1984 bis 2024
        drei komma fünf prozent oder ein prozent > 3,5_% oder 1_%
        drei euro fünfzig > 3,50_€
        zwei komma fünf Millionen Euro > 2,5 Millionen Euro
        FÜNFUNDDREISSIG > 35
        ein mann und eine frau geben acht auf eine million
        ein paar hundert sagen tausend dank und hunderte nicht
        Heute spielt die Elf.
    """,
    "es": """
        once o treinta y una personas > 11 o 31 personas
        veinticinco mil en mil novecientos ochenta y cuatro > 25.000 en 1984
        un tres coma cinco por ciento o el cien por cien > un 3,5_% o el 100_%
        tres punto catorce > 3.14
        entre un veinte y un treinta por ciento > entre un 20 y un 30_%
        veintitrés euros con cincuenta > 23,50_€
        dos mil quinientos millones de euros > 2500 millones de euros
        el cinco de mayo > el 5 de mayo
        un hombre y una mujer y uno de ellos dan un millón de gracias
        mil gracias a cientos de socios de la once
        son 12 mil o el 12 por ciento
    """,
    "fr": """
        soixante et onze ou quatre vingt dix neuf > 71 ou 99
        septante-cinq ou huitante ou nonante et un > 75 ou 80 ou 91
        vingt-cinq mille euros en deux mille vingt-quatre > 25~000_€ en 2024
        en dix-neuf cent quatre-vingt-quatre > en 1984
        une hausse d'un virgule cinq pour cent > une hausse de 1,5_%
        trois euros cinquante ou neuf euros > 3,50_€ ou 9_€
        deux virgule zéro cinq milliards d'euros > 2,05 milliards d'euros
        un vélo neuf à dix euros > un vélo neuf à 10_€
        un homme et une femme au vingt et unième siècle
        mille mercis pour quelques pour cent
    """,
    "it": "twenty five",
}


def convert(lines, language):
    settings = f"{ALONE} language-code={language} boundary=line"
    return punctuate("\n".join(lines), settings).split("\n")


@pytest.mark.parametrize("kind", CASES)
def test_numbers_are_written_as_captioners_write_them(kind):
    cases = [line.strip().split(" > ") for line in CASES[kind].strip().splitlines()]
    written = [case[-1].replace("_", "\u00a0").replace("~", "\u202f") for case in cases]
    assert convert([case[0] for case in cases], kind[:2]) == written


SCALES = {
    "en": {"million": 6, "billion": 9, "trillion": 12},
    "de": {"Million": 6, "Milliarde": 9, "Billion": 12},
    "es": {"mill": 6, "bill": 12},
    "fr": {"million": 6, "milliard": 9, "billion": 12},
}


def value_of(written, language):
    digits, scale = re.fullmatch(r"([\d.,\u202f]+) ?(\w*)", written).groups()
    powers = [power for word, power in SCALES[language].items() if scale.startswith(word)]
    return int(re.sub(r"\D", "", digits)) * 10 ** (powers[0] if scale else 0)


def spell(value, language, **options):
    return num2words(value, lang=language, **options).replace(",", "").lower()


@pytest.mark.parametrize("language", SCALES)
def test_cardinals_agree_with_num2words(language):
    chance = random.Random(1)
    values = list(range(10, 1200))
    for _ in range(1500):
        digits = "".join(chance.choices("0000123456789", k=chance.randint(3, 14)))
        values.append(int(str(chance.randint(1, 9)) + digits))
    # "Un million" stays words.
    values = [value for value in values if value not in (10**6, 10**9, 10**12)]
    said = [spell(value, language) for value in values]
    for lines in (said, [line.replace("-", " ") for line in said]):
        found = convert(lines, language)
        assert [value_of(line, language) for line in found] == values


@pytest.mark.parametrize("language", SCALES)
def test_years_and_decimals_agree_with_num2words(language):
    years = range(1801, 2100)
    opening = {"en": "in", "de": "seit", "es": "en", "fr": "en"}[language]
    said = [f"{opening} {spell(year, language, to='year')}" for year in years]
    assert convert(said, language) == [f"{opening} {year}" for year in years]

    chance = random.Random(2)
    values = [f"{chance.randrange(1000)}.{chance.randrange(1, 100):02}" for _ in range(300)]
    values = [value.rstrip("0") for value in values]
    point = "." if language in ("en", "es") else ","  # num2words says "punto"
    said = [spell(float(value), language) for value in values]
    assert convert(said, language) == [value.replace(".", point) for value in values]


def test_english_ordinals_agree_with_num2words():
    values = range(10, 1000)
    said = ["the " + spell(value, "en", to="ordinal") for value in values]
    assert convert(said, "en") == ["the " + num2words(n, to="ordinal_num") for n in values]


def test_a_number_may_be_wrapped_but_the_items_of_a_list_stay_apart():
    assert punctuate("pay nine hundred\nand fifty dollars now", ALONE) == "pay $950\nnow"
    assert punctuate("nine hundred\nfifty\nfive\n", ALONE) == "900\n50\nfive\n"


def test_the_models_marks_and_capitals_go_around_numerals():
    said = "the rent went up twelve percent to nine hundred and fifty dollars"
    assert punctuate(said, "numbers=true device=cpu") == "The rent went up 12% to $950."


def numerals(line):
    """Without separators, and without bare numbers below ten, which people write either way."""
    line = re.sub(r"(?<=\d),(?=\d{3})|(?<=\d) (?=%)", "", line.lower())
    found = re.findall(r"\$?\d+(?:[.:]\d+)?(?:%|st|nd|rd|th)?", line)
    return Counter(one for one in found if not re.fullmatch(r"\d(st|nd|rd|th)?", one))


def f1(lines, true_lines):
    pairs = [(numerals(a), numerals(b)) for a, b in zip(lines, true_lines, strict=True)]
    right = sum((found & true).total() for found, true in pairs)
    return 200 * right / sum(found.total() + true.total() for found, true in pairs)


def read_calls():
    paths = sorted(data("numbers").glob("*.tsv"))
    rows = [line.split("\t") for path in paths for line in path.read_text().splitlines()]
    return zip(*rows, strict=True)


def at_speaking_pace(lines):
    """Gives the words the lengths and pauses of a real call's, wherever those happen to fall."""
    rows = data("punctuation/earnings21-4386541.asr.tsv").read_text().splitlines()
    times = [[float(time) for time in row.split("\t")[:2]] for row in rows]
    paces = itertools.cycle((b - a, c - a) for (a, b), (c, _) in itertools.pairwise(times))
    words, starts, now = [], [], 0
    for line in lines:
        starts.append(now)
        for word, (length, step) in zip(line.split(), paces, strict=False):
            words.append((now, now + length, word))
            now = round(now + step, 3)
    return words, starts


@pytest.mark.parametrize(
    "settings", [ALONE, pytest.param("numbers=true device=cpu", marks=pytest.mark.slow)]
)
def test_earnings_calls_score_well_with_and_without_times(settings, tmp_path):
    said, written = read_calls()
    untimed = f1(punctuate("\n".join(said), settings).split("\n"), written)

    words, starts = at_speaking_pace(said)
    write_word_cues(tmp_path / "words.srt", words)
    source = f"filesrc location={tmp_path}/words.srt ! subparse"
    lines = [""] * len(said)
    for start, _, text in read_cues(
        launch(f"{source} ! rlxrwkv {settings} ! srtenc ! fdsink sync=false")
    ):
        lines[bisect.bisect(starts, start + 0.005) - 1] += " " + text
    timed = f1(lines, written)
    print(f"{settings}: F1 {untimed:.1f} untimed, {timed:.1f} timed")
    assert untimed >= 95
    assert timed >= untimed - 1
