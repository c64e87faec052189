"""BERT's relatives, ModernBERT, and decoders as embedders."""

import json

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules

from support import MULTILINGUAL, cosines, embed, hub_model, launch_error, vectors
from support.checkpoints import change_config, random_text_model
from support.embedding import LEAST_COSINE, VARIED, counting, reference

GRANITE = "ibm-granite/granite-embedding-small-english-r2"
LARGER = [
    "distilbert/distilbert-base-uncased",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
    "sentence-transformers/all-mpnet-base-v2",
    "answerdotai/ModernBERT-base",
]
LINES = ["a", "Où est passé l'été ?", counting(70)]


@pytest.mark.parametrize("precision", LEAST_COSINE)
@pytest.mark.parametrize(
    "name", [GRANITE, MULTILINGUAL, *(pytest.param(n, marks=pytest.mark.slow) for n in LARGER)]
)
def test_real_models_match_sentence_transformers(name, precision, device):
    lines = [*VARIED, counting(150)]
    expected = reference(name).encode(lines)
    ours = embed(lines, f"model={name} device={device} precision={precision} overflow=truncate")
    assert cosines(vectors(ours), expected).min() >= LEAST_COSINE[precision]


@pytest.mark.slow
@pytest.mark.parametrize("precision", LEAST_COSINE)
def test_modernbert_reads_8192_tokens(precision):
    line, model = counting(9000), reference(GRANITE)
    assert model.max_seq_length == 8192 < len(model.tokenizer(line).input_ids)
    ours = embed([line], f"model={GRANITE} precision={precision} overflow=truncate")
    assert cosines(vectors(ours), model.encode([line])).min() >= LEAST_COSINE[precision]


def test_text_past_the_limit_is_split_with_a_unigram_tokenizer():
    hub_model(MULTILINGUAL)
    line = "今日はいい天気ですね。" * 40 + " Größe mañana" * 60
    parts = [result["text"] for result in embed([line], f"model={MULTILINGUAL}")]
    assert len(parts) > 2 and "".join(parts).replace(" ", "") == line.replace(" ", "")


GROUPED = {"num_key_value_heads": 2, "head_dim": 24}
SLIDING = ["sliding_attention", "full_attention", "sliding_attention"]
GEMMA = GROUPED | {"sliding_window": 20, "layer_types": SLIDING, "query_pre_attn_scalar": 10}
RANDOM = {
    "distilbert": ("DistilBertForMaskedLM", {"hidden_dim": 100}),
    "roberta": ("RobertaModel", {"max_position_embeddings": 600}),
    "xlm-roberta": ("XLMRobertaForMaskedLM", {"max_position_embeddings": 600}),
    "mpnet": ("MPNetModel", {"pad_token_id": 1}),
    "modernbert": ("ModernBertModel", {"local_attention": 14}),
    "modernbert, norm bias": ("ModernBertForMaskedLM", {"norm_bias": True}),
    "qwen3": ("Qwen3Model", GROUPED),
    "gemma3": ("Gemma3TextModel", GEMMA),
    "gemma3, both ways": ("Gemma3TextModel", GEMMA | {"use_bidirectional_attention": True}),
}


@pytest.mark.parametrize("case", RANDOM)
def test_random_checkpoints_match_transformers(tmp_path, device, case):
    kind, settings = RANDOM[case]
    model, tokenizer = random_text_model(tmp_path, kind, **settings)
    ours = vectors(embed(LINES, f"model={tmp_path} device={device} precision=f32 pooling=none"))
    with torch.no_grad():
        rows = [model.base_model(torch.tensor([tokenizer.encode(x).ids]))[0][0] for x in LINES]
    assert len(ours) > 200 and np.abs(ours - torch.cat(rows).numpy()).max() <= 2e-4


@pytest.mark.parametrize(
    ("case", "pooling"), [("qwen3", "lasttoken"), ("gemma3, both ways", "mean")]
)
def test_dense_modules_match_sentence_transformers(tmp_path, device, case, pooling):
    random_text_model(tmp_path / "bare", RANDOM[case][0], **RANDOM[case][1])
    stages = [modules.Transformer(str(tmp_path / "bare")), modules.Pooling(64, pooling)]
    stages += [modules.Dense(64, 96), modules.Dense(96, 30, False, torch.nn.Identity())]
    model = SentenceTransformer(modules=[*stages, modules.Normalize()], device="cpu")
    model.save(str(tmp_path / "whole"), create_model_card=False)
    ours = embed(LINES, f"model={tmp_path}/whole device={device} precision=f32")
    assert vectors(ours) == pytest.approx(model.encode(LINES, batch_size=1), abs=2e-5)


def test_a_bare_language_model_pools_as_in_sentence_transformers(tmp_path):
    random_text_model(tmp_path, "LlamaForCausalLM")
    expected = SentenceTransformer(str(tmp_path), device="cpu").encode(LINES, batch_size=1)
    assert vectors(embed(LINES, f"model={tmp_path} precision=f32")) == pytest.approx(
        expected, abs=2e-4
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rope_scaling": {"rope_type": "yarn"}}, 'rope_type "yarn" is not supported'),
        ({"rope_scaling": {"rope_type": "linear"}}, '"factor" must be a positive number'),
        ({"partial_rotary_factor": 0.5}, '"partial_rotary_factor" must be 1'),
        ({"attn_logit_softcapping": 50}, '"attn_logit_softcapping" is not supported'),
        ({"layer_types": ["full_attention"]}, "of layer 1"),
        ({"num_key_value_heads": 3}, "must divide num_attention_heads"),
        ({"head_dim": 20}, "config.json"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(tmp_path, settings, message):
    random_text_model(tmp_path, "Gemma3TextModel", **GEMMA)
    change_config(tmp_path, **settings)
    assert message in launch_error(f"fdsrc ! rlxembed model={tmp_path} ! fakesink")


def test_weights_in_shards_load(tmp_path):
    model, _ = random_text_model(tmp_path, "Qwen3Model", **GROUPED)
    whole = embed(LINES, f"model={tmp_path}")
    (tmp_path / "model.safetensors").unlink()
    model.save_pretrained(tmp_path, max_shard_size="150kB")
    assert len(list(tmp_path.glob("*.safetensors"))) > 2
    assert embed(LINES, f"model={tmp_path}") == whole

    (tmp_path / "model.safetensors.index.json").write_text(
        json.dumps({"weight_map": {"a": "../b"}})
    )
    assert "a file beside it" in launch_error(f"fdsrc ! rlxembed model={tmp_path} ! fakesink")
