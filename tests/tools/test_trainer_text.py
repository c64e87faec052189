"""How the trainer reads and labels text."""

import random

import pytest

from support import ROOT
from tools.trainer import TrainerError
from tools.trainer.labels import Labeller, hide_sentence_capitals
from tools.trainer.patterns import Patterns
from tools.trainer.spoken_numbers import spell_numbers
from tools.trainer.text_files import documents, read_text


def labels(text, language="en"):
    """The bare words, and a letter for each one's mark and case. "x" is unknown."""
    labeller = Labeller(language)
    rows = labeller.label(text)
    words = [list(labeller.indices)[index] for index in rows["word"]]
    marks = "".join("-,.?x"[mark] for mark in rows["mark"])
    return " ".join(words), marks, "".join("lCUx"[case] for case in rows["case"])


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "Mr. Li: it’s 3.5 GB!", ("mr li it's 3.5 gb", "-,--.", "CCllU")),
        ("en", "Title\n\nIt is\nwrapped.", ("title it is wrapped", "x--.", "CCll")),
        ("es", "Y tú, ¿qué ves?", ("y tú qué ves", "-,-?", "Clll")),
        ("fr", "L'homme, l'Europe, l'UE\u202f?", ("l'homme l'europe l'ue", ",,?", "lCU")),
        ("en", "D'Arcy's", ("d'arcy's", "-", "C")),
        ("hi", "यह किताब है।", ("यह किताब है", "--.", "lll")),
    ],
)
def test_words_get_their_marks_and_cases(language, text, expected):
    assert labels(text, language) == expected


def test_only_sure_ends_of_sentences_close_them():
    rows = Labeller("de").label("Am 18. März; Ja... So ist es. Gut?")
    assert rows["closes"].nonzero()[0].tolist() == [6, 7]


def test_a_first_word_gets_the_case_that_it_has_elsewhere():
    labeller = Labeller("de")
    rows = labeller.label("Das geht. Geld geht. Nun " + "das Geld " * 9 + ".")
    hide_sentence_capitals(rows, len(labeller.indices))
    assert rows["case"][[0, 2, 4]].tolist() == [0, 1, -1]


@pytest.mark.parametrize(
    ("language", "text", "spoken"),
    [
        ("en", "$5.2 million in Q3.", "five point two million dollars in Q three."),
        ("de", "am 3. Mai 2,5 %.", "am dritten Mai zwei Komma fünf Prozent."),
        ("es", "2.000 casos, el 7%", "dos mil casos, el siete por ciento"),
        ("fr", "12 000 euros, COVID-19", "douze mille euros, COVID-19"),
        ("xx", "12", "12"),
    ],
)
def test_numbers_are_spelled_out(language, text, spoken):
    assert spell_numbers(text, language, random.Random(0)) == spoken


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_is_read_as_people_save_it(tmp_path, encoding):
    (tmp_path / "a.txt").write_bytes("¿Qué?\r\nSí.".encode(encoding))
    assert read_text(tmp_path / "a.txt", "es") == "¿Qué?\nSí."


def test_wrapped_text_is_parted_only_between_sentences():
    parts = list(documents("A sentence that runs\nover two lines.\n" * 1000))
    assert len(parts) > 5
    assert all(part.startswith("A sentence") for part in parts)


def test_patterns_give_each_of_their_choices(tmp_path):
    (tmp_path / "en.txt").write_text("# Drinks\ndrink = tea|{hot|cold} milk\n{|some} {drink} ?\n")
    drawn = Patterns(tmp_path / "en.txt", "en").draw(200, random.Random(0))
    assert {"Tea?", "Cold milk?", "Some hot milk?"} < set(drawn)
    assert len(set(drawn)) == 6


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{a|b.", "do not pair up"),
        ("{tea}.", "no list is named"),
        ("a = {a}\n{a}.", "holds itself"),
    ],
)
def test_a_faulty_pattern_is_explained(tmp_path, text, message):
    (tmp_path / "en.txt").write_text(text)
    with pytest.raises(TrainerError, match=message):
        Patterns(tmp_path / "en.txt", "en").draw(1, random.Random(0))


@pytest.mark.parametrize("language", ["de", "en", "es", "fr"])
def test_the_everyday_patterns_make_whole_sentences(language):
    patterns = Patterns(ROOT / f"tools/trainer/everyday/{language}.txt", language)
    assert all(sentence[-1] in ".?!" for sentence in patterns.draw(500, random.Random(0)))
