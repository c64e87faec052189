"""The training loop."""

import time
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy

from .batches import batches
from .corpus import UNKNOWN, WORD, Corpus
from .tagger import CASES, MARKS, WIDTH, Tagger
from .vocabulary import read_embeddings, word_pieces

PEAK_RATE = 3e-3
WARM_UP_STEPS = 100
COOL_DOWN_SHARE = 0.6
UNTIMED_STEPS = 3  # these compile the layers
# Guessing the next word, among the commonest, is a side task that teaches grammar.
COMMON_WORDS = 4096
NEXT_WORD_WEIGHT = 0.1


def _optimizers(model: nn.Module, on_gpu: bool) -> list[torch.optim.Optimizer]:
    large, small, undecayed = [], [], []
    for name, parameter in model.named_parameters():
        if name.endswith(("_proj.weight", "key.weight", "value.weight")):
            large.append(parameter)
        elif parameter.ndim == 2 and name.endswith(".weight") and "embeddings" not in name:
            small.append(parameter)
        else:
            undecayed.append(parameter)
    groups = [{"params": small, "weight_decay": 0.1}, {"params": undecayed, "weight_decay": 0.0}]
    return [
        # Muon works in bf16, which takes many CPUs over ten seconds a step.
        torch.optim.Muon(large, weight_decay=0.1, adjust_lr_fn="match_rms_adamw")
        if on_gpu
        else torch.optim.AdamW(large, weight_decay=0.1),
        torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=on_gpu),
    ]


def _label_loss(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    marks, cases = torch.split(logits.view(-1, MARKS + CASES).float(), [MARKS, CASES], dim=1)
    true_marks, true_cases = labels.view(-1, 2).unbind(1)
    mark_loss = cross_entropy(marks, true_marks, ignore_index=UNKNOWN)
    return mark_loss + cross_entropy(cases, true_cases, ignore_index=UNKNOWN)


def train(
    corpus: Corpus, seed_folder: Path, seconds: float, streams: int, steps: int | None
) -> Tagger:
    on_gpu = torch.cuda.is_available()
    device = torch.device("cuda" if on_gpu else "cpu")
    torch.set_float32_matmul_precision("high")
    counts = np.bincount(np.concatenate(corpus.passages)[:, WORD], minlength=len(corpus.words))
    ranks = torch.from_numpy(np.argsort(np.argsort(-counts)).clip(max=COMMON_WORDS - 1)).to(device)
    pieces = word_pieces(seed_folder, corpus.words).to(device)

    embeddings = read_embeddings(seed_folder)
    model, next_word = Tagger(len(embeddings)), nn.Linear(WIDTH, COMMON_WORDS)
    model.embeddings.weight.data = embeddings
    trained = nn.ModuleList([model, next_word]).to(device)
    if on_gpu:
        for layer in model.layers:
            layer.compile(dynamic=False)
    optimizers = _optimizers(trained, on_gpu)

    states, start = model.empty_state(streams), 0.0
    for step, batch in enumerate(batches(corpus.passages, streams, seed=0), 1):
        if step <= UNTIMED_STEPS:
            start = time.monotonic()
        left = 1 - (step / steps if steps else (time.monotonic() - start) / seconds)
        if left <= 0:
            print(f"{step} steps, {step * batch.words.size / counts.sum():.1f} epochs")
            break
        words, labels, following, keep = (
            torch.from_numpy(array).to(device).long()
            for array in (batch.words, batch.labels, batch.following, batch.keeps_state)
        )
        with torch.autocast(device.type, torch.bfloat16, enabled=on_gpu):
            hidden, states = model(pieces[words], states, keep.float())
            loss = _label_loss(model.classifier(hidden), labels)
            side_loss = cross_entropy(next_word(hidden).flatten(0, 1), ranks[following].flatten())
        trained.zero_grad()
        torch.autograd.backward(loss + NEXT_WORD_WEIGHT * side_loss)
        nn.utils.clip_grad_norm_(trained.parameters(), 1.0)
        for optimizer in optimizers:
            for group in optimizer.param_groups:
                group["lr"] = PEAK_RATE * min(1, step / WARM_UP_STEPS, left / COOL_DOWN_SHARE)
            optimizer.step()
        if step % 500 == 1:
            print(f"step {step}: loss {loss:.4f}, next word {side_loss:.3f}", flush=True)
    return model
