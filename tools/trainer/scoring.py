"""Scores labels on the documents that were held out of training."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .corpus import Corpus
from .labels import NO_MARK, UNKNOWN, Rows
from .tagger import MARKS

MOST_WORDS = 40_000  # of a kind
BIASES = [tenths / 10 for tenths in range(8)]


def f1(guessed: Tensor, true: Tensor) -> float:
    """One F1 over all classes but the first, which is "no mark" or "lower case"."""
    guessed, true = guessed[true != UNKNOWN], true[true != UNKNOWN]
    hits = int(((guessed == true) & (true > 0)).sum())
    return 200 * hits / max(1, int((guessed > 0).sum() + (true > 0).sum()))


def held_out_places(corpus: Corpus) -> dict[str, Tensor]:
    """For each kind that has some, runs of held-out rows from across its documents."""
    samples = {}
    for index, kind in enumerate(corpus.kinds):
        places = corpus.places(index, held_only=True)
        if len(places):
            is_kept = np.arange(len(places)) // 2000 % -(-len(places) // MOST_WORDS) == 0
            samples[kind.name] = torch.from_numpy(places[is_kept])
    return samples


@dataclass
class Answers:
    logits: Tensor  # words x (marks, cases)
    truth: Rows

    def mark_f1(self, bias: float) -> float:
        logits = self.logits[:, :MARKS].clone()
        logits[:, NO_MARK] -= bias
        return f1(logits.argmax(1), torch.tensor(self.truth["mark"].copy()))

    def case_f1(self) -> float:
        return f1(self.logits[:, MARKS:].argmax(1), torch.tensor(self.truth["case"].copy()))


def best_bias(answers: dict[str, Answers]) -> float:
    """What to take from the logit of "no mark". F1 rewards a mark that is nearly as likely."""
    return max(BIASES, key=lambda bias: sum(kind.mark_f1(bias) for kind in answers.values()))


def print_scores(answers: dict[str, Answers], bias: float) -> None:
    if not answers:
        print("the text has too few documents to hold any out, so there are no scores")
        return
    print(f"{'held-out F1':24}{'marks':>8}{'case':>8}")
    for name, kind in answers.items():
        print(f"{name:24}{kind.mark_f1(bias):8.1f}{kind.case_f1():8.1f}", flush=True)
