import json
import shutil
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from support import BUILD, MINILM, data, embed, hub_model, json_lines, punctuate, rlx, run
from support.audio import PARAKEET, PARAKEET_TDT, RAW, as_bytes, noise, read, transcribe
from support.families import MAKERS, results
from support.small_models import small_bert
from support.speech_models import START, random_parakeet, random_whisper_with_decoder


def pack(model, folder, precision):
    rlx("pack", model, folder, "--precision", precision)
    return folder


def failure(*arguments):
    done = rlx(*arguments, check=False)
    assert done.returncode == 1, done.errors
    return done.errors


def size(folder):
    return (folder / "model.safetensors").stat().st_size


def precision_of(folder, *flags):
    return json_lines(rlx("bench", "--json", *flags, folder, "1x1").stdout)[0]["precision"]


@pytest.mark.parametrize("family", MAKERS)
def test_a_packed_folder_gives_the_very_same_results_without_the_original(tmp_path, family):
    original = tmp_path / "original"
    original.mkdir()
    MAKERS[family](original)
    expected = {name: results(original, name) for name in ("int4", "int8", "f16")}
    sizes = [size(pack(original, tmp_path / name, name)) for name in expected] + [size(original)]
    assert sizes == sorted(set(sizes))
    shutil.rmtree(original)
    for name, rows in expected.items():
        assert rows.std() > 0 and np.array_equal(results(tmp_path / name, name), rows)


@pytest.mark.parametrize("kind", ["ctc", "tdt", "whisper"])
def test_a_packed_recogniser_gives_the_very_same_rows_and_words(tmp_path, kind):
    if kind == "whisper":
        random_whisper_with_decoder(tmp_path)
    else:
        random_parakeet(tmp_path, kind)
    packed = pack(tmp_path, tmp_path / "packed", "int4")
    sound = noise(3.2, 1) * np.sin(np.arange(51200) / 900, dtype="f4")

    def rows(folder, precision):
        command = [BUILD / "tests/speech-probe", folder, "cpu", precision, 1, START]
        return np.frombuffer(run(*command, input=as_bytes(sound)).stdout, "<f4")

    assert np.array_equal(rows(packed, "int4"), rows(tmp_path, "int4"))
    assert np.corrcoef(rows(packed, "int4")[:-1], rows(tmp_path, "f32")[:-1])[0, 1] > 0.9
    settings = "device=cpu min-confidence=0"
    assert transcribe(sound, f"model={packed} {settings}") == transcribe(
        sound, f"model={tmp_path} precision=int4 {settings}"
    )


def words_and_peak_bytes(path, settings):
    pipeline = f"{RAW} ! rlxtranscribe device=cpu {settings} ! fdsink sync=false"
    # A child's peak starts from its parent's size, so a small process stands between.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print('', resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", measure, "gst-launch-1.0", "-q", *pipeline.split()]
    words, kibibytes = run(*command, input=as_bytes(read(path))).stdout.rsplit(b" ", 1)
    return words, int(kibibytes) * 1024


@pytest.mark.slow
@pytest.mark.parametrize("name", [PARAKEET, PARAKEET_TDT])
def test_parakeet_peaks_under_550_megabytes_packed_or_not(tmp_path, name):
    hub_model(name)
    talk = data("speech/conversation/ami_EN2001e.opus")
    words, peak = words_and_peak_bytes(talk, f"model={name} precision=int4")
    same_words, packed_peak = words_and_peak_bytes(talk, f"model={pack(name, tmp_path, 'int4')}")
    print(f"{name}: {peak / 1e6:.0f} MB, packed {packed_peak / 1e6:.0f}; {size(tmp_path)} bytes")
    assert len(words) > 200 and words == same_words and max(peak, packed_peak) < 550e6


def test_a_gpu_gets_the_very_same_results_too(tmp_path, gpu):
    """The head is the table of embeddings, so that tensor is read in two ways."""
    MAKERS["llama"](tmp_path)
    packed = pack(tmp_path, tmp_path / "packed", "int4")
    rows = results(packed, "int4", gpu)
    assert np.array_equal(rows, results(tmp_path, "int4", gpu))
    assert np.corrcoef(rows, results(packed, "int4"))[0, 1] > 0.995


def test_a_built_in_model_packs_from_int8_with_its_word_lists(tmp_path):
    text = "did you go to london on monday yes i bought an iphone there"
    packed = pack("punctuate-en-small", tmp_path / "new/folder", "int4")
    assert punctuate(text, f"model={packed} device=cpu") == punctuate(
        text, "model=punctuate-en-small device=cpu precision=int4"
    )
    assert (packed / "spellings.txt").exists()


def test_a_hub_model_packs_with_its_modules_and_no_links(tmp_path):
    original = hub_model(MINILM)
    ours, theirs = (
        embed(["something to eat"], f"device=cpu {settings}")[0]["embedding"]
        for settings in (f"model={pack(MINILM, tmp_path, 'int4')}", "precision=int4")
    )
    assert ours == theirs and size(tmp_path) < size(original) / 4
    assert (tmp_path / "1_Pooling/config.json").exists()
    assert not [path for path in tmp_path.rglob("*") if path.is_symlink()]


def test_auto_takes_the_folders_precision_which_is_int8_by_default(tmp_path):
    original = small_bert(tmp_path / "original")
    rlx("pack", original, tmp_path / "usual")
    assert precision_of(tmp_path / "usual", "--device=cpu") == "int8"
    pack(tmp_path / "usual", tmp_path / "again", "int4")
    assert precision_of(tmp_path / "again", "--device=cpu") == "int4"
    assert precision_of(tmp_path / "again", "--device=cpu", "--precision=f32") == "f32"


def test_shards_of_bf16_become_one_file(tmp_path):
    model, _ = MAKERS["qwen3"](tmp_path)
    (tmp_path / "model.safetensors").unlink()
    model.bfloat16().save_pretrained(tmp_path, max_shard_size="50KB")
    packed = pack(tmp_path, tmp_path / "packed", "int4")
    assert [path.name for path in packed.glob("model*")] == ["model.safetensors"]
    assert np.array_equal(results(packed, "int4"), results(tmp_path, "int4"))


def test_nothing_is_overwritten(tmp_path):
    original = small_bert(tmp_path / "original")
    before = {path: path.read_bytes() for path in original.iterdir()}
    assert "is not empty" in failure("pack", original, original)
    assert "cannot make the folder" in failure("pack", original, original / "config.json")
    assert before == {path: path.read_bytes() for path in original.iterdir()}


def test_a_failure_says_why_and_leaves_nothing(tmp_path):
    original, target = tmp_path / "original", tmp_path / "target"
    assert "no such folder" in failure("pack", original, target)
    assert rlx("pack", original, target, "--precision=int3", check=False).returncode == 2

    MAKERS["bert"](original)
    limited = 'trap "" XFSZ; ulimit -f 40; exec "$@"'
    done = run("sh", "-c", limited, "", BUILD / "tools/rlx", "pack", original, target, check=False)
    assert done.returncode == 1 and "model.safetensors: File too large" in done.errors

    (tmp_path / "private").write_text("not the model's")
    (original / "notes.txt").symlink_to(tmp_path / "private")
    assert "notes.txt" in failure("pack", original, target)
    (original / "tokenizer.json").unlink()
    assert "no tokenizer.json" in failure("pack", original, target)
    assert not target.exists()


@pytest.mark.parametrize(
    ("damage", "version", "message"),
    [
        (lambda tensors, name: None, "2", "packed by a newer rlx"),
        (lambda tensors, name: None, "", "is U8; save the model as F32"),
        (lambda tensors, name: tensors.pop(name + "_scale"), "1", "has no tensor"),
        (
            lambda tensors, name: tensors.update({name: tensors[name][:, :30].copy()}),
            "1",
            "60 x 60",
        ),
    ],
)
def test_damaged_int4_is_an_error(tmp_path, damage, version, message):
    MAKERS["bert"](tmp_path)
    packed = pack(tmp_path, tmp_path / "packed", "int4")
    assert json.loads((packed / "config.json").read_text())["rlx_precision"] == "int4"
    tensors = load_file(packed / "model.safetensors")
    damage(tensors, "encoder.layer.0.attention.self.key.weight")
    save_file(tensors, packed / "model.safetensors", {"rlx_int4": version})
    assert message in failure("bench", "--device=cpu", packed, "1x1")
