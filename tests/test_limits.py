"""Each limit of docs/limits.md, with 1 GB of address space."""

import json
import re

import pytest

from support import BUILD, hub_model, json_lines, run
from support.audio import WAV2VEC2
from support.small_models import (
    SMALL_CONFIGS,
    change_json,
    small_bert,
    small_llama,
    small_rwkv7,
    write_header,
)

MIB = 1 << 20
CAP = ["prlimit", "--as=1000000000"]
# Each of glibc's arenas reserves 64 MB, used or not.
ONE_ARENA = {"MALLOC_ARENA_MAX": 1}
DEEP = {"num_hidden_layers": 200}
WORLD = "rwkv_vocab_v20230424.txt"


def launch(element, source="fdsrc", input="some words\n"):
    pipeline = f"{source} ! {element} device=cpu threads=1 ! fdsink sync=false".split(" ")
    command = [*CAP, BUILD / "tests/launch", *pipeline]
    return run(*command, input=input, env=ONE_ARENA, check=False, timeout=120)


def refusal(element, **options):
    done = launch(element, **options)
    assert done.returncode == 1 and len(done.errors) < 1000, done.errors[:1000]
    return done.errors


def output(element, **options):
    done = launch(element, **options)
    assert done.returncode == 0, done.errors
    return done.stdout.decode()


def write_sparse(path, size, start=b""):
    with path.open("wb") as file:
        file.write(start)
        file.truncate(size)


@pytest.fixture
def bert(tmp_path):
    return small_bert(tmp_path / "bert")


@pytest.fixture
def tagger(tmp_path):
    return small_rwkv7(tmp_path / "tagger", is_tagger=True)


# A model's files


@pytest.mark.parametrize(
    ("name", "limit"),
    [("config.json", 16), ("modules.json", 16), ("tokenizer.json", 128), (WORLD, 128)],
)
def test_a_file_that_is_too_large_is_not_read(bert, name, limit):
    if name == WORLD:
        (bert / "tokenizer.json").unlink()
    write_sparse(bert / name, 4096 * MIB)
    error = refusal(f"rlxembed model={bert}")
    assert f"{name} in {bert} is larger than the limit of {limit} MiB" in error


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
@pytest.mark.parametrize(
    ("part", "expected"),
    [("[", "deeper than the limit of 64 levels"), ("0,", "more than the limit of 500000 values")],
)
def test_json_that_is_too_deep_or_has_too_many_values_is_refused(bert, name, part, expected):
    text = '{"a":[' + part * 8_000_000 + "0]}"
    write_header(bert / name, text) if "safe" in name else (bert / name).write_text(text)
    error = refusal(f"rlxembed model={bert}")
    assert name in error and expected in error


def test_json_at_its_limits_loads_and_strings_do_not_count(bert):
    deep = json.loads("[" * 63 + "]" * 63)
    change_json(bert / "config.json", deep=deep, wide=[0] * 499_000, text='\\"[,' * 600_000)
    assert len(json_lines(output(f"rlxembed model={bert}"))) == 1
    change_json(bert / "config.json", deep=[deep])
    assert "64 levels" in refusal(f"rlxembed model={bert}")


@pytest.mark.parametrize(
    ("size", "expected"),
    [(16 * MIB + 1, "larger than the limit of 16 MiB"), (2**64 - 1, "not a safetensors file")],
)
def test_a_header_that_is_too_large_is_not_read(bert, size, expected):
    write_sparse(bert / "model.safetensors", 100 * MIB, size.to_bytes(8, "little"))
    assert expected in refusal(f"rlxembed model={bert}")


def write_index(folder, shards):
    (folder / "model.safetensors").unlink()
    index = {"weight_map": {str(number): str(number) for number in range(shards)}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))


def test_the_headers_of_all_shards_count_together(bert):
    write_index(bert, 3)
    for shard in "012":
        write_header(bert / shard, "{}" + " " * 6 * MIB)
    assert "with those before it, is larger than the limit" in refusal(f"rlxembed model={bert}")


def test_too_many_shards_are_refused(bert):
    write_index(bert, 200_000)
    assert "more than the limit of 1024 shards" in refusal(f"rlxembed model={bert}")


def test_too_many_modules_are_refused(bert):
    (bert / "modules.json").write_text(json.dumps([{"type": "models.Dense"}] * 17))
    assert "more than the limit of 16 modules" in refusal(f"rlxembed model={bert}")


def test_tensors_cannot_claim_more_bytes_than_their_file_has(bert):
    tensor = {"dtype": "F32", "shape": [4], "data_offsets": [0, 16]}
    write_header(bert / "model.safetensors", json.dumps({"a": tensor, "b": tensor}), bytes(16))
    assert "tensors that overlap" in refusal(f"rlxembed model={bert}")
    tensor["data_offsets"] = [0, 2**40]
    write_header(bert / "model.safetensors", json.dumps({"a": tensor}), bytes(16))
    assert "is cut off" in refusal(f"rlxembed model={bert}")


@pytest.mark.parametrize(
    ("family", "change", "expected"),
    [
        ("bert", {"hidden_size": 65540}, "from 4 to 65536"),
        ("bert", {"num_hidden_layers": 257}, "from 1 to 256"),
        ("bert", {"vocab_size": 2**22 + 1}, "from 1 to 4194304"),
        ("bert", {"max_position_embeddings": 8193}, "from 1 to 8192"),
        ("bert", {"hidden_size": 260}, "a multiple of 4, up to 256"),
        ("bert", {"layer_norm_eps": 1e-300}, "must be a positive number"),
        ("bert", {"vocab_size": 2**22, "hidden_size": 256}, "that config.json implies"),
        ("llama", {"rope_parameters": {"rope_theta": 1e-300}}, "must be a positive number"),
        ("llama", {"num_attention_heads": 256, "head_dim": 256}, "the limit of 32768"),
        ("gla", {"expand_k": 1e-300}, "must be a positive number"),
        ("gla", {"num_heads": 128, "expand_k": 4096, "expand_v": 8192} | DEEP, "recurrent state"),
        ("rwkv7", {"hidden_size": 16384, "head_dim": 128} | DEEP, "recurrent state"),
    ],
)
def test_a_dimension_is_checked_before_memory_is_taken_for_it(bert, family, change, expected):
    if family == "llama":
        small_llama(bert)
    (bert / "config.json").write_text(json.dumps(SMALL_CONFIGS[family] | change))
    assert expected in refusal(f"rlxembed model={bert}")


def sequence(*steps):
    return {"normalizer": {"type": "Sequence", "normalizers": steps}}


def template(parts, ids):
    single = [{"SpecialToken": {"id": "s", "type_id": 0}}] * parts + [{"Sequence": {"type_id": 0}}]
    processor = {"type": "TemplateProcessing", "single": single}
    return {"post_processor": processor | {"special_tokens": {"s": {"ids": [1] * ids}}}}


LONG = "a" * 4097
TOO_LONG = "longer than the limit of 4096 bytes"
GROWS = {"type": "Replace", "pattern": {"String": "a"}, "content": "a" * 1000}
GROWN = {"id": 1, "content": "aaaa", "normalized": True}
PAIR = [{"type": "Replace", "pattern": {"String": "ل"}, "content": "ﷺ"}, {"type": "NFKC"}]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"model": {"type": "WordPiece", "vocab": {LONG: 0}}}, TOO_LONG),
        ({"model": {"type": "WordPiece", "continuing_subword_prefix": LONG}}, TOO_LONG),
        ({"added_tokens": [{"id": 1, "content": LONG}]}, TOO_LONG),
        ({"decoder": {"type": "Metaspace", "replacement": LONG}}, TOO_LONG),
        (sequence(GROWS | {"pattern": {"String": LONG}}), TOO_LONG),
        (sequence(GROWS) | {"added_tokens": [GROWN | {"content": "a" * 5}]}, TOO_LONG),
        (sequence(GROWS) | {"added_tokens": [GROWN] * 100_000}, "limit of 16 MiB"),
        (sequence(*PAIR * 5), "over 1000 times as long"),
        (template(60, 100_000), "more than the limit of 64 tokens"),
        (template(100_000, 0), "more than the limit of 64 tokens"),
    ],
)
def test_a_tokenizers_part_that_is_too_large_is_refused(bert, change, expected):
    change_json(bert / "tokenizer.json", **change)
    assert expected in refusal(f"rlxembed model={bert}")


@pytest.mark.parametrize(("pieces", "merges", "name"), [(2**22, 0, "pieces"), (0, 2**22, "merges")])
def test_too_many_pieces_or_merges_are_refused(bert, pieces, merges, name):
    lists = '"vocab":{"":0' + ',"":0' * pieces + '},"merges":[" "' + '," "' * merges + "]"
    (bert / "tokenizer.json").write_text('{"model":{' + lists + "}}")
    assert f"more than the limit of 4194304 {name}" in refusal(f"rlxembed model={bert}")


# A user's files


def test_a_state_that_is_too_large_is_not_read(tagger, tmp_path):
    write_sparse(tmp_path / "state", 512 * MIB + 1, b"RLXSTATE")
    error = refusal(f"rlxrwkv model={tagger} state-file={tmp_path}/state")
    assert "the state is larger than the limit of 512 MiB" in error


def test_a_text_file_without_an_end_is_refused(tagger):
    element = f"rlxrwkv model={tagger} spellings=/dev/stdin"
    assert "larger than the limit of 8 MiB" in refusal(element, input="\n" * 9 * MIB)
    assert "binary, not text" in refusal(f"rlxrwkv model={tagger} spellings=/dev/zero")


@pytest.mark.parametrize(
    ("kind", "part", "expected"),
    [
        ("spellings", "a ", "line 1: a term is longer than the limit of 1024 bytes"),
        ("spellings", "a\n", "line 500001: the terms have more than the limit of 500000 words"),
        ("examples", "a ", "line 1: the label is longer than the limit of 1024 bytes"),
        ("examples", "a\t", "line 1: there are more than the limit of 100000 phrases"),
    ],
)
def test_a_list_that_is_too_long_is_refused(bert, tagger, tmp_path, kind, part, expected):
    (tmp_path / "list").write_text(part * 4_000_000 + "\ta")
    element = f"rlxrwkv model={tagger}" if kind == "spellings" else f"rlxmatch model={bert}"
    assert expected in refusal(f"{element} {kind}={tmp_path}/list")


# A stream


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("window=86400001", "limit of 86400000 ms"),
        ("window-words=100001", "limit of 100000"),
        ("window=1001 hop=1", "limit of 1000 hops"),
        ("window-words=2001 hop-words=2", "limit of 1000 hops"),
    ],
)
def test_a_window_that_is_too_long_is_refused(bert, settings, expected):
    assert expected in refusal(f"rlxembed model={bert} {settings}")


def test_a_word_that_is_too_long_is_refused_after_the_text_before_it(bert, tagger):
    for element in (f"rlxrwkv model={tagger}", f"rlxembed model={bert}"):
        done = launch(element, input="first words\n" + "é" * 4 * MIB)
        assert done.returncode == 1 and "a word is longer than the limit of 1 MiB" in done.errors
        assert re.search(r"(?is)first.*words", done.stdout.decode())


def test_a_word_at_the_limit_comes_through(tagger):
    word = "7" * MIB
    text = output(f"rlxrwkv model={tagger}", input=f"1 {word} 2")
    assert re.findall(r"\w+", text) == ["1", word, "2"]


def test_a_buffer_that_is_too_large_is_refused(tagger, tmp_path):
    (tmp_path / "text").write_text("a " * 16 * MIB)
    source = f"filesrc location={tmp_path}/text blocksize={32 * MIB}"
    assert "larger than the limit of 4 MiB" in refusal(
        f"rlxrwkv model={tagger} framing=buffer", source=source
    )


@pytest.mark.parametrize("element", ["rlxembed", "rlxmatch", "rlxtranscribe"])
def test_an_hour_of_sound_may_come_in_one_buffer(small_whisper, element):
    source = "audiotestsrc num-buffers=1 samplesperbuffer=57600000 wave=silence"
    source += " ! audio/x-raw,format=S16LE,rate=16000,channels=1"
    model = hub_model(WAV2VEC2) if element == "rlxtranscribe" else small_whisper
    windows = " window=100 hop=60000" if element == "rlxembed" else ""
    done = launch(f"{element} model={model}{windows}", source=source)
    assert done.returncode == 0, done.errors
    if element == "rlxembed":
        assert [line["start"] for line in json_lines(done.stdout)] == list(range(0, 3600, 60))


def test_running_text_may_come_in_one_large_buffer(bert, tmp_path):
    lines = [f"{number:050000}" for number in range(100)]
    (tmp_path / "text").write_text("\n".join(lines))
    source = f"filesrc location={tmp_path}/text blocksize={32 * MIB}"
    assert [r["text"] for r in json_lines(output(f"rlxembed model={bert}", source=source))] == lines


@pytest.mark.parametrize("settings", ["unit=buffer", "unit=sentence", "window-words=100000"])
def test_a_line_that_is_too_long_is_embedded_in_parts_with_every_word(bert, settings):
    # To this tokenizer a long word is one token, so the model's own limit cuts nothing.
    words = [f"{number:050000}" for number in range(50)]
    results = json_lines(output(f"rlxembed model={bert} {settings}", input=" ".join(words)))
    assert [len(result["text"].split()) for result in results] == [20, 20, 10]
    assert " ".join(result["text"] for result in results).split() == words


def test_a_word_waits_for_no_more_than_64_kib_without_another(tmp_path):
    def words_around(signs):
        (tmp_path / "text").write_text("we went to the " + "> " * signs + "shop")
        text = output("rlxrwkv", source=f"filesrc location={tmp_path}/text")
        before, after = text.split("> " * signs)
        return before + after

    assert words_around(32767) == "We went to the shop."
    assert words_around(32768).lower() == "we went to the. shop."


@pytest.mark.parametrize("unit", ["sentence", "rollup"])
def test_a_caption_of_marks_alone_ends(tagger, unit):
    lines = output(f"rlxrwkv model={tagger} unit={unit}", input=", " * 1200).splitlines()
    counts = [line.count(",") for line in lines]
    assert max(counts) == 500 and counts[-1] == 200
