"""The tagger's WordPiece vocabulary and its first embeddings, both taken from BERT."""

import json
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer

from .tagger import NO_PIECE, PIECES, WIDTH

BERT = "google-bert/bert-base-uncased"
END_PIECE = "[END]"
INT8_DEVIATION = 28


def write_seed(folder: Path) -> None:
    """Writes tokenizer.json and embeddings.npy. This is the only step that needs the network."""
    tokenizer = json.loads(Path(hf_hub_download(BERT, "tokenizer.json")).read_bytes())
    bert_ids = tokenizer["model"]["vocab"]
    bert_ids[END_PIECE] = bert_ids["[SEP]"]
    # English text trains no other pieces, and the model has to be small.
    pieces = ["[UNK]", END_PIECE]
    pieces += [p for p in bert_ids if p.isascii() and not (p[0] == "[" and len(p) > 1)]
    tokenizer["model"] |= {"type": "WordPiece", "vocab": {p: i for i, p in enumerate(pieces)}}
    tokenizer |= {"added_tokens": [], "post_processor": None}

    weights = load_file(hf_hub_download(BERT, "model.safetensors"))
    table = weights["bert.embeddings.word_embeddings.weight"][[bert_ids[p] for p in pieces]]
    table -= table.mean(0)
    _, strengths, directions = torch.linalg.svd(table, full_matrices=False)
    # Half whitened, then rotated so that no channel dominates a row's int8 scale.
    rotation, _ = torch.linalg.qr(torch.randn(WIDTH, WIDTH))
    table = table @ directions[:WIDTH].T / strengths[:WIDTH].sqrt() @ rotation
    table = (table / table.std() * INT8_DEVIATION).round().clamp(-127, 127)

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer, separators=(",", ":")) + "\n")
    np.save(folder / "embeddings.npy", table.numpy().astype(np.int8))


def read_embeddings(folder: Path) -> torch.Tensor:
    return torch.from_numpy(np.load(folder / "embeddings.npy")).float() * 0.3 / INT8_DEVIATION


def word_pieces(folder: Path, words: list[str]) -> torch.Tensor:
    """PIECES ids a word: a long word's first ones and its last. "" is the end of an utterance."""
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    rows = []
    for word, encoding in zip(words, tokenizer.encode_batch(words), strict=True):
        ids = encoding.ids if word else [tokenizer.token_to_id(END_PIECE)]
        if len(ids) > PIECES:
            ids = ids[: PIECES - 1] + ids[-1:]
        rows.append(ids + [NO_PIECE] * (PIECES - len(ids)))
    return torch.tensor(rows)
