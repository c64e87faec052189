"""A program that was built for rlx 0.1 runs with today's library, and is not rebuilt for it."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
import transformers

from support import BUILD, run
from support.audio import RATE
from support.checkpoints import random_text_model, random_wav2vec2, save_with_large_weights

HERE = Path(__file__).parent
SONAME = "librlx.so.0"
FUNCTIONS = set(re.findall(r"(?m)^RLX_API [^(]*?(\w+) \(", (HERE / "rlx-0.1.h.txt").read_text()))


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """It is linked against empty functions, so it learns nothing from the build."""
    folder = tmp_path_factory.mktemp("released")
    stub = "".join(f"void {name} (void) {{}}\n" for name in FUNCTIONS)
    linking = ["-shared", "-fPIC", f"-Wl,-soname,{SONAME}"]
    run("cc", "-xc", "-", *linking, "-o", folder / "stub.so", input=stub)
    glib = run("pkg-config", "--cflags", "--libs", "glib-2.0").stdout.decode().split()
    options = ["-Wall", "-Wextra", "-Werror", "-Wl,-z,now", "-o", folder / "program"]
    run("cc", HERE / "program.c", folder / "stub.so", *glib, *options)
    (folder / "stub.so").unlink()
    return folder / "program"


def write_generator(folder):
    """With the answer that transformers gives to the program's prompt."""
    model, tokenizer = random_text_model(folder / "generator", "LlamaForCausalLM")
    model.lm_head.weight.data[94:] = 0  # It keeps to printable ASCII.
    model.save_pretrained(folder / "generator")
    ids = torch.tensor([tokenizer.encode("Q: hello A:").ids])
    answer = model.generate(ids, max_new_tokens=6, do_sample=False)[0, ids.shape[1] :]
    (folder / "answer.txt").write_text(tokenizer.decode(answer.tolist()))


def write_transcriber(folder):
    tokens = ["<pad>", "|", "A", "B"]
    config = random_wav2vec2(folder, vocab_size=len(tokens)).config
    model = save_with_large_weights(transformers.Wav2Vec2ForCTC(config), folder)
    model.lm_head.bias.data[tokens.index("A")] = 100
    model.save_pretrained(folder)
    (folder / "vocab.json").write_text(json.dumps({token: i for i, token in enumerate(tokens)}))


@pytest.fixture
def inputs(tmp_path, small_bert, small_whisper):
    (tmp_path / "encoder").symlink_to(small_bert)
    (tmp_path / "audio-encoder").symlink_to(small_whisper)
    write_generator(tmp_path)
    write_transcriber(tmp_path / "transcriber")
    (tmp_path / "windows-1252.txt").write_bytes("café au lait\r\n".encode("cp1252"))
    (tmp_path / "spellings.txt").write_text("TIME\n")
    (tmp_path / "phrases.tsv").write_text("fire\tget out now\ntrain\tthe train is late\n")
    chirp = np.sin(np.arange(RATE) ** 2 / 20000) / 4
    for label, samples in {"rising": chirp, "falling": chirp[::-1]}.items():
        (tmp_path / "sounds" / label).mkdir(parents=True)
        soundfile.write(tmp_path / "sounds" / label / "a.wav", samples, RATE)
    return tmp_path


def test_the_program_calls_every_released_function(program):
    imports = run("nm", "--dynamic", "--undefined-only", program).stdout.decode()
    assert set(re.findall(r"\brlx_\w+", imports)) == FUNCTIONS
    assert len(FUNCTIONS) == (HERE / "rlx-0.1.h.txt").read_text().count("\nRLX_API ")


def test_the_program_runs_with_the_library_of_this_build(program, inputs):
    env = {"LD_LIBRARY_PATH": BUILD / "core"}
    assert f"{SONAME} => {BUILD}/core/" in run("ldd", program, env=env).stdout.decode()
    done = run(program, env=env, cwd=inputs, check=False)
    assert done.returncode == 0, done.stdout.decode() + done.errors
