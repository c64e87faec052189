import random
import unicodedata

import pytest
from tokenizers import Tokenizer

from support import BUILD, MINILM, PUNCTUATOR, data, hub_model, run


def random_texts():
    """Characters that Unicode 3.2 had and has not changed since, so that all tables agree."""
    old = unicodedata.ucd_3_2_0
    characters = [
        c
        for c in map(chr, range(1, 0x30000))
        if old.category(c) == unicodedata.category(c) and old.category(c) not in ("Cn", "Cs")
    ]
    kinds = [characters, characters[:1500], "etaoin shrdlu ETA.,'-", ["🙂", "[MASK]", " ", "ing"]]
    chance = random.Random(1)
    for _ in range(3000):
        yield "".join(chance.choice(chance.choice(kinds)) for _ in range(chance.randrange(30)))
    yield from ("a" * 100, "a" * 101, "", "İstanbul ΟΔΟΣ ß ǅ Ⅷ")


def assert_same_ids(folder, texts):
    reference = Tokenizer.from_file(str(folder / "tokenizer.json"))
    reference.no_padding()
    reference.no_truncation()
    ours = run(BUILD / "tests/probe", "tokenize", folder, input="\0".join(texts) + "\0")
    for text, line in zip(texts, ours.stdout.splitlines(), strict=True):
        expected = reference.encode(text, add_special_tokens=False).ids
        assert [int(token) for token in line.split()] == expected, ascii(text)


def test_the_built_in_tokenizer_gives_the_references_ids():
    assert_same_ids(PUNCTUATOR, list(random_texts()))


@pytest.mark.parametrize(
    "name",
    [MINILM, pytest.param("google-bert/bert-base-multilingual-cased", marks=pytest.mark.slow)],
)
def test_random_text_gives_the_references_ids(name):
    assert_same_ids(hub_model(name), list(random_texts()))


def test_real_text_gives_the_references_ids():
    texts = data("tokenizers/ggml-vocab-bert-bge.gguf.inp").read_text()
    texts = texts.split("\n__ggml_vocab_test__\n")
    for name in ("tears-of-steel.de.srt", "tears-of-steel.ru.srt", "ableplayer-wwa.ja.vtt"):
        texts += data("captions").joinpath(name).read_text().splitlines()
    assert_same_ids(hub_model(MINILM), texts)
