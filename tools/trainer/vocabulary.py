"""The `seed` step: the tagger's vocabulary and first embeddings, from a pretrained encoder."""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from torch import Tensor

from . import TrainerError
from .corpus import Corpus
from .labels import lower_case
from .pretrained import load_encoder, word_embeddings
from .tagger import NO_PIECE, PIECES

TOKENIZER, EMBEDDINGS = "tokenizer.json", "embeddings.npy"
UNKNOWN_PIECE, END_PIECE = "[UNK]", "[END]"
INT8_DEVIATION, FIRST_DEVIATION = 28, 0.3
LEAST_LETTER_SHARE = 1e-7


def _wordpiece(pieces: list[str], strips_accents: bool) -> Tokenizer:
    ids = {piece: index for index, piece in enumerate(pieces)}
    tokenizer = Tokenizer(models.WordPiece(ids, unk_token=UNKNOWN_PIECE))
    cleaning = normalizers.BertNormalizer(strip_accents=strips_accents, lowercase=True)
    # Accents tell "qué" from "que", so they must read the same however they were typed.
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFC(), cleaning])
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    return tokenizer


def _lower_case_pieces(source: Tokenizer, name: str) -> dict[str, int]:
    """The source's pieces in WordPiece's notation, with their ids there."""
    ids = source.get_vocab()
    is_sentencepiece = any(piece.startswith("\u2581") for piece in ids)
    if not is_sentencepiece and not isinstance(source.model, models.WordPiece):
        raise TrainerError(
            f'"{name}" has neither a WordPiece nor a SentencePiece vocabulary; '
            "seed from a model such as FacebookAI/xlm-roberta-base"
        )
    pieces: dict[str, int] = {}
    # Of "Haus" and "haus", the first is the commoner.
    for piece in sorted(ids, key=ids.__getitem__):
        text = lower_case(piece)
        if is_sentencepiece:
            text = text[1:] if text.startswith("\u2581") else "##" + text
        if text.removeprefix("##"):
            pieces.setdefault(text, ids[piece])
    # With each letter at hand in both places, every word can be spelled.
    for text, index in list(pieces.items()):
        if len(letter := text.removeprefix("##")) == 1:
            pieces.setdefault(letter, index)
            pieces.setdefault("##" + letter, index)
    return pieces


def _most_used(corpus: Corpus, pieces: list[str], strips_accents: bool, count: int) -> list[str]:
    shares = np.mean([corpus.word_shares(language) for language in corpus.languages], axis=0)
    tokenizer = _wordpiece([UNKNOWN_PIECE, *pieces], strips_accents)
    uses: dict[str, float] = defaultdict(float)
    letters: dict[str, float] = defaultdict(float)
    for share, encoding in zip(shares, tokenizer.encode_batch(corpus.words), strict=True):
        for piece in encoding.tokens:
            uses[piece] += share
            for letter in piece.removeprefix("##"):
                letters[letter] += share
    for letter, share in letters.items():
        if share >= LEAST_LETTER_SHARE:
            uses[letter] += 1
            uses["##" + letter] += 1
    return sorted(uses.keys() & pieces, key=lambda piece: (-uses[piece], piece))[:count]


def _narrow(table: Tensor, width: int) -> Tensor:
    """The leading directions, half whitened, then rotated so that no column sets a row's scale."""
    table = table - table.mean(0)
    _, strengths, directions = torch.linalg.svd(table, full_matrices=False)
    rank = min(width, len(strengths) - 1)
    rotation, _ = torch.linalg.qr(torch.randn(width, width))
    narrowed: Tensor = table @ directions[:rank].T / strengths[:rank].sqrt() @ rotation[:rank]
    return narrowed / narrowed.std()


def write_seed(work: Path, name: str, piece_count: int, width: int) -> None:
    corpus = Corpus.load(work)
    encoder, source = load_encoder(name)
    ids = _lower_case_pieces(source, name)
    strips_accents = bool(source.normalizer) and "é" not in source.normalizer.normalize_str("é")
    pieces = _most_used(corpus, list(ids), strips_accents, piece_count - 2)
    table = word_embeddings(encoder).get_parameter("weight").detach()
    table = torch.cat([torch.randn(2, width), _narrow(table[[ids[p] for p in pieces]], width)])

    tokenizer = _wordpiece([UNKNOWN_PIECE, END_PIECE, *pieces], strips_accents)
    text = json.dumps(json.loads(tokenizer.to_str()), ensure_ascii=False, separators=(",", ":"))
    (work / TOKENIZER).write_text(text + "\n", encoding="utf-8")
    np.save(work / EMBEDDINGS, (table * INT8_DEVIATION).round().clamp(-127, 127).char().numpy())
    print(f"{len(table):,} pieces of width {width}")


def read_embeddings(work: Path) -> Tensor:
    if not (work / EMBEDDINGS).is_file():
        raise TrainerError(f'no vocabulary in {work}; run "seed" first')
    return torch.from_numpy(np.load(work / EMBEDDINGS)).float() * FIRST_DEVIATION / INT8_DEVIATION


def piece_table(tokenizer: Tokenizer, words: list[str], most: int) -> Tensor:
    """So many ids a word. A long word keeps its first ones, and its last for the inflection."""
    rows = []
    for encoding in tokenizer.encode_batch_fast(words, add_special_tokens=False):
        ids = encoding.ids
        if len(ids) > most:
            ids = ids[: most - 1] + ids[-1:]
        rows.append(ids + [NO_PIECE] * (most - len(ids)))
    return torch.from_numpy(np.array(rows, dtype=np.int64))


def word_pieces(folder: Path, words: list[str]) -> Tensor:
    """The tagger's input for each word. "" is the end of an utterance."""
    tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
    table = piece_table(tokenizer, words, PIECES)
    table[torch.tensor([not word for word in words]), 0] = tokenizer.get_vocab()[END_PIECE]
    return table
