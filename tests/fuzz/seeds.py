"""Writes the fuzzers' small models, first inputs and dictionary into a folder.

The two state targets save their own first inputs, from these models."""

import base64
import json
import re
import shutil
import struct
import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save, save_file

from support.small_models import SMALL_CONFIGS, small_bert, small_llama, small_rwkv7

ROOT = Path(__file__).parents[2]
TEXT = "ab  ba's É<s> 12 [X] ﬁ e\u0301\u0323 語\r\n\n▁b 🙂 </s>"


def archive(files, text=TEXT):
    parts = {k: v if isinstance(v, str) else json.dumps(v) for k, v in files.items()}
    return (text + "".join(f"\n@@{name}\n{part}" for name, part in parts.items())).encode()


def write_models(models):
    small_llama(models / "llama")
    small_rwkv7(models / "rwkv7")
    small_rwkv7(models / "tagger", is_tagger=True)
    bert = small_bert(models / "bert")
    tensors = load_file(bert / "model.safetensors")
    shards = {name: f"{'ab'['layer' in name]}.safetensors" for name in tensors}
    for shard in set(shards.values()):
        save_file({k: v for k, v in tensors.items() if shards[k] == shard}, bert / shard)
    (bert / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    (bert / "2_Dense").mkdir()
    dense = {"linear.weight": np.ones((4, 8), "f4"), "linear.bias": np.ones(4, "f4")}
    save_file(dense, bert / "2_Dense/model.safetensors")


def safetensors():
    for kind in ("f4", "f2", "i1"):
        tensors = {"a.weight": np.ones((2, 4), kind), "a.weight_scale": np.ones((2, 1), "f4")}
        tensors |= {"a.bias": np.ones(2, "f2"), "b.weight": np.ones((2, 1, 3), "f4")}
        yield save(tensors, {"format": "pt"})


def config():
    for settings in SMALL_CONFIGS.values():
        for options in (1, 7, 78):
            yield bytes([options]) + json.dumps(settings, separators=(",", ":")).encode()


def folder():
    paths = {"Transformer": "", "Pooling": "1_Pooling", "Dense": "2_Dense", "Normalize": "3"}
    modules = [{"type": f"m.{kind}", "path": path} for kind, path in paths.items()]
    dense = {"in_features": 8, "out_features": 4, "bias": True, "activation_function": "n.Tanh"}
    for pooling in ({"pooling_mode_mean_tokens": True}, {"pooling_mode": ["cls"]}):
        pooling["include_prompt"] = True
        yield archive(
            {
                "modules.json": modules,
                "1_Pooling/config.json": pooling,
                "2_Dense/config.json": dense,
            }
        )
    prompts = {"default_prompt_name": "q", "prompts": {"q": "a: "}}
    yield archive({"config_sentence_transformers.json": prompts})
    yield archive({"sentence_bert_config.json": {"max_seq_length": 9, "do_lower_case": True}})
    yield archive({"tokenizer_config.json": {"model_max_length": 5, "word_delimiter_token": "_"}})
    yield archive({"vocab.json": {"<pad>": 0, "A": 1, "É": 2, "|": 3}})
    shards = {"x": "b.safetensors", "y": "a.safetensors"}
    yield archive({"model.safetensors.index.json": {"weight_map": shards}})


def step(kind, **settings):
    return {"type": kind, **settings}


def character_map():
    """Spells "a" as "bé"."""
    units = [0x60 << 10, 3 << 10 | 0x100 | ord("a"), 1 << 31, *[1 << 31] * 94]
    trie = struct.pack(f"<{len(units) + 1}I", 4 * len(units), *units)
    return base64.b64encode(trie + "bé\0".encode()).decode()


def tokenizer():
    pieces = ["<unk>", "<s>", "a", "b", "ab", "▁", "▁b", "Ġ", "##a", "<0x31>", "é"]
    vocab = {piece: index for index, piece in enumerate(pieces)}
    merges = [["a", "b"], "▁ b"]
    bpe = step("BPE", vocab=vocab, merges=merges, unk_token="<unk>", fuse_unk=True)
    scores = [[piece, -1.5e0 - index] for index, piece in enumerate(pieces)]
    replace = step("Replace", pattern={"String": " "}, content="▁")
    squeeze = step("Replace", pattern={"Regex": " {2,}"}, content=" ")
    metaspace = step("Metaspace", replacement="▁", prepend_scheme="first", split=True)
    mapped = step("Precompiled", precompiled_charsmap=character_map())
    words = (
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
        r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    )
    split = step("Split", pattern={"Regex": words}, behavior="Isolated", invert=False)
    unspell = step("Replace", pattern={"String": "▁"}, content=" ")
    forms = [
        (
            step("WordPiece", vocab=vocab, unk_token="<unk>", max_input_chars_per_word=9),
            [step("BertNormalizer", lowercase=True)],
            [step("BertPreTokenizer")],
            [step("WordPiece", prefix="##")],
        ),
        (
            bpe | {"ignore_merges": True},
            [step("NFC")],
            [split, step("Digits"), step("ByteLevel", use_regex=True)],
            [step("ByteLevel")],
        ),
        (
            bpe | {"byte_fallback": True},
            [step("Prepend", prepend="▁"), replace, step("Lowercase")],
            [],
            [unspell, step("ByteFallback"), step("Fuse"), step("Strip")],
        ),
        (
            step("Unigram", vocab=scores, unk_id=0),
            [mapped, step("NFKC"), step("Strip"), squeeze],
            [step("WhitespaceSplit"), metaspace],
            [metaspace],
        ),
    ]
    added = [
        {"id": 1, "content": "<s>", "special": True, "lstrip": True, "rstrip": True},
        {"id": 20, "content": "[X]", "normalized": True, "single_word": True},
    ]
    single = [{"SpecialToken": {"id": "s", "type_id": 0}}, {"Sequence": {"type_id": 0}}]
    frames = [
        step("TemplateProcessing", single=single, special_tokens={"s": {"ids": [1]}}),
        step("RobertaProcessing", cls=["<s>", 1], sep=["<s>", 1]),
    ]
    for index, (model, normalizers, splitters, decoders) in enumerate(forms):
        description = {
            "model": model,
            "added_tokens": added,
            "normalizer": step("Sequence", normalizers=normalizers),
            "pre_tokenizer": step("Sequence", pretokenizers=splitters),
            "post_processor": frames[index % 2],
            "decoder": step("Sequence", decoders=decoders),
        }
        yield archive({"tokenizer.json": description})

    world = "".join(f"{byte + 1} {bytes([byte])!r} 1\n" for byte in range(256))
    world = {"rwkv_vocab_v20230424.txt": world + "257 'ab' 2\n258 '\\u8a9e' 3\n"}
    described = {"add_bos_token": True, "bos_token": "<s>", "added_tokens_decoder": {0: added[0]}}
    yield archive(world | {"tokenizer_config.json": described})
    yield archive(world | {"added_tokens.json": {"<s>": 0}})


def text():
    texts = [
        TEXT,
        '# a list\nlabel\tphrase\n"a ""b"""\tnew York\t C++; .NET,Zoë\nx\tzoë\'s new york-based\n',
        "<i>so</i> &amp; &#233; &#x1F642; <v Al>mr. x <00:01.000>e.g. wh- [door slams] … >> , ?",
    ]
    for index, sample in enumerate(texts):
        for options, encoding in enumerate(("utf-8", "utf-8-sig", "utf-16", "cp1252")):
            yield bytes([options * 21 + index * 64 & 255]) + sample.encode(encoding, "replace")


def words():
    said = [
        {"word": w, "start": i / 2, "end": i + 0.5} for i, w in enumerate("a é, 語 a b".split())
    ]
    streamed = [{"Content": w["word"], "StartTime": w["start"], "Stable": True} for w in said]
    streamed += [{"Content": "¿", "Type": "punctuation"}, {"Content": "c", "Speaker": "0"}]
    items = [{"start_time": "1.5", "end_time": "2", "alternatives": [{"content": "a"}]}]
    items += [{"type": "punctuation", "alternatives": [{"content": "."}]}]
    labels = {"segments": [{"start_time": "1", "speaker_label": "s", "items": items[:1]}]}
    tokens = [{"text": t, "offsets": {"from": 9, "to": 20}} for t in ("[_BEG_]", " a", "語", ".")]
    turn = tokens[1] | {"text": " a語.", "tokens": tokens, "speaker_turn_next": True}
    channel = {"alternatives": [{"transcript": "a", "words": said}]}
    chunk = {"channel": channel, "channel_index": [1, 2], "start": 0, "duration": 9}
    result = {"Alternatives": [{"Items": streamed}], "ChannelId": "ch_1"}
    streams = [
        [*[{"partial": "a", "partial_result": said}] * 2, {"text": "a", "result": said[1:]}],
        [{"text": "a"}, *[{"partial": "a b c d"}] * 2, {"alternatives": [{"text": "a x d"}]}],
        [{"text": "a é語 b", "segments": [{"text": " a é語 b", "start": 0, "words": said}]}],
        [{"text": "A é. 語 a-b", "words": said, "duration": 4}, {"text": " c", "start": 5}],
        [{"transcription": [turn, *tokens]}],
        [{"results": {"channels": [channel, channel]}}],
        [*[chunk | {"is_final": False}] * 2, chunk, {"type": "UtteranceEnd", "last_word_end": 5}],
        [{"results": {"items": items, "speaker_labels": labels}}],
        [{"results": {"transcripts": [], "channel_labels": {"channels": [{"items": items}]}}}],
        [{"Transcript": {"Results": [result | {"IsPartial": p}]}} for p in (True, False)],
    ]
    for stream in streams:
        yield b"\2" + "\n".join(json.dumps(part, ensure_ascii=False) for part in stream).encode()
        yield b"\4" + json.dumps(stream).encode()


def dictionary():
    """The words that the parsers look for, and numbers at their edges."""
    sources = [*ROOT.glob("core/models/*.c"), *ROOT.glob("core/files/*.c")]
    sources += [*ROOT.glob("core/tokenizer/*.c"), *ROOT.glob("core/jobs/parse/*.c")]
    words = {w for path in sources for w in re.findall(r'"(\w{3,40})"', path.read_text())}
    entries = [f'\\"{word}\\"' for word in sorted(words)]
    entries += "true false null [] {} ../ 1e-300 1e300 -1 0.5 256 65536 4294967295".split()
    return "".join(f'"{entry}"\n' for entry in entries)


def main(build):
    shutil.rmtree(build / "models", ignore_errors=True)
    write_models(build / "models")
    for target in (safetensors, config, folder, tokenizer, text, words):
        corpus = build / "corpus" / target.__name__
        corpus.mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(target()):
            (corpus / f"seed-{index}").write_bytes(seed)
    (build / "seeds.dict").write_text(dictionary())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
