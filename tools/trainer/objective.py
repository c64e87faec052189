"""What the tagger is trained towards: the labels, and two side tasks."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot

from .batches import STEPS, Batch, looking_back
from .corpus import Corpus
from .labels import UNKNOWN
from .lessons import FEATURE_SCALE, FEATURES, Lessons
from .tagger import CASES, LOOKAHEAD, MARKS, Tagger

TRUTH_SHARE = 0.2  # of a target; the rest is the teacher's
# Guessing the next word, among the commonest, teaches grammar.
COMMON_WORDS, NEXT_WORD_WEIGHT = 4096, 0.1
# Guessing the teacher's features passes on more of what it knows than seven probabilities can.
FEATURE_DELAY, FEATURE_WEIGHT = 3, 0.5


@dataclass
class Targets:
    labels: Tensor  # streams x (LOOKAHEAD + steps) x (marks, cases); zeros where unknown
    labelled: Tensor
    following: Tensor  # the next word's rank
    features: Tensor | None  # streams x steps x FEATURES, of the word FEATURE_DELAY back


class AnswerKey:
    """Looks up a batch's targets."""

    def __init__(
        self, corpus: Corpus, lessons: Lessons | None, truth: dict[str, float], device: torch.device
    ) -> None:
        self.lessons = lessons
        self.marks = torch.tensor(corpus.rows["mark"].copy(), device=device)
        self.cases = torch.tensor(corpus.rows["case"].copy(), device=device)
        self.kinds = torch.from_numpy(corpus.by_row("kind")).to(device)
        shares = [truth.get(kind.name, TRUTH_SHARE) for kind in corpus.kinds]
        self.truth_shares = torch.tensor(shares, device=device)
        counts = np.bincount(corpus.rows["word"], minlength=len(corpus.words))
        ranks = np.argsort(np.argsort(-counts)).clip(max=COMMON_WORDS - 1)
        self.ranks = torch.from_numpy(ranks).to(device)

    def targets(self, batch: Batch) -> Targets:
        places, features = batch.places, None
        marks = one_hot(self.marks[places].long() - UNKNOWN, MARKS + 1)[..., 1:]
        cases = one_hot(self.cases[places].long() - UNKNOWN, CASES + 1)[..., 1:]
        labels = torch.cat([marks, cases], -1).float()
        if self.lessons:
            shares = self.truth_shares[self.kinds[places].long()][..., None]
            labels = self.lessons.probabilities[places].float().lerp(labels, shares)
            features = self.lessons.features[places[:, LOOKAHEAD - FEATURE_DELAY :][:, :STEPS]]
        return Targets(labels, batch.labelled, self.ranks[batch.following], features)


class Objective(nn.Module):
    """Holds the heads of the side tasks, which the finished model does without."""

    def __init__(self, tagger: Tagger) -> None:
        super().__init__()
        self.tagger = tagger
        self.next_word = nn.Linear(tagger.width, COMMON_WORDS)
        self.features = nn.Sequential(
            nn.Linear(tagger.width, 1024), nn.GELU(), nn.Linear(1024, FEATURES)
        )

    def forward(self, hidden: Tensor, targets: Targets) -> tuple[Tensor, Tensor]:
        """The loss of the labels, and that of the side tasks."""
        hidden = self.tagger.norm(hidden)
        logits = self.tagger.classify(hidden)
        logs = torch.cat(
            [logits[..., :MARKS].log_softmax(-1), logits[..., MARKS:].log_softmax(-1)], -1
        )
        loss = -((logs * looking_back(targets.labels)).sum(-1) * targets.labelled).mean()

        guesses = self.next_word(hidden).flatten(0, 1).float()
        side_loss = NEXT_WORD_WEIGHT * cross_entropy(guesses, targets.following.flatten())
        if targets.features is not None:
            errors = (self.features(hidden).float() - targets.features / FEATURE_SCALE).square()
            errors = errors.mean(-1) * targets.labelled[..., FEATURE_DELAY]
            side_loss = side_loss + FEATURE_WEIGHT * errors.mean()
        return loss, side_loss
