"""The `teach` step: fine-tunes a large encoder, which then labels the whole corpus.

The teacher sees the text on both sides of a word, and is told which kind of text it is, since
transcribers differ in their habits. The tagger has to guess both.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from . import TrainerError
from .corpus import Corpus
from .labels import UNKNOWN
from .lessons import FEATURE_SCALE, FEATURES, Lessons
from .pretrained import load_encoder, word_embeddings
from .schedule import Schedule, Ticker, best_device, mixed_precision
from .scoring import Answers, held_out_places, print_scores
from .tagger import CASES, MARKS, NO_PIECE
from .vocabulary import piece_table

SPAN = 382  # pieces in a window, between the encoder's two special tokens
LEFT_EDGE, RIGHT_EDGE = 22, 12  # a window's ends lack context, so its neighbours label them
MOST_PIECES = 6  # of a word
ENCODER_RATE, HEAD_RATE = 5e-5, 5e-4
FEATURE_DEPTH = 0.75


@dataclass
class Pieces:
    """A text as the teacher reads it. A word's labels belong to its last piece."""

    ids: Tensor
    kinds: Tensor  # of each piece
    lasts: Tensor  # for each word, where its last piece is

    def windows(self, starts: Tensor) -> Tensor:
        """The places of each window's pieces. The text wraps round at its ends."""
        return (starts[:, None] + torch.arange(SPAN, device=starts.device)) % len(self.ids)


class Teacher(nn.Module):
    def __init__(self, encoder: nn.Module, tokenizer: Tokenizer, kind_count: int) -> None:
        super().__init__()
        self.encoder, self.tokenizer = encoder, tokenizer
        self.frame = tokenizer.encode("").ids
        stacks = [module for module in encoder.modules() if isinstance(module, nn.ModuleList)]
        if len(self.frame) != 2 or not stacks:
            raise TrainerError("the teacher must be an encoder such as BERT, RoBERTa or XLM-R")
        self.layers = list(stacks[0])
        self.layers[round(len(self.layers) * FEATURE_DEPTH) - 1].register_forward_hook(self._keep)
        self.inner = torch.empty(0)
        # Most pieces are rare in a short run, and would only be left behind by the common ones.
        width = word_embeddings(encoder).requires_grad_(False).get_parameter("weight").shape[1]
        self.kinds = nn.Parameter(torch.zeros(kind_count, width))
        self.head = nn.Linear(width, MARKS + CASES)

    def _keep(self, _layer: nn.Module, _inputs: object, output: Tensor | tuple[Tensor]) -> None:
        self.inner = (output if isinstance(output, Tensor) else output[0]).detach()

    def cut(self, words: list[str], indices: Tensor, kinds: Tensor) -> Pieces:
        table = piece_table(self.tokenizer, [" " + word for word in words], MOST_PIECES)
        table[table[:, 0] == NO_PIECE, 0] = self.frame[1]
        table = table.to(indices.device, torch.int32)
        counts = (table != NO_PIECE).sum(1)[indices]
        parts = (table[part] for part in torch.split(indices, 1 << 24))
        ids = torch.cat([part[part != NO_PIECE] for part in parts])
        return Pieces(ids, kinds.repeat_interleave(counts), counts.cumsum(0) - 1)

    def forward(self, text: Pieces, places: Tensor) -> tuple[Tensor, Tensor]:
        """Each piece's logits, and its row in the inner layer."""
        ids = nn.functional.pad(text.ids[places], (1, 0), value=self.frame[0])
        ids = nn.functional.pad(ids, (0, 1), value=self.frame[1])
        kinds = nn.functional.embedding(text.kinds[places].long(), self.kinds)
        rows = word_embeddings(self.encoder)(ids) + nn.functional.pad(kinds, (0, 0, 1, 1))
        hidden = self.encoder(inputs_embeds=rows).last_hidden_state
        return self.head(hidden).float()[:, 1:-1], self.inner[:, 1:-1]


def _fine_tune(
    teacher: Teacher, corpus: Corpus, text: Pieces, schedule: Schedule, batch: int
) -> None:
    device = text.ids.device
    truth = np.stack([corpus.rows["mark"], corpus.rows["case"]], 1)
    truth[corpus.by_row("held") != 0] = UNKNOWN
    labels = torch.full((len(text.ids), 2), UNKNOWN, dtype=torch.int8, device=device)
    labels[text.lasts] = torch.from_numpy(truth).to(device)
    starts, lengths = (
        torch.tensor(corpus.passages[f].copy(), device=device) for f in ("start", "length")
    )
    odds = (torch.from_numpy(corpus.passage_weights()).to(device) * lengths).cumsum(0)

    groups = [
        {
            "params": [p for p in teacher.encoder.parameters() if p.requires_grad],
            "peak": ENCODER_RATE,
        },
        {"params": [teacher.kinds, *teacher.head.parameters()], "peak": HEAD_RATE},
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=device.type == "cuda")
    ticker, step = Ticker(20), 0
    for step, rate in enumerate(schedule.rates(), 1):
        draws = torch.rand(2, batch, dtype=torch.float64, device=device)
        passages = torch.searchsorted(odds, draws[0] * odds[-1])
        middles = text.lasts[starts[passages] + (draws[1] * lengths[passages]).long()]
        places = text.windows(middles - SPAN // 2)
        with mixed_precision(device):
            logits = teacher(text, places)[0].flatten(0, 1)
        marks, cases = labels[places].flatten(0, 1).long().unbind(1)
        loss = cross_entropy(logits[:, :MARKS], marks, ignore_index=UNKNOWN)
        loss += cross_entropy(logits[:, MARKS:], cases, ignore_index=UNKNOWN)
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(teacher.parameters(), 1.0)
        for group in optimizer.param_groups:
            group["lr"] = group["peak"] * rate
        optimizer.step()
        optimizer.zero_grad()
        if ticker.is_due():
            print(f"{ticker.elapsed()}, step {step}: loss {loss.item():.4f}", flush=True)
    print(f"fine-tuned for {step} steps in {ticker.elapsed()}", flush=True)


def _whitening(teacher: Teacher, text: Pieces, batch: int) -> tuple[Tensor, Tensor]:
    """The inner layer's mean, and the matrix that gives its main directions equal deviations."""
    samples = []
    is_last = torch.zeros_like(text.ids, dtype=torch.bool).index_fill(0, text.lasts, True)
    for _ in range(4):
        places = text.windows(torch.randint(len(text.ids), (batch,), device=text.ids.device))
        samples.append(teacher(text, places)[1][is_last[places]].float())
    sample = torch.cat(samples)
    variances, directions = torch.linalg.eigh(sample.T.cov().cpu())
    matrix = (directions / variances.clamp(min=1e-6).sqrt())[:, -FEATURES:].to(sample.device)
    return sample.mean(0), nn.functional.pad(matrix, (0, FEATURES - matrix.shape[1]))


@torch.no_grad()
def give_lessons(teacher: Teacher, text: Pieces, batch: int) -> Lessons:
    device, hop = text.ids.device, SPAN - LEFT_EDGE - RIGHT_EDGE
    mean, whitening = _whitening(teacher, text, batch)
    lessons = Lessons(
        torch.empty(len(text.lasts), MARKS + CASES, dtype=torch.float16, device=device),
        torch.empty(len(text.lasts), FEATURES, dtype=torch.int8, device=device),
    )
    firsts = torch.arange(0, len(text.ids) + batch * hop, batch * hop, device=device)
    word_bounds = torch.searchsorted(text.lasts, firsts).tolist()
    starts, ticker = torch.arange(batch, device=device) * hop - LEFT_EDGE, Ticker(20)
    for index, first in enumerate(firsts[:-1].tolist()):
        logits, inner = teacher(text, text.windows(first + starts))
        words = slice(word_bounds[index], word_bounds[index + 1])
        lasts = text.lasts[words] - first
        at = lasts // hop, lasts % hop + LEFT_EDGE
        lessons.probabilities[words, :MARKS] = logits[at][:, :MARKS].softmax(1)
        lessons.probabilities[words, MARKS:] = logits[at][:, MARKS:].softmax(1)
        features = (inner[at].float() - mean) @ whitening * FEATURE_SCALE
        lessons.features[words] = features.round().clamp(-127, 127)
        if ticker.is_due():
            print(f"{ticker.elapsed()}: labelled {first / len(text.ids):.0%}", flush=True)
    print(f"labelled {len(text.lasts):,} words in {ticker.elapsed()}", flush=True)
    return lessons


def teach(work: Path, name: str, schedule: Schedule, batch: int | None) -> Teacher:
    corpus, device = Corpus.load(work), best_device()
    on_gpu = device.type == "cuda"
    batch = batch or (40 if on_gpu else 2)
    # It stays in evaluation mode: in less than a pass over the text, dropout would only slow it.
    teacher = Teacher(*load_encoder(name), len(corpus.kinds)).to(device).eval()
    if on_gpu:
        for layer in teacher.layers:
            layer.forward = torch.compile(layer.forward, dynamic=False)
    indices = torch.tensor(corpus.rows["word"].copy(), device=device)
    text = teacher.cut(corpus.words, indices, torch.from_numpy(corpus.by_row("kind")).to(device))

    _fine_tune(teacher, corpus, text, schedule, batch)
    if on_gpu:
        teacher.bfloat16()
    lessons = give_lessons(teacher, text, 4 * batch)
    lessons.save(work)
    answers = {
        kind: Answers(lessons.probabilities[at].float().log().cpu(), corpus.rows[at.numpy()])
        for kind, at in held_out_places(corpus).items()
    }
    print_scores(answers, bias=0)
    return teacher
