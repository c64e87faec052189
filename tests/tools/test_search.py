import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support import BUILD, E5, MINILM, hub_model, json_lines, launch, rlx, run, write_word_cues
from support.audio import RAW, as_bytes, noise
from support.embedding import reference

LINES = [
    "The train to Berlin leaves at nine.",
    "We had soup and bread for lunch.",
    'She said "it\\s raining" & took <an> umbrella.',
    "Interest rates rose again in March.",
    "The dog ran after a ball.",
]


def write_index(path, settings, lines=LINES, **options):
    command = ["gst-launch-1.0", "-q", "fdsrc", "!", "rlxembed", *settings, "!", "fdsink"]
    path.write_bytes(run(*command, input="\n".join(lines), **options).stdout)
    return path


def write_lines(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def as_released(path):
    """Version 0.1 recorded neither the model nor the settings."""
    lines = json_lines(path.read_text())
    return write_lines(path, ({key: line[key] for key in ("text", "embedding")} for line in lines))


def search(*arguments, **options):
    done = rlx("search", "--json", *arguments, **options)
    assert not done.errors
    return json_lines(done.stdout)


def refusal(*arguments):
    done = rlx("search", *arguments, check=False)
    assert done.returncode == 1 and not done.stdout
    return done.errors


def assert_ranked_as(hits, name, query, prefix=""):
    texts = [query, *(prefix + line for line in LINES)]
    found = reference(name).encode(texts, normalize_embeddings=True)
    scores = found[1:] @ found[0]
    assert [hit["score"] for hit in hits] == sorted((hit["score"] for hit in hits), reverse=True)
    by_line = sorted(hits, key=lambda hit: hit["line"])
    assert [hit["text"] for hit in by_line] == LINES
    # The query is embedded in the device's own precision.
    assert [hit["score"] for hit in by_line] == pytest.approx(scores, abs=0.01)
    assert hits[0]["text"] == LINES[np.argmax(scores)]


@pytest.fixture
def index(small_bert, tmp_path):
    return write_index(tmp_path / "index", [f"model={small_bert}"])


@pytest.fixture(scope="module")
def other_bert(small_bert, tmp_path_factory):
    from safetensors.numpy import load_file, save_file

    folder = shutil.copytree(small_bert, tmp_path_factory.mktemp("other") / "bert")
    weights = load_file(folder / "model.safetensors")
    save_file({name: -value for name, value in weights.items()}, folder / "model.safetensors")
    return folder


def test_new_and_old_indexes_rank_as_sentence_transformers_does(tmp_path):
    hub_model(MINILM)
    path = write_index(tmp_path / "index", ["precision=f32"])
    assert {line["model"] for line in json_lines(path.read_text())} == {MINILM}
    hits = search("something to eat", path)
    assert_ranked_as(hits, MINILM, "something to eat")
    assert search("something to eat", as_released(path)) == hits


@pytest.mark.slow
def test_e5_is_searched_with_its_makers_prefixes(tmp_path):
    hub_model(E5)
    settings = [f"model={E5}", "precision=f32", 'prefix="passage: "', 'query-prefix="query: "']
    hits = search("bad weather", write_index(tmp_path / "index", settings))
    assert_ranked_as(hits, E5, "query: bad weather", "passage: ")


@pytest.mark.parametrize(
    ("settings", "prompts", "embedded"),
    [
        (["pooling=cls", "layer=1", "dimensions=16"], {}, "a b"),
        (['prefix="p "'], {"query": "m "}, "p a b"),
        (['prefix="p "', 'query-prefix="q "'], {"query": "m "}, "q a b"),
        (['query-prefix=""'], {"query": "m "}, "a b"),
        ([], {"query": "m "}, "m a b"),
    ],
)
def test_a_query_follows_the_index_and_the_models_query_prompt(
    small_bert, tmp_path, settings, prompts, embedded
):
    model = shutil.copytree(small_bert, tmp_path / "model")
    (model / "config_sentence_transformers.json").write_text(json.dumps({"prompts": prompts}))
    path = write_index(tmp_path / "index", ["model=model", *settings], cwd=tmp_path)
    plain = [f"model={small_bert}", *(word for word in settings if "prefix" not in word)]
    query = json.loads(write_index(tmp_path / "query", plain, [embedded]).read_text())["embedding"]
    lines = np.array([line["embedding"] for line in json_lines(path.read_text())])
    expected = lines @ query / np.linalg.norm(lines, axis=1) / np.linalg.norm(query)
    hits = search("a b", path)
    assert [hit["line"] - 1 for hit in hits] == list(np.argsort(-expected))
    assert [hit["score"] for hit in hits] == pytest.approx(-np.sort(-expected), abs=1e-6)


def test_columns_have_the_file_time_score_and_text(small_bert, index, tmp_path):
    write_word_cues(tmp_path / "srt", [(1, 2, "one two"), (3500.25, 3502, "two\nlines")])
    timed = tmp_path / "a talk"
    pipeline = f"filesrc location={tmp_path}/srt ! subparse ! rlxembed model={small_bert}"
    timed.write_text(launch(f"{pipeline} ! fdsink sync=false"))
    best = rlx("search", "--top=1", "two lines", index, timed).stdout.decode()
    assert best == f"{timed}\t0:58:20.250\t1.000\ttwo lines\n"
    (hit,) = search("--top=1", "two lines", timed)
    assert (hit["line"], hit["start"], hit["end"], hit["text"]) == (2, 3500.25, 3502, "two\nlines")
    piped = rlx("search", "--top=1", LINES[2], timed, "-", input=index.read_bytes()).stdout.decode()
    assert piped == f"-\t-\t1.000\t{LINES[2]}\n"


def test_top_keeps_the_best_and_the_earlier_of_equals(index):
    index.write_text(index.read_text() * 3)
    every = search("--top=100", LINES[1], index)
    assert len(every) == 15 and [hit["line"] for hit in every[:3]] == [2, 7, 12]
    assert search("--top=4", LINES[1], index) == every[:4]


def test_another_model_is_an_error_but_a_moved_one_is_not(small_bert, other_bert, index, tmp_path):
    other = write_index(tmp_path / "other", [f"model={other_bert}"])
    assert f'made with model "{small_bert}"' in refusal("--model", other_bert, "a", index)
    assert f'other, line 1: it was made with model "{other_bert}"' in refusal("a", index, other)
    (tmp_path / "both").write_text(index.read_text() + other.read_text())
    assert "both, line 6: it was made with" in refusal("a", tmp_path / "both")

    copy = shutil.copytree(small_bert, tmp_path / "copy")
    assert search("--model", copy, "a", index) == search("a", index)
    changed = write_index(tmp_path / "changed", [f"model={copy}"])
    shutil.copy(other_bert / "model.safetensors", copy)
    assert "no longer gives its text this vector" in refusal("a", changed)


def test_an_old_index_from_another_model_is_noticed(small_bert, other_bert, index):
    expected = search("a", index)
    assert search("--model", small_bert, "a", as_released(index)) == expected
    assert "does not record its model" in rlx("search", "--model", other_bert, "a", index).errors
    write_lines(index, [{"text": "a", "embedding": [1] * 999}])
    assert "its 999 values are not from model" in refusal("--model", small_bert, "a", index)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"embedding": []}, 'no "embedding"'),
        ({"embedding": ["1"]}, "not a number"),
        ({"embedding": [1e300]}, "not a number"),
        ({"embedding": [1, 2]}, "it has 2 values"),
        ({"pooling": "middle"}, '"pooling" is not a value'),
        ({"layer": -1}, '"layer" is not a value'),
        ({"text": 5}, 'no "text"'),
    ],
)
def test_a_bad_line_is_an_error_that_says_where(index, change, expected):
    first = json_lines(index.read_text())[0]
    errors = refusal("a", write_lines(index, [first, first | change]))
    assert "index, line 2: " in errors and expected in errors


def test_what_is_no_index_of_text_is_refused(small_bert, small_whisper, tmp_path):
    path = tmp_path / "file"
    assert "No such file" in refusal("a", path)
    assert "Is a directory" in refusal("a", tmp_path)
    path.write_text("plain text\n")
    assert "not one whole line of JSON" in refusal("a", path)
    assert "pooling" in refusal("a", write_index(path, [f"model={small_bert}", "pooling=none"]))
    pipeline = f"{RAW} ! rlxembed model={small_whisper} ! fdsink sync=false"
    path.write_text(launch(pipeline, input=as_bytes(noise(1))))
    assert "put rlxtranscribe before rlxembed" in refusal("a", path)
    for arguments in (["a"], [" ", path], ["--top=0", "a", path]):
        assert rlx("search", *arguments, check=False).returncode == 2


def test_an_index_that_is_still_being_written_is_searched(index):
    index.write_text(index.read_text()[:-100])
    done = rlx("search", "a", index)
    assert len(done.stdout.splitlines()) == 4 and "the last line is cut off" in done.errors
    index.write_text("")
    assert "no lines to search" in rlx("search", "a", index).errors


@pytest.mark.slow
def test_a_million_lines_take_no_more_memory_than_a_thousand(small_bert, tmp_path):
    lines = write_index(tmp_path / "index", [f"model={small_bert}", "dimensions=4"]).read_bytes()

    def peak_kilobytes(count):
        command = [BUILD / "tools/rlx", "search", "a", "-", tmp_path / "end"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            for _ in range(count // len(LINES)):
                process.stdin.write(lines)
            process.stdin.close()
            # Opening the pipe waits until the command has read all that comes before it.
            with (tmp_path / "end").open("w"), Path(f"/proc/{process.pid}/status").open() as status:
                peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
            assert len(process.stdout.readlines()) == 10
        return peak

    os.mkfifo(tmp_path / "end")
    assert peak_kilobytes(1_000_000) < peak_kilobytes(1000) + 1000
