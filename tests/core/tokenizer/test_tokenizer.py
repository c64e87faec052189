import base64
import functools
import json
import random
import shutil
import struct
import unicodedata
from itertools import pairwise
from pathlib import Path

import pytest
import rwkv
from rwkv.rwkv_tokenizer import TRIE_TOKENIZER
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, processors, trainers
from tokenizers import normalizers as normal
from tokenizers import pre_tokenizers as pre

from support import BUILD, MINILM, PUNCTUATOR, ROOT, data, embed, hub_files, run

GPT2 = "openai-community/gpt2"
ROBERTA = "FacebookAI/roberta-base"
XLM_R = "FacebookAI/xlm-roberta-base"
PUBLISHED = [
    MINILM,
    "sentence-transformers/all-mpnet-base-v2",
    ROBERTA,
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "ibm-granite/granite-embedding-small-english-r2",
    XLM_R,
    *(
        pytest.param(name, marks=pytest.mark.slow)
        for name in (
            "google-bert/bert-base-multilingual-cased",
            "distilbert/distilbert-base-uncased",
            GPT2,
            "answerdotai/ModernBERT-base",
            "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        )
    ),
]
WORLD = "rwkv_vocab_v20230424.txt"
END_OF_TEXT = "<|rwkv_tokenizer_end_of_text|>"
BEHAVIORS = ["removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"]
LLAMA3_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


@functools.cache
def random_texts():
    """Characters that Unicode 3.2 had and has not changed since, so that all tables agree."""
    old = unicodedata.ucd_3_2_0
    characters = [
        c
        for c in map(chr, range(1, 0x30000))
        if old.category(c) == unicodedata.category(c) and old.category(c) not in ("Cn", "Cs")
    ]
    kinds = [
        characters,
        characters[:1500],
        [c for c in characters if unicodedata.decomposition(c)],
        [c for c in characters if unicodedata.category(c) in ("Mn", "Mc", "Cf")],
        "etaoin shrdlu ETA.,'-",
        "   \n\r\t\xa0\u3000▁0123²\u0301\u0323\u1100\u1161\u11a8",
        "🙂 👍🏽 👩\u200d💻 🇳🇴 ❤\ufe0f ing the 's 'LL 'Re 'ſ 2024 ...... aaaaa ＜s＞".split(" "),
        "[MASK] <mask> <s> </s> <unk> <|endoftext|> <|im_start|> [unused1] <u7> <u70>".split(),
    ]
    chance = random.Random(1)
    texts = [
        "a" * 100,
        "a" * 101,
        "",
        " ",
        "İstanbul ΟΔΟΣ ß ǅ Ⅷ",
        " " * 99 + "x",
        "e" + "\u0323\u0301" * 50,
    ]
    for _ in range(3000):
        some = chance.sample(kinds, chance.randrange(1, 5))
        texts.append(
            "".join(chance.choice(chance.choice(some)) for _ in range(chance.randrange(30)))
        )
    return texts


def real_texts():
    texts = data("tokenizers/ggml-vocab-bert-bge.gguf.inp").read_text()
    texts = texts.split("\n__ggml_vocab_test__\n")
    for path in sorted(data("captions").glob("*.[sv][rt]t")):
        whole = path.read_bytes()
        is_utf16 = whole.startswith(b"\xff\xfe")
        text = whole.decode(
            "cp1252" if "cp1252" in path.name else "utf-16" if is_utf16 else "utf-8"
        )
        texts += [text[:5000], *(line for line in text.split("\n") if "-->" not in line)]
    return list(dict.fromkeys(texts))


def tokenize(folder, command, inputs, rows=1 << 22, check=True):
    text = "".join(f"{item}\0" for item in inputs)
    return run(BUILD / "tests/tokenize", folder, rows, command, input=text, check=check, timeout=60)


def numbers(folder, command, texts, **options):
    lines = tokenize(folder, command, texts, **options).stdout.splitlines()
    return [[int(number) for number in line.split()] for line in lines]


def decode(folder, ids):
    lines = tokenize(folder, "decode", ids).stdout.decode().splitlines()
    return [bytes.fromhex(line[1:]) if line else None for line in lines]


def error_of(folder, **options):
    done = tokenize(folder, "ids", [], check=False, **options)
    assert done.returncode == 1 and str(folder) in done.errors, done.errors
    return done.errors


def plain(text):
    return f"\x02{text}\x03"


@functools.lru_cache(1)
def reference_in(folder):
    reference = Tokenizer.from_file(str(folder / "tokenizer.json"))
    reference.no_padding()
    reference.no_truncation()
    return reference


def assert_same_ids(folder, texts):
    reference = reference_in(folder)
    for text, ids in zip(texts, numbers(folder, "ids", texts), strict=True):
        assert ids == reference.encode(text).ids, ascii(text)


def assert_offsets_cut_between_characters(folder):
    texts = random_texts()
    for text, offsets in zip(texts, numbers(folder, "offsets", texts), strict=True):
        whole = text.encode()
        assert offsets == sorted(offsets) and all(offset <= len(whole) for offset in offsets)
        assert "".join(whole[a:b].decode() for a, b in pairwise([0, *offsets, None])) == text


def special_ids(reference):
    return {id for id, token in reference.get_added_tokens_decoder().items() if token.special}


def assert_same_decoding(folder):
    reference = reference_in(folder)
    size, specials = reference.get_vocab_size(), special_ids(reference)
    ids = sorted({*range(min(size, 1000)), *range(0, size, 37), *range(size - 200, size)})
    *ours, beyond = decode(folder, [*ids, size])
    lead = reference.token_to_id("a")
    for id, piece in zip(ids, ours, strict=True):
        if id in specials:
            assert piece is None
        else:
            assert "a" + piece.decode(errors="replace") == reference.decode([lead, id]), id
    assert beyond is None


def assert_plain_spans_hide_only_special_tokens(folder):
    reference = reference_in(folder)
    specials = special_ids(reference)
    framed = reference.encode("a")
    leading = framed.ids[: framed.special_tokens_mask.index(0)]
    unknown = {reference.token_to_id(token) for token in ("<unk>", "[UNK]")}
    chance = random.Random(2)
    texts = [text for text in random_texts()[:1000] if not {"\x02", "\x03"} & set(text)]
    prompts = []
    for text in texts:
        a, b = sorted(chance.randint(0, len(text)) for _ in range(2))
        prompts += [text, plain(text), text[:a] + plain(text[a:b]) + text[b:]]
    ours = iter(numbers(folder, "prompt", prompts))
    for text, bare, hidden, mixed in zip(texts, ours, ours, ours, strict=True):
        expected = reference.encode(text, add_special_tokens=False).ids
        assert bare == leading + expected, ascii(text)
        assert not (specials - unknown) & set(hidden[len(leading) :]), ascii(text)
        if not specials & set(expected):
            assert hidden == mixed == bare, ascii(text)


def corpus():
    noise = [text for text in random_texts()[:500] if not {"<", "＜"} & set(text)]
    return (ROOT / "LICENSE").read_text().splitlines() * 5 + noise


def trained_byte_level(words, **settings):
    tokenizer = Tokenizer(models.BPE(**settings))
    spell = pre.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.pre_tokenizer = pre.Sequence([pre.Split(Regex(words), "isolated"), spell])
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(vocab_size=1500, initial_alphabet=pre.ByteLevel.alphabet())
    tokenizer.train_from_iterator(corpus(), trainer)
    tokenizer.add_special_tokens(["<s>", "</s>", "<|im_start|>"])
    return tokenizer


def qwen3():
    tokenizer = trained_byte_level(LLAMA3_WORDS.replace("{1,3}", ""))
    tokenizer.normalizer = normal.NFC()
    tokenizer.add_tokens([AddedToken("<u7>", normalized=False)])
    return json.loads(tokenizer.to_str())


def llama3():
    tokenizer = trained_byte_level(LLAMA3_WORDS, ignore_merges=True)
    start = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1500)])
    tokenizer.post_processor = processors.Sequence([processors.ByteLevel(), start])
    description = json.loads(tokenizer.to_str())
    # Without the later merges, only ignore_merges finds the longer pieces.
    description["model"]["merges"] = [" ".join(m) for m in description["model"]["merges"][:600]]
    return description


def sentencepiece(normalizer=None, pre_tokenizer=None, added=(), byte_fallback=True):
    learner = Tokenizer(models.BPE())
    learner.pre_tokenizer = pre.Metaspace()
    special = ["<unk>", "<s>", "</s>"]
    first = special + [f"<0x{byte:02X}>" for byte in range(256)]
    trainer = trainers.BpeTrainer(vocab_size=1200, limit_alphabet=200, special_tokens=first)
    learner.train_from_iterator(corpus(), trainer)
    learned = json.loads(learner.to_str())["model"]
    vocab, merges = learned["vocab"], [tuple(merge) for merge in learned["merges"]]
    vocab.setdefault("▁▁", len(vocab))
    settings = {"unk_token": "<unk>", "fuse_unk": True, "byte_fallback": byte_fallback}
    tokenizer = Tokenizer(models.BPE(vocab, [*merges, ("▁", "▁")], **settings))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, pre_tokenizer
    tokenizer.add_special_tokens(special)
    tokenizer.add_tokens(list(added))
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    tokenizer.decoder = decoders.Sequence([*steps, decoders.Strip(" ", 1, 0)])
    return json.loads(tokenizer.to_str())


def llama2():
    steps = normal.Sequence([normal.Prepend("▁"), normal.Replace(" ", "▁")])
    return sentencepiece(steps, added=[AddedToken("<u7>", normalized=True)])


def mistral():
    return sentencepiece(None, pre.Metaspace(prepend_scheme="first", split=False))


def gemma3():
    added = [f"<u{i}>" for i in range(6000)] + [c * n for c in "\n▁" for n in range(2, 9)]
    added = [AddedToken(content, normalized=False) for content in added]
    return sentencepiece(normal.Replace(" ", "▁"), pre.Split(" ", "merged_with_previous"), added)


def unigram():
    tokenizer = Tokenizer(models.Unigram())
    squeeze = normal.Replace(Regex(" {2,}"), " ")
    tokenizer.normalizer = normal.Sequence([normal.NFKC(), normal.Strip(False, True), squeeze])
    tokenizer.pre_tokenizer, tokenizer.decoder = pre.Metaspace(), decoders.Metaspace()
    special = ["<unk>", "<s>", "</s>"]
    trainer = trainers.UnigramTrainer(vocab_size=2500, special_tokens=special, unk_token="<unk>")
    tokenizer.train_from_iterator(corpus(), trainer)
    return json.loads(tokenizer.to_str())


FORMS = [qwen3, llama3, llama2, mistral, gemma3, unigram]


@functools.cache
def text_of(form):
    return json.dumps(form())


def write(folder, form, model=None, **parts):
    description = json.loads(text_of(form)) | parts
    description["model"] |= model or {}
    (folder / "tokenizer.json").write_text(json.dumps(description))
    reference_in.cache_clear()
    return folder


@pytest.fixture(scope="module", params=["built-in", *FORMS, *PUBLISHED])
def folder(request, tmp_path_factory):
    if callable(request.param):
        return write(tmp_path_factory.mktemp("tokenizer"), request.param)
    return PUNCTUATOR if request.param == "built-in" else hub_files(request.param, "tokenizer.json")


def test_random_text_gives_the_references_ids(folder):
    assert_same_ids(folder, random_texts())


def test_real_text_gives_the_references_ids(folder):
    assert_same_ids(folder, real_texts())


def test_offsets_cut_between_characters(folder):
    assert_offsets_cut_between_characters(folder)


def test_tokens_decode_as_the_references_do(folder):
    assert_same_decoding(folder)


def test_plain_spans_hide_only_special_tokens(folder):
    assert_plain_spans_hide_only_special_tokens(folder)


def state(part):
    return json.loads(part.__getstate__())


@pytest.mark.parametrize(
    "part",
    [
        normal.NFD(),
        normal.NFKD(),
        normal.NFKC(),
        normal.Sequence([normal.Strip(), normal.Sequence([normal.Lowercase()]), normal.NFC()]),
        normal.Replace(Regex(r"\s+"), ""),
        normal.BertNormalizer(clean_text=False, strip_accents=False),
        pre.ByteLevel(add_prefix_space=True),
        pre.Sequence([pre.Digits(), pre.Metaspace(prepend_scheme="first")]),
        pre.Metaspace(prepend_scheme="never"),
        *(pre.Split(" ", behavior, invert) for behavior in BEHAVIORS for invert in (False, True)),
    ],
    ids=repr,
)
def test_each_step_works_as_the_references_does(tmp_path, part):
    if isinstance(part, normal.Normalizer):
        write(tmp_path, mistral, normalizer=state(part))
    else:
        spaces = pre.Metaspace(prepend_scheme="always", split=False)
        steps = pre.Sequence([part, spaces]) if isinstance(part, pre.Split) else part
        write(tmp_path, mistral, pre_tokenizer=state(steps))
    assert_same_ids(tmp_path, random_texts()[:1000])


@pytest.mark.parametrize("fuse", [False, True])
def test_without_byte_fallback_rare_characters_are_unknown(tmp_path, fuse):
    write(tmp_path, mistral, {"byte_fallback": False, "fuse_unk": fuse})
    assert_same_ids(tmp_path, random_texts()[:500])


def test_added_tokens_follow_their_rules(tmp_path):
    tokenizer = Tokenizer.from_str(text_of(mistral))
    tokenizer.normalizer = normal.Lowercase()
    tokenizer.add_tokens(
        [
            AddedToken("ING", single_word=True, normalized=True),
            AddedToken("the", single_word=True, normalized=False),
            AddedToken("<mask>", lstrip=True, normalized=False),
            AddedToken("[MASK]", lstrip=True, rstrip=True, normalized=True),
            AddedToken("<u7", rstrip=True, normalized=False),
            AddedToken("<u70>", rstrip=True, normalized=False),
            AddedToken("\n\n", normalized=False),
        ]
    )
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    assert_same_ids(tmp_path, [*random_texts(), "a <u70> \n\n b <u7 \t<mask> [mask]  ing the"])


@pytest.mark.parametrize("form", [qwen3, llama3, llama2, mistral, gemma3])
def test_a_text_that_continues_decodes_to_itself(tmp_path, form):
    texts = ["word", " two  words\n", "🙂 ภาษา 12345", "</s> <s>"]
    all_ids = numbers(write(tmp_path, form), "continue", map(plain, texts))
    for text, ids in zip(texts, all_ids, strict=True):
        assert b"".join(decode(tmp_path, ids)).decode() == text


@pytest.mark.parametrize("form", FORMS)
def test_a_special_token_counts_only_if_wholly_outside_the_plain_spans(tmp_path, form):
    end = reference_in(write(tmp_path, form)).token_to_id("</s>")
    prompts = [
        f"</s>{plain('</s>')}</s>",
        f"</{plain('s>')}",
        f"{plain('a<')}/s>",
        f"<{plain('/')}s>",
    ]
    assert [ids.count(end) for ids in numbers(tmp_path, "prompt", prompts)] == [2, 0, 0, 0]


@pytest.mark.parametrize("ignore_merges", [False, True])
def test_merges_do_not_build_a_special_token_from_plain_text(tmp_path, ignore_merges):
    model = models.BPE({"<": 0, ">": 1, "<>": 2}, [("<", ">")], ignore_merges=ignore_merges)
    tokenizer = Tokenizer(model)
    tokenizer.add_special_tokens(["<>"])
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    assert numbers(tmp_path, "prompt", ["<>", plain("<>")]) == [[2], [0, 1]]


def test_a_special_token_that_the_model_has_no_row_for_is_text(tmp_path):
    rows = reference_in(write(tmp_path, llama3)).token_to_id("<|im_start|>")
    (ids,) = numbers(tmp_path, "continue", ["<|im_start|>"], rows=rows)
    assert b"".join(decode(tmp_path, ids)) == b"<|im_start|>"


@pytest.mark.parametrize("form", [llama3, llama2, unigram])
def test_long_runs_give_the_references_ids(tmp_path, form):
    runs = [unit * 20000 for unit in ("the", " ", "\n ", "\u0301\u0323", "7")]
    assert_same_ids(write(tmp_path, form), runs)


@pytest.mark.parametrize("form", [llama3, llama2, unigram])
def test_text_past_a_models_limit_is_split_at_spaces_and_nothing_is_lost(tmp_path, form):
    from support.checkpoints import random_bert

    random_bert(tmp_path, vocab_size=4000)
    write(tmp_path, form)
    words, unbroken = " ".join((ROOT / "LICENSE").read_text().split()), "语🙂é" * 200
    settings = f"model={tmp_path} device=cpu"
    parts = [result["text"] for result in embed([words], settings + ' prefix="query:\\ "')]
    assert len(parts) > 1 and " ".join(parts) == words
    parts = [result["text"] for result in embed([unbroken], settings)]
    assert len(parts) > 1 and "".join(parts) == unbroken


@pytest.fixture
def world(tmp_path):
    shutil.copy(Path(rwkv.__path__[0]) / WORLD, tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def world_reference():
    return TRIE_TOKENIZER(Path(rwkv.__path__[0]) / WORLD)


@pytest.mark.parametrize("source", [random_texts, real_texts])
def test_world_gives_the_references_ids(world, world_reference, source):
    texts = source()
    for text, ids in zip(texts, numbers(world, "ids", texts), strict=True):
        assert ids == world_reference.encode(text), ascii(text)


def test_world_decodes_as_the_reference_does(world, world_reference):
    ids = range(65536)
    assert decode(world, ids) == [world_reference.idx2token.get(id) for id in ids]
    assert_offsets_cut_between_characters(world)


def test_world_takes_its_added_tokens_from_the_files_beside_it(world, world_reference):
    text = f"a\n\nb{END_OF_TEXT}"
    expected = [[*world_reference.encode("a\n\nb"), 0], world_reference.encode(text)]
    (world / "added_tokens.json").write_text(json.dumps({END_OF_TEXT: 0}))
    assert numbers(world, "prompt", [text, plain(text)]) == expected
    assert decode(world, [0]) == [None]

    tokens = {0: END_OF_TEXT, 65530: "\n\n"}
    config = {"add_bos_token": True, "bos_token": END_OF_TEXT}
    config["added_tokens_decoder"] = {i: {"content": c, "special": True} for i, c in tokens.items()}
    (world / "tokenizer_config.json").write_text(json.dumps(config))
    assert numbers(world, "prompt", [text, plain(text)]) == [[0, *ids] for ids in expected]
    assert numbers(world, "continue", [text, plain(text)]) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "no piece for the byte 0x00"),
        ("1 'a' 1\n2 'b", "line 2 is not"),
        ("1 'ab' 1", "line 1 is not"),
        ("1 '\\x4", "line 1 is not"),
        ("1 '\\ud800' 3", "line 1 is not"),
        ("99999999999 'a' 1", "outside the model's"),
    ],
)
def test_a_malformed_world_vocabulary_is_an_error(tmp_path, text, expected):
    (tmp_path / WORLD).write_text(text)
    assert expected in error_of(tmp_path)


def character_map(*units, spellings=b"a\0", size=None):
    trie = struct.pack(f"<{len(units) + 1}I", 4 * len(units) if size is None else size, *units)
    encoded = base64.b64encode(trie + spellings).decode()
    return {"normalizer": {"type": "Precompiled", "precompiled_charsmap": encoded}}


def test_a_character_map_whose_children_lie_outside_it_matches_nothing(tmp_path):
    expected = reference_in(write(tmp_path, mistral)).encode("text").ids
    assert numbers(write(tmp_path, mistral, **character_map(0)), "ids", ["text"]) == [expected]


def normalizers(*steps):
    return {"normalizer": {"type": "Sequence", "normalizers": steps}}


@pytest.mark.parametrize(
    ("form", "change", "expected"),
    [
        (mistral, {"normalizer": {"type": "Nmt"}}, 'normalizer "Nmt" is not supported'),
        (mistral, {"pre_tokenizer": {"type": "Whitespace"}}, '"Whitespace" is not supported'),
        (mistral, {"pre_tokenizer": state(pre.Split(Regex("a+"), "isolated"))}, '"a+" is not'),
        (mistral, {"pre_tokenizer": {"type": "Split", "behavior": "Odd"}}, '"Odd" is not'),
        (mistral, {"pre_tokenizer": {"type": "Metaspace"}}, "not one character"),
        (mistral, {"post_processor": {"type": "Other"}}, 'post_processor "Other" is not'),
        (mistral, {"post_processor": {"type": "RobertaProcessing"}}, "outside the model's"),
        (mistral, {"decoder": {"type": "CTC"}}, 'decoder "CTC" is not supported'),
        (mistral, {"added_tokens": [{"id": 3}]}, "added token that is not text"),
        (mistral, {"added_tokens": [{"id": 3, "content": "a\0"}]}, "outside its vocabulary"),
        (mistral, normalizers(*[{"type": "Lowercase"}] * 99), "more than 12 normalizers"),
        (mistral, normalizers(*[state(normal.Replace("a", "a" * 9))] * 9), "times as long"),
        (mistral, {"model": {"dropout": 0.1}}, '"dropout" is not supported'),
        (mistral, {"model": {"end_of_word_suffix": "</w>"}}, '"end_of_word_suffix" is not'),
        (mistral, {"model": {"unk_token": "?!?"}}, "lacks its unk_token"),
        (mistral, {"model": {"merges": [["a", "?!?"]]}}, "a piece that its vocabulary lacks"),
        (mistral, {"model": {"merges": ["a b c"]}}, '"merges" is malformed'),
        (mistral, {"model": {"merges": None}}, 'has no "merges"'),
        (mistral, {"model": {"vocab": {"a": -1}}}, "outside the model's"),
        (mistral, {"model": {"vocab": {"a": 0.5}}}, "outside the model's"),
        (mistral, {"model": {"vocab": {"\ud800": 0}}}, '"vocab" is malformed'),
        (unigram, {"model": {"vocab": [["a"]]}}, '"vocab" is malformed'),
        (unigram, {"model": {"unk_id": 99999}}, "outside the model's"),
        (unigram, {"model": {"byte_fallback": True}}, '"byte_fallback" is not supported'),
        (unigram, character_map(), "charsmap is malformed"),
        (unigram, character_map(0, size=400), "charsmap is malformed"),
        (unigram, character_map(5 << 10), "charsmap is malformed"),
        (unigram, character_map(1 << 10 | 0x100, 1 << 31 | 9), "charsmap is malformed"),
        (unigram, character_map(0, spellings=b"a"), "charsmap is malformed"),
        (unigram, character_map(0, spellings=b"\xff\0"), "charsmap is malformed"),
    ],
)
def test_an_unsupported_or_malformed_part_is_named(tmp_path, form, change, expected):
    assert expected in error_of(write(tmp_path, form, **change))
