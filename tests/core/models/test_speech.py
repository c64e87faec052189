"""Parakeet and Whisper against transformers."""

import numpy as np
import pytest
import torch
import transformers

from support import BUILD, data, hub_model, json_lines, launch_error, rlx, run
from support.audio import PARAKEET, PARAKEET_TDT, RATE, RAW, as_bytes, noise, read, transcribe
from support.checkpoints import change_config
from support.speech_models import (
    GERMAN,
    NO_TIMESTAMPS,
    START,
    TEXT_TOKENS,
    TRANSCRIBE,
    random_parakeet,
    random_whisper_with_decoder,
)

TOKEN = 1280
WARBLE = noise(4.8, 1) * np.sin(np.arange(60 * TOKEN) / 900, dtype="f4")


def probe(model, device, precision, samples, *numbers):
    command = [BUILD / "tests/speech-probe", model, device, precision, *numbers]
    return np.frombuffer(run(*command, input=as_bytes(samples)).stdout, "<f4")


def parakeet_input(model, samples):
    """NeMo's features, from torch's transform and transformers' filters. Its own extractor would
    need librosa."""
    bins = model.config.encoder_config.num_mel_bins
    filters = transformers.audio_utils.mel_filter_bank(257, bins, 0, 8000, RATE, "slaney", "slaney")
    wave = torch.tensor(np.append(samples[0], samples[1:] - 0.97 * samples[:-1]))
    window = torch.hann_window(400, periodic=False)
    spectrum = torch.stft(wave, 512, 160, 400, window, pad_mode="constant", return_complex=True)
    logs = torch.log(spectrum.abs().T[:-1] ** 2 @ torch.tensor(filters).float() + 2**-24)
    return ((logs - logs.mean(0)) / (logs.std(0) + 1e-5))[None]


@torch.no_grad()
def parakeet_rows(model, samples):
    features = parakeet_input(model, samples)
    if isinstance(model, transformers.ParakeetForCTC):
        return model(features).logits[0].numpy()
    return model.get_audio_features(features).pooler_output[0].numpy()


def parakeet_tokens(model, samples):
    features = parakeet_input(model, samples)
    mask = torch.ones(features.shape[:2], dtype=torch.bool)
    if isinstance(model, transformers.ParakeetForCTC):
        tokens = model.generate(features)[0].unique_consecutive()
    else:
        tokens = model.generate(input_features=features, attention_mask=mask).sequences[0]
    return [token for token in tokens.tolist() if token != model.config.vocab_size - 1]


@pytest.mark.parametrize("head", ["ctc", "tdt"])
def test_random_parakeets_match_transformers(tmp_path, device, head):
    model = random_parakeet(tmp_path, head)
    expected = parakeet_rows(model, WARBLE)
    rows = probe(tmp_path, device, "f32", WARBLE, 37).reshape(expected.shape)
    assert rows == pytest.approx(expected, abs=2e-3)

    settings = f"model={tmp_path} device={device} precision=f32 min-confidence=0"
    words = [f"t{token}" for token in parakeet_tokens(model, WARBLE) if token < TEXT_TOKENS]
    assert len(words) > 5 and len(set(words)) > 2
    assert [word for word, _, _ in transcribe(WARBLE, settings)] == words


@pytest.mark.slow
@pytest.mark.parametrize("name", [PARAKEET, PARAKEET_TDT])
def test_real_parakeets_match_transformers(name):
    folder, samples = hub_model(name), read(data("speech/jfk.wav"))[: 137 * TOKEN]
    kind = transformers.ParakeetForCTC if name == PARAKEET else transformers.ParakeetForTDT
    model = kind.from_pretrained(folder, dtype=torch.float32)
    expected = parakeet_rows(model, samples)
    rows = probe(folder, "cpu", "f32", samples, 100).reshape(expected.shape)
    assert rows == pytest.approx(expected, abs=1e-3 * float(np.abs(expected).max()))

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    text = tokenizer.backend_tokenizer.decode(parakeet_tokens(model, samples))
    heard = transcribe(samples, f"model={name} precision=f32")
    assert [word for word, _, _ in heard] == text.split()


def whisper_input(model, samples):
    seconds = model.config.max_source_positions // 50
    extractor = transformers.WhisperFeatureExtractor(chunk_length=seconds)
    return extractor(samples, sampling_rate=RATE, return_tensors="pt").input_features


def whisper_steps(folder, model, device, samples, prompt, count):
    """Our scores, logits and tokens."""
    frames = len(model.generation_config.alignment_heads) * model.config.max_source_positions
    steps = probe(folder, device, "f32", samples, count, *prompt)
    steps = steps.reshape(-1, frames + model.config.vocab_size + 1)
    return steps[:, :frames], steps[:, frames:-1], steps[:, -1].astype(int).tolist()


def whisper_tokens(model, samples, language, count):
    tokens = model.generate(
        whisper_input(model, samples), language=language, task="transcribe", max_new_tokens=count
    )
    return tokens[0].tolist()


def test_a_random_whisper_matches_transformers(tmp_path, device):
    model, samples = random_whisper_with_decoder(tmp_path), WARBLE[: 3 * RATE]
    prompt = [START, GERMAN, TRANSCRIBE, NO_TIMESTAMPS]
    scores, logits, tokens = whisper_steps(tmp_path, model, device, samples, prompt, 20)
    assert tokens == whisper_tokens(model, samples, "de", 20)

    with torch.no_grad():
        ids = torch.tensor([prompt + tokens[:-1]])
        output = model(whisper_input(model, samples), decoder_input_ids=ids, output_attentions=True)
    assert logits == pytest.approx(output.logits[0, 3:].numpy(), abs=1e-3)
    heads = model.generation_config.alignment_heads
    expected = torch.stack([output.cross_attentions[at][0, head, 3:] for at, head in heads], 1)
    weights = torch.tensor(scores).reshape(expected.shape).softmax(-1)
    assert weights.numpy() == pytest.approx(expected.numpy(), abs=1e-4)


@pytest.mark.parametrize(
    "size", ["tiny", *(pytest.param(size, marks=pytest.mark.slow) for size in ("base", "small"))]
)
def test_real_whispers_give_transformers_tokens(size):
    folder, samples = hub_model(f"openai/whisper-{size}"), read(data("speech/de/fleurs_001.opus"))
    model = transformers.WhisperForConditionalGeneration.from_pretrained(folder)
    settings = model.generation_config
    prompt = [settings.decoder_start_token_id, settings.lang_to_id["<|de|>"]]
    prompt += [settings.task_to_id["transcribe"], settings.no_timestamps_token_id]
    *tokens, end = whisper_steps(folder, model, "cpu", samples, prompt, 100)[2]
    assert (tokens, end) == (whisper_tokens(model, samples, "de", 100), settings.eos_token_id)


def test_bench_times_parakeet_and_whispers_decoder(tmp_path):
    random_parakeet(tmp_path / "parakeet", "ctc")
    (tmp_path / "whisper").mkdir()
    random_whisper_with_decoder(tmp_path / "whisper")
    for arguments in [(tmp_path / "parakeet", "1x2"), ("--decoder", tmp_path / "whisper", "2x1")]:
        (line,) = json_lines(rlx("bench", "--json", "--random-weights", *arguments).stdout)
        assert line["p50_ms"] > 0


def test_folders_that_cannot_run_say_why(tmp_path):
    def error():
        return launch_error(f"{RAW} ! rlxtranscribe model={tmp_path} ! fakesink")

    random_parakeet(tmp_path, "tdt")
    change_config(tmp_path, durations=[1, "two"])
    assert '"durations" must list' in error()
    change_config(tmp_path, encoder_config=3)
    assert '"encoder_config" must be an object' in error()

    random_whisper_with_decoder(tmp_path)
    (tmp_path / "generation_config.json").write_text('{"alignment_heads": [[9, 0]]}')
    assert '"alignment_heads" is missing, or does not fit' in error()
