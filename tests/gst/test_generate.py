"""rlxrwkv task=generate, against transformers on the same tokens."""

import collections
import itertools
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from scipy.stats import chisquare

from support import BUILD, SMOLLM2, hub_model, launch, launch_error, run, run_ids
from support.checkpoints import change_config, random_text_model, write_byte_tokenizer

END = 257
LINES = ["the first line", "a second", "zwölf <end> Äpfel", "four", "and the last one"]


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    """Its head never picks a byte outside printable ASCII, so that answers can be compared."""
    folder = tmp_path_factory.mktemp("llama")
    model, tokenizer = random_text_model(folder, "LlamaForCausalLM", num_key_value_heads=2)
    model.lm_head.weight.data[94:] = 0
    model.save_pretrained(folder)
    return folder, model, tokenizer


def generate(folder, lines, *settings):
    command = ["fdsrc", "!", "rlxrwkv", f"model={folder}", "precision=f32", *settings]
    text = lines if isinstance(lines, str) else "".join(line + "\n" for line in lines)
    return run("gst-launch-1.0", "-q", *command, "!", "fdsink", input=text).stdout.decode()


def plain_ids(tokenizer, text):
    """A character at a time, so that none is part of a special token."""
    return [i for c in text for i in tokenizer.encode(c, add_special_tokens=False).ids]


def answer(next_logits, ids, count):
    for _ in range(count):
        ids = [*ids, int(next_logits(ids).argmax())]
    return ids[-count:]


def converse(next_logits, tokenizer, lines, context=10**6):
    """What "instruction=Go. prompt=Q:{}<end>A: max-tokens=6" should give."""
    standing, turns, answers = tokenizer.encode("Go.\n").ids, [], []
    for line in lines:
        prompt = [*plain_ids(tokenizer, "Q:" + line), END, *plain_ids(tokenizer, "A:")]
        room = context - len(standing) - len(prompt) - 6
        if sum(map(len, turns)) > room:
            while sum(map(len, turns)) > room // 2:
                turns.pop(0)
        ids = answer(next_logits, [*standing, *itertools.chain(*turns), *prompt], 6)
        turns.append([*prompt, *ids, END, *plain_ids(tokenizer, "\n")])
        answers.append(tokenizer.decode(ids) + "\n")
    return "".join(answers)


CONVERSE = ["instruction=Go.", "prompt=Q:{}<end>A:", "max-tokens=6"]


def logits_of(model):
    return lambda ids: model(torch.tensor([ids])).logits[0, -1].detach()


@pytest.mark.parametrize("context", [2048, 100])
def test_the_state_carries_on_and_a_full_cache_keeps_the_instruction(llama, device, context):
    folder, model, tokenizer = llama
    ours = generate(folder, LINES * 3, *CONVERSE, f"context={context}", f"device={device}")
    assert ours == converse(logits_of(model), tokenizer, LINES * 3, context)


@pytest.fixture(params=["gla", "rwkv7"])
def recurrent(request, tmp_path):
    """One of flash-linear-attention's checkpoints, with a vocabulary for the byte tokenizer."""
    source, folder = Path(__file__).parents[1] / "core/models/fla" / request.param, tmp_path / "m"
    shutil.copytree(source, folder)
    tensors = load_file(folder / "model.safetensors")
    torch.manual_seed(0)
    tensors["model.embeddings.weight"] = torch.randn(259, 48)
    tensors["lm_head.weight"] = torch.cat([tensors["lm_head.weight"], torch.zeros(195, 48)])
    save_file(tensors, folder / "model.safetensors")
    change_config(folder, vocab_size=259, eos_token_id=END)
    (folder / "generation_config.json").unlink(missing_ok=True)
    return folder, write_byte_tokenizer(folder)


def test_a_recurrent_state_equals_reading_everything_again(recurrent, device):
    folder, tokenizer = recurrent
    expected = converse(lambda ids: run_ids(folder, ids, "cpu", len(ids)), tokenizer, LINES)
    assert generate(folder, LINES, *CONVERSE, f"device={device}") == expected


def test_a_recurrent_state_is_saved_and_loaded(recurrent, tmp_path, gpu):
    settings = [*CONVERSE, f"state-file={tmp_path}/state"]
    first = generate(recurrent[0], LINES[:2], *settings, "device=cpu")
    second = generate(recurrent[0], LINES[2:], *settings, f"device={gpu}")
    assert first + second == generate(recurrent[0], LINES, *CONVERSE)


def test_a_cache_and_the_draws_are_saved_and_loaded(llama, tmp_path):
    settings = [*CONVERSE, "context=100", "temperature=0.3", "seed=5"]
    parts = [generate(llama[0], [x], *settings, f"state-file={tmp_path}/state") for x in LINES * 2]
    assert "".join(parts) == generate(llama[0], LINES * 2, *settings)
    assert "".join(parts) != generate(llama[0], LINES * 2, *settings, "seed=6")


def test_a_stop_interrupts_an_answer_and_the_state_finishes_it(tmp_path):
    model, _ = random_text_model(tmp_path, "LlamaForCausalLM", max_position_embeddings=32768)
    model.lm_head.weight.data[94:] = 0
    model.lm_head.weight.data[:47] = -model.lm_head.weight.data[47:94]
    model.save_pretrained(tmp_path)
    (tmp_path / "in").write_text("hello\n")
    settings = ["max-tokens=9000", "context=9100", "device=cpu", f"state-file={tmp_path}/state"]
    line = f"filesrc location={tmp_path}/in ! rlxrwkv model={tmp_path} precision=f32"
    with subprocess.Popen(
        ["gst-launch-1.0", *line.split(), *settings, "!", "filesink", f"location={tmp_path}/out"],
        env=os.environ | {"GST_PLUGIN_PATH": str(BUILD / "gst"), "LC_ALL": "C"},
        stdout=subprocess.PIPE,
    ) as process:
        while b"PREROLLING" not in process.stdout.readline():
            assert process.poll() is None
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert (tmp_path / "out").read_text() == ""
    assert len(generate(tmp_path, "", *settings)) == 9001


def test_a_stop_text_ends_the_answer_and_is_left_out(llama):
    whole = generate(llama[0], ["hello"], "max-tokens=40")
    stop = next(whole[i : i + 2] for i in range(5, 38) if whole[i : i + 2].isalpha())
    cut = generate(llama[0], ["hello"], "max-tokens=40", f'stop=<"never", "{stop}">')
    assert cut == whole[: whole.index(stop)] + "\n"


def test_draws_follow_the_nucleus_of_the_models_chances(llama, device):
    folder, model, tokenizer = llama
    # Each line fills the context, so no turn sees another.
    settings = ["context=16", "max-tokens=1", "temperature=0.7", "top-p=0.6", f"device={device}"]
    drawn = collections.Counter(generate(folder, ["abcdefghijklm"] * 600, *settings).split())
    chances, ids = (
        (logits_of(model)(tokenizer.encode("abcdefghijklm").ids) / 0.7)
        .softmax(0)
        .sort(descending=True)
    )
    count = int((chances.cumsum(0) < 0.6).sum()) + 1
    counts = [drawn[tokenizer.decode([i])] for i in ids[:count].tolist()]
    assert count > 3 and sum(counts) == 600
    shares = chances[:count].double().numpy()
    assert chisquare(counts, 600 * shares / shares.sum()).pvalue > 1e-3


def test_answers_are_whole_utf8_whatever_the_bytes(tmp_path):
    random_text_model(tmp_path, "LlamaForCausalLM")
    output = generate(tmp_path, LINES * 20, "temperature=5", "max-tokens=9")
    assert "\ufffd" in output and "\0" not in output and max(output) > "\x7f"


def test_cues_keep_their_times_and_a_long_one_is_answered_in_parts(llama, tmp_path):
    cues = "1\n00:00:01,000 --> 00:00:02,500\nshort\n\n2\n00:00:04,000 --> 00:00:08,000\n"
    (tmp_path / "in.srt").write_text(cues + "a" * 20 + " " + "b" * 19 + "\n\n")
    element = f"rlxrwkv model={llama[0]} context=40 max-tokens=4"
    output = launch(
        f"filesrc location={tmp_path}/in.srt ! subparse ! {element} ! srtenc ! fdsink sync=false"
    )
    assert [line for line in output.splitlines() if "-->" in line] == [
        "00:00:01,000 --> 00:00:02,500",
        "00:00:04,000 --> 00:00:06,000",
        "00:00:06,000 --> 00:00:08,000",
    ]


def test_a_prompt_file_reads_as_people_save_it(llama, tmp_path):
    (tmp_path / "prompt").write_bytes("Ä:\r\n{}\r\n".encode("utf-16"))
    (tmp_path / "clean").write_text("Ä:\n{}\n")
    settings = ["max-tokens=8"]
    from_file = generate(llama[0], LINES, f"prompt-file={tmp_path}/prompt", *settings)
    assert from_file == generate(llama[0], LINES, f"prompt-file={tmp_path}/clean", *settings)


@pytest.mark.parametrize(("prompt", "same"), [("Q: {} A:", True), ("Q: {} A", False)])
def test_a_prompt_files_last_line_end_counts_except_after_a_colon(llama, tmp_path, prompt, same):
    answers = []
    for end in ("", "\r\n", "\n\n", " \n"):
        (tmp_path / "prompt").write_bytes((prompt + end).encode())
        answers.append(generate(llama[0], LINES, f"prompt-file={tmp_path}/prompt", "max-tokens=8"))
    assert (answers[0] == answers[1]) == same
    assert len(set(answers)) == 1 or not same


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("prompt=hello", "has no {}"),
        ("prompt=" + "{}" * 65, "more than 64 times"),
        ("prompt=Say:{} prompt-file=a", "both prompt and prompt-file"),
        ("prompt-file=/nonexistent", "/nonexistent"),
        ("unit=sentence", "before this element"),
        ("context=16 instruction=abcdefghijkl", "leaves no room in a context of 16"),
        ("task=punctuate", "generates text; choose one that punctuates"),
        ("model=punctuate-en instruction=a", "punctuates text; choose one that generates"),
        ("model=punctuate-en prompt=Say:{}", "punctuates text; choose one that generates"),
    ],
)
def test_bad_settings_are_errors_that_name_the_cause(llama, settings, message):
    assert message in launch_error(f"fdsrc ! rlxrwkv model={llama[0]} {settings} ! fakesink")


def test_weights_that_give_no_numbers_are_an_error(tmp_path, device):
    model, _ = random_text_model(tmp_path, "LlamaForCausalLM")
    model.lm_head.weight.data[200, 3] = np.nan
    model.save_pretrained(tmp_path)
    pipeline = f"fdsrc ! rlxrwkv model={tmp_path} device={device} ! fakesink"
    assert "not a number" in launch_error(pipeline, input="hello\n")


@pytest.mark.parametrize("where", ["cpu", pytest.param("vulkan", marks=pytest.mark.slow)])
def test_smollm2_gives_transformers_greedy_text(where, request, tmp_path):
    folder = hub_model(SMOLLM2)
    device = where if where == "cpu" else request.getfixturevalue("gpu")
    prompt = "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"
    line = "Tell a long story about a café in Zürich."
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    ids = tokenizer(prompt.format(line), return_tensors="pt").input_ids
    expected = model.generate(ids, max_new_tokens=64, do_sample=False)[0, ids.shape[1] :]
    assert len(expected) == 64
    (tmp_path / "prompt").write_text(prompt)
    settings = [f"prompt-file={tmp_path}/prompt", "max-tokens=64", f"device={device}"]
    ours = generate(folder, [line], *settings)
    assert ours == tokenizer.decode(expected).strip() + "\n"
