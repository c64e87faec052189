"""Ten times the input costs a parser at most 15 times the instructions, as valgrind counts them."""

import functools
import itertools
import json
import re
import shutil

import pytest

from support import BUILD, PUNCTUATOR, ROOT, run
from support.small_models import small_rwkv7, write_header

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("valgrind"), reason="valgrind is not installed"),
]
PROSE = " ".join((ROOT / "LICENSE").read_text().split()) + "\n"


def repeated(part, before="", after=""):
    def write(folder, size):
        (folder / "text").write_text(before + part * (size // len(part)) + after)
        return folder / "text"

    return write


def colliding(count, pair=("ab", "bA")):
    """Names to which g_str_hash () gives one value."""
    return ["".join(p) for p in itertools.islice(itertools.product(pair, repeat=15), count)]


def config(folder, count):
    (folder / "config.json").write_text(json.dumps({k: [1.5, "é"] for k in colliding(count)}))


def header(folder, count):
    tensor = {"dtype": "F32", "shape": [0], "data_offsets": [0, 0]}
    write_header(folder / "model.safetensors", json.dumps(dict.fromkeys(colliding(count), tensor)))


def index(folder, count):
    shards = {str(number): f"{number // 10:04}" for number in range(count)}
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    for name in set(shards.values()):
        write_header(folder / name, "{}")


def tokenizer(kind, count=1000):
    numbers = [str(number) for number in range(count)]
    pieces = ["<unk>", *"abcdefghijklmnopqrstuvwxyzĠ▁", "aa", "aaaa", "ĠĠ", "th", "##a", *numbers]
    vocab = {piece: id for id, piece in enumerate(pieces)}
    merges = ["a a", "aa aa", "Ġ Ġ", "t h", *(f"{n[:-1]} {n[-1]}" for n in numbers[10:])]
    bpe = {"type": "BPE", "vocab": vocab, "merges": merges, "unk_token": "<unk>"}
    wordpiece = {"type": "WordPiece", "vocab": vocab, "unk_token": "<unk>"}
    model, normalizer, splitter = {
        "wordpiece": (
            wordpiece | {"max_input_chars_per_word": 10**6},
            {"type": "BertNormalizer"},
            {"type": "BertPreTokenizer"},
        ),
        "byte-level": (bpe, {"type": "NFC"}, {"type": "ByteLevel"}),
        "sentencepiece": (
            bpe,
            {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
            None,
        ),
        "unigram": (
            {"type": "Unigram", "unk_id": 0, "vocab": [[piece, -1.5] for piece in pieces]},
            {"type": "NFKC"},
            {"type": "Metaspace", "replacement": "▁"},
        ),
    }[kind]
    added = [{"id": 0, "content": f"<{n}>", "lstrip": True, "rstrip": True} for n in numbers[::10]]
    parts = {"normalizer": normalizer, "pre_tokenizer": splitter, "added_tokens": added}
    return json.dumps({"model": model} | parts)


def write_tokenizer(kind, folder, count=1000):
    if kind != "world":
        (folder / "tokenizer.json").write_text(tokenizer(kind, count))
        return
    pieces = [bytes([byte]) for byte in range(256)] + [b"%d" % n for n in range(10, count)]
    lines = (f"{id} {piece!r} {len(piece)}\n" for id, piece in enumerate(pieces, 1))
    (folder / "rwkv_vocab_v20230424.txt").write_text("".join(lines))


def terms(folder, count):
    (folder / "text").write_text("\n".join(colliding(count, ("as", "c1"))))
    return folder / "text"


def wide_header(folder, size):
    return repeated("a,b c\n", before="label,phrase" + "," * size + "\n")(folder, size)


def write_tagger(folder):
    shutil.copy(PUNCTUATOR / "spellings.txt", small_rwkv7(folder, is_tagger=True))


def write_bands(folder, count):
    small_rwkv7(folder, is_tagger=True)
    (folder / "spellings.txt").write_text("".join(f"The Band{i}\n" for i in range(count)))
    return repeated("the band7 of the ")(folder, 4000)


def recognised(make):
    """Writes the JSON objects that a function makes of a list of timed words."""

    def write(folder, count):
        words = [{"word": f"w{i % 7}", "start": i / 4, "end": (i + 1) / 4} for i in range(count)]
        (folder / "text").write_text("\n".join(map(json.dumps, make(words))))
        return folder / "text"

    return write


def revised(words):
    """One long utterance, and then many short results that are compared with it."""
    yield from [{"partial": "", "partial_result": words}] * 2
    yield from ({"partial": "", "partial_result": [word]} for word in words[::10])
    yield {"result": words[::-1]}


RECOGNISED = {
    "revised": revised,
    "pieces": lambda words: [{"text": " ".join(w["word"] for w in words), "words": words}],
    "lost-pieces": lambda words: [{"text": "www " * len(words), "words": words}],
    "one-word": lambda words: [{"segments": [w | {"text": ".a"} for w in words]}],
    "channels": lambda words: [
        {"results": {"channels": [{"alternatives": [{"words": words}]}] * 2}}
    ],
}
KINDS = ["wordpiece", "byte-level", "sentencepiece", "unigram", "world"]
TOKENIZERS = {kind: functools.partial(write_tokenizer, kind) for kind in KINDS}
RUNS = {"prose": PROSE, "word": "a", "spaces": " ", "accents": "\u0301\u0323", "added": " <0> <1"}
SPEECH = {"prose": PROSE, "hyphens": "a-"}
TEXTS = {
    "decoder-prose": repeated(PROSE.replace("a", "é").replace(".", "\r")),
    "markup-tags": repeated("<i>a</i> &amp; "),
    "markup-open-tags": repeated("<b a"),
    "markup-one-open-tag": repeated("a", before="<b "),
    "spellings-one-line": repeated("a b, "),
    "examples-lines": repeated("a\tb c\n"),
    "examples-quotes": repeated('"" ', before='a\t"', after='"'),
    "examples-stray-quotes": repeated('a,"b c\n', before="label,phrase\n"),
    "examples-unclosed-quote": repeated("a,b c\n", before='label,phrase\na,"b\n'),
    "examples-quoted-lines": repeated("b, c\n", before='a,"', after='"'),
    "examples-wide-header": wide_header,
    "replacements-repeats": repeated("a b;c\n"),
    "replacements-empty-rows": repeated(", ,\n", before="a,b\n"),
    "mask-one-line": repeated('"a b, '),
    "embedding-line-ends": repeated("\u0085\u2028\u2029"),
    "lines-one": repeated("word "),
    "sentences-prose": repeated(PROSE),
    "sentences-marks": repeated(", "),
    "windows-prose": repeated(PROSE),
    "words-lines": repeated('{"partial": "a b c"}\n{"text": "a b"}\n'),
    "words-bad-lines": repeated('{"result": [\n{"text": "a"}\n{"text": "b"}\n'),
}
# A name opens with its parser's. Then come what writes the input, its smaller size, and what writes
# the model. The first returns the input's path, if that is not the folder.
CASES = {
    "json-colliding": (config, 1000, None),
    "weights-colliding": (header, 1000, None),
    "weights-shards": (index, 1000, None),
    "spellings-colliding": (terms, 1000, None),
    "mask-colliding": (terms, 1000, None),
    "state-prose": (repeated(PROSE), len(PROSE), write_tagger),
    **{f"tokenizer-{kind}": (write, 1000, None) for kind, write in TOKENIZERS.items()},
    **{
        f"tokens-{kind}-{name}": (repeated(part), 3 * len(PROSE), write)
        for kind, write in TOKENIZERS.items()
        for name, part in RUNS.items()
    },
    **{name: (write, 4 * len(PROSE), None) for name, write in TEXTS.items()},
    **{f"words-{name}": (recognised(make), 1000, None) for name, make in RECOGNISED.items()},
    **{f"punctuation-{k}": (repeated(v), len(PROSE), write_tagger) for k, v in SPEECH.items()},
}


def count_instructions(arguments, folder):
    """One process makes every run, as valgrind is slow to start."""
    valgrind = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={folder}/count"]
    valgrind += ["--toggle-collect=measured", "--dump-after=measured"]
    run(*valgrind, BUILD / "tests/parse", *arguments)
    counts = ((folder / f"count.{i + 1}").read_text() for i in range(len(arguments) // 3))
    return [int(re.search(r"totals: (\d+)", text)[1]) for text in counts]


def test_a_word_costs_about_the_same_with_ten_times_the_spellings(tmp_path):
    arguments = []
    for number, terms in enumerate((1000, 1000, 10000)):
        folder = tmp_path / str(number)
        arguments += ["punctuation", write_bands(folder, terms), folder]
    _, few, many = count_instructions(arguments, tmp_path)
    assert many / few < 1.1


def test_ten_times_the_input_costs_at_most_15_times_the_instructions(tmp_path):
    arguments = []
    for name, (write, size, write_model) in CASES.items():
        # The first run pays for what is set up once.
        for number, times in enumerate((1, 1, 10)):
            folder = tmp_path / f"{name}-{number}"
            folder.mkdir()
            if write_model:
                write_model(folder)
            path = write(folder, times * size) or folder
            arguments += [name.partition("-")[0], path, folder if write_model else "-"]
    counts = count_instructions(arguments, tmp_path)
    ratios = {name: counts[3 * i + 2] / counts[3 * i + 1] for i, name in enumerate(CASES)}
    print(*(f"{name}: {ratio:.1f}" for name, ratio in ratios.items()), sep="\n")
    # Far below ten, fixed costs would hide how the rest grows.
    assert {name: ratio for name, ratio in ratios.items() if not 5 < ratio <= 15} == {}
