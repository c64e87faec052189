import copy

import numpy as np
import pytest
import torch
import transformers

from support import BUILD, cosines, data, hub_model, json_lines, rlx, run, vectors
from support.audio import RATE, WAV2VEC2, WHISPER, as_bytes, embed_sound, noise, read
from support.checkpoints import random_wav2vec2, random_whisper

LEAST_COSINE = {"f32": 0.9999, "f16": 0.999}
WARBLE = noise(3.7, 1) * np.sin(np.arange(59200) / 900, dtype="f4") + 0.01


def log_mel(samples, bins=80):
    extractor = transformers.WhisperFeatureExtractor(feature_size=bins)
    frames = extractor(samples, sampling_rate=RATE, padding=False).input_features[0]
    return frames[:, : frames.shape[1] // 2 * 2]


@torch.no_grad()
def reference_frames(model, samples, layer=None):
    if isinstance(model, transformers.Wav2Vec2Model):
        values = transformers.Wav2Vec2FeatureExtractor()(samples, sampling_rate=RATE).input_values
    else:
        values, model = [log_mel(samples)], copy.deepcopy(model.encoder)
        model.config.max_source_positions = positions = values[0].shape[1] // 2
        table = model.embed_positions.weight[:positions]
        model.embed_positions = torch.nn.Embedding.from_pretrained(table)
    output = model(torch.tensor(np.array(values)), output_hidden_states=True)
    return (output.hidden_states[layer] if layer else output.last_hidden_state)[0].numpy()


@pytest.mark.parametrize(("count", "bins"), [(400, 80), (16161, 80), (59200, 128)])
def test_log_mel_matches_transformers(count, bins):
    done = run(BUILD / "tests/probe", "log-mel", bins, input=as_bytes(WARBLE[:count]))
    ours = np.frombuffer(done.stdout, "<f4").reshape(-1, bins)
    assert ours == pytest.approx(log_mel(WARBLE[:count], bins).T, abs=1e-4)


MAKERS = {
    "whisper": random_whisper,
    "wav2vec2-base": random_wav2vec2,
    "wav2vec2-large": lambda folder: random_wav2vec2(
        folder, do_stable_layer_norm=True, feat_extract_norm="layer", conv_bias=True
    ),
}


@pytest.mark.parametrize("family", MAKERS)
def test_random_checkpoints_match_transformers_window_by_window(tmp_path, device, family):
    model, window = MAKERS[family](tmp_path), 1111 * 16
    settings = f"model={tmp_path} device={device} precision=f32 window=1111 hop=0"
    parts = [WARBLE[start : start + window] for start in range(0, len(WARBLE), window)]
    expected = [reference_frames(model, part) for part in parts]
    frames = vectors(embed_sound(WARBLE, f"{settings} pooling=none"))
    assert frames == pytest.approx(np.concatenate(expected), abs=5e-4)

    means = [reference_frames(model, part, layer=1).mean(0) for part in parts]
    assert vectors(embed_sound(WARBLE, f"{settings} layer=1")) == pytest.approx(
        np.array(means), abs=5e-4
    )


@pytest.mark.parametrize("precision", LEAST_COSINE)
@pytest.mark.parametrize(
    ("name", "seconds", "where"),
    [
        (WHISPER, 30, "cpu"),
        (WHISPER, 3, "vulkan"),
        (WAV2VEC2, 5, "cpu"),
        pytest.param(WAV2VEC2, 2, "vulkan", marks=pytest.mark.slow),
    ],
)
def test_real_models_match_transformers(request, name, seconds, where, precision):
    samples = np.tile(read(data("speech/jfk.wav")), 3)[: seconds * RATE]
    expected = reference_frames(transformers.AutoModel.from_pretrained(hub_model(name)), samples)
    device = "cpu" if where == "cpu" else request.getfixturevalue("gpu")
    settings = f"model={name} device={device} precision={precision} window={seconds}000 hop=0"
    ours = vectors(embed_sound(samples, f"{settings} pooling=none"))
    assert cosines(ours, expected).min() >= LEAST_COSINE[precision]


def test_bench_counts_seconds_and_times_log_mel_apart(small_whisper):
    (line,) = json_lines(rlx("bench", "--json", "--random-weights", small_whisper, "2x4").stdout)
    assert line["p50_ms"] > 0 and line["log_mel_ms"] > 0
    assert "limit" in rlx("bench", small_whisper, "1x5", check=False).errors
