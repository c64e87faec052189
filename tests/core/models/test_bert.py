import csv
import json

import numpy as np
import pytest
import torch
from scipy.stats import spearmanr

from support import E5, MINILM, cosines, data, embed, hub_model, vectors
from support.checkpoints import random_bert
from support.embedding import LEAST_COSINE, VARIED, counting, reference


@pytest.mark.parametrize("precision", LEAST_COSINE)
@pytest.mark.parametrize("name", [MINILM, E5])
def test_real_models_match_sentence_transformers(name, precision, device):
    model = reference(name)
    lines = [*VARIED, counting(model.max_seq_length - 2)]
    assert len(model.tokenizer(lines[-1]).input_ids) == model.max_seq_length
    ours = embed(lines, f"model={name} device={device} precision={precision}")
    expected = model.encode(lines)
    assert [result["text"] for result in ours] == lines
    assert cosines(vectors(ours), expected).min() >= LEAST_COSINE[precision]
    assert np.linalg.norm(vectors(ours), axis=1) == pytest.approx(1, abs=1e-5)


def test_a_prefix_and_truncation_match_sentence_transformers():
    lines = ["how tall is it", counting(700)]
    expected = reference(E5).encode(lines, prompt="query: ")
    ours = embed(lines, f'model={E5} prefix="query:\\ " overflow=truncate precision=f32')
    assert cosines(vectors(ours), expected).min() >= LEAST_COSINE["f32"]


def test_text_past_the_limit_is_split_and_nothing_is_lost():
    model, line = reference(MINILM), counting(700)
    ours = embed([line], "precision=f32")
    parts = [result["text"] for result in ours]
    assert len(parts) == 3
    assert " ".join(parts) == line
    assert cosines(vectors(ours), model.encode(parts)).min() >= LEAST_COSINE["f32"]


def test_minilm_scores_as_published_on_sts():
    with data("sts/stsb-en-dev.csv").open() as file:
        firsts, seconds, scores = zip(*csv.reader(file), strict=True)
    hub_model(MINILM)
    ours = vectors(embed(firsts + seconds, "precision=f16"))
    similarities = cosines(ours[: len(firsts)], ours[len(firsts) :])
    assert round(100 * spearmanr(similarities, np.array(scores, float)).statistic, 1) == 86.7


@pytest.mark.parametrize(
    ("dtype", "activation", "pooling"),
    [
        (torch.float32, "gelu", "mean_tokens"),
        (torch.float16, "gelu_new", "cls_token"),
        (torch.bfloat16, "relu", "lasttoken"),
    ],
)
def test_random_checkpoints_match_transformers(tmp_path, device, dtype, activation, pooling):
    model, tokenizer = random_bert(tmp_path, dtype, hidden_act=activation)
    modules = [{"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"}]
    (tmp_path / "modules.json").write_text(json.dumps(modules))
    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / "1_Pooling/config.json").write_text(json.dumps({f"pooling_mode_{pooling}": True}))

    lines = [*VARIED[:5], "z" * 94]
    ours = vectors(embed(lines, f"model={tmp_path} device={device} precision=f32"))
    for line, vector in zip(lines, ours, strict=True):
        rows = model(torch.tensor([tokenizer.encode(line).ids]))[0][0].detach().numpy()
        expected = {"mean_tokens": rows.mean(0), "cls_token": rows[0], "lasttoken": rows[-1]}
        assert vector == pytest.approx(expected[pooling], abs=5e-5)


def test_pooling_layer_dimensions_and_normalisation_can_be_chosen(tmp_path):
    model, tokenizer = random_bert(tmp_path)
    ids = torch.tensor([tokenizer.encode("ab c").ids])
    _, first, last = (x[0].detach().numpy() for x in model(ids, output_hidden_states=True)[2])
    expected = {
        "pooling=cls": [last[0]],
        "pooling=last layer=1": [first[-1]],
        "pooling=mean dimensions=5 normalize=off": [last.mean(0)[:5]],
        "pooling=cls dimensions=5 normalize=on": [last[0, :5] / np.linalg.norm(last[0, :5])],
        "pooling=none": last,
    }
    for settings, rows in expected.items():
        ours = embed(["ab c"], f"model={tmp_path} precision=f32 {settings}")
        assert vectors(ours) == pytest.approx(np.array(rows), abs=5e-5), settings
    assert [result.get("text") for result in ours] == [None, "a", "b", "c", None]


@pytest.mark.parametrize(("stored", "setting", "kept"), [(16, 0, 16), (999, 0, 60), (16, 32, 32)])
def test_the_folders_truncate_dim_is_the_default_dimensions(tmp_path, stored, setting, kept):
    random_bert(tmp_path)
    whole = vectors(embed(["a line"], f"model={tmp_path}"))
    settings = {"truncate_dim": stored}
    (tmp_path / "config_sentence_transformers.json").write_text(json.dumps(settings))
    cut = vectors(embed(["a line"], f"model={tmp_path} dimensions={setting}"))
    assert np.array_equal(cut, whole[:, :kept])
