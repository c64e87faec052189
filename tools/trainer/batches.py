"""Cuts the corpus into batches of endless streams and of short, cold utterances.

All of it runs on the training device, so that a GPU never waits for the CPU.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .corpus import Corpus
from .labels import END_WORD, QUESTION
from .tagger import LOOKAHEAD

STEPS = 128
WINDOW = LOOKAHEAD + STEPS + 1  # with the words that the first step labels, and the next word
END_PLACE = -1  # stands for the input that says "the utterance ends here"
COLD_SHARE = 1 / 16  # of the streams
LONGEST_UTTERANCE = 60
MOST_TAPE_STEPS = 400  # batches that are laid out at once


@dataclass
class Batch:
    words: Tensor  # streams x steps, some of them misheard
    following: Tensor  # streams x steps: the next word
    resets: Tensor  # streams x steps: the state is cleared before this step
    places: Tensor  # streams x (LOOKAHEAD + steps): rows of the corpus, or END_PLACE
    labelled: Tensor  # streams x steps x words back: that is a word, and was read since the reset


@dataclass
class Tape:
    """Text laid end to end."""

    places: Tensor
    resets: Tensor


def looking_back(x: Tensor) -> Tensor:
    """Turns streams x (LOOKAHEAD + steps) into streams x steps x words back."""
    steps = x.shape[1] - LOOKAHEAD
    return torch.stack([x[:, LOOKAHEAD - back :][:, :steps] for back in range(LOOKAHEAD + 1)], 2)


def _chances(like: Tensor) -> Tensor:
    return torch.rand(like.shape, device=like.device)


def _mishear(words: Tensor) -> Tensor:
    """Swaps up to one word in ten, in half of the streams, for another stream's."""
    other = words.roll(1, 0)
    wrong = _chances(words) < 0.2 * _chances(words[:, :1]) - 0.1
    return torch.where(wrong & (words != END_WORD) & (other != END_WORD), other, words)


class Batches:
    def __init__(self, corpus: Corpus, streams: int, device: torch.device) -> None:
        def tensor(array: np.ndarray) -> Tensor:
            return torch.from_numpy(np.ascontiguousarray(array)).to(device)

        self.cold_streams = max(1, round(streams * COLD_SHARE))
        self.warm_streams = streams - self.cold_streams
        self.words, self.closes = tensor(corpus.rows["word"]), tensor(corpus.rows["closes"])
        self.starts = tensor(corpus.passages["start"])
        self.lengths = tensor(corpus.passages["length"])
        self.weights = tensor(corpus.passage_weights())
        self.weights /= self.weights.max().clamp(max=1)
        self._find_sentences(tensor(corpus.rows["mark"]))

    def _find_sentences(self, marks: Tensor) -> None:
        """Cold utterances favour short sentences and questions."""
        is_last = self.closes.clone()
        is_last[self.starts + self.lengths - 1] = True
        self.sentence_ends = is_last.nonzero()[:, 0] + 1
        lengths = self.sentence_ends.diff(prepend=self.starts[:1])
        self.sentence_starts = self.sentence_ends - lengths
        self.sentence_passages = torch.bucketize(self.sentence_starts, self.starts, right=True) - 1
        weights = self.weights[self.sentence_passages] * torch.where(lengths <= 12, 2, 1)
        weights *= torch.where(marks[self.sentence_ends - 1] == QUESTION, 2, 1)
        self.sentence_odds = weights.cumsum(0)

    def _lay(self, starts: Tensor, lengths: Tensor, resets: Tensor, end_shares: Tensor) -> Tape:
        """Joins runs of rows, and puts END_PLACE after a share of each run's sentences."""
        firsts = lengths.cumsum(0) - lengths
        run = torch.repeat_interleave(lengths)
        places = torch.arange(len(run), device=run.device) + (starts - firsts)[run]
        ends = self.closes[places] & (_chances(places) < end_shares[run])
        moved = torch.arange(len(run), device=run.device) + ends.cumsum(0) - ends.long()
        size = len(run) + int(ends.sum())
        tape = Tape(places.new_full((size,), END_PLACE), ends.new_zeros(size))
        tape.places[moved] = places
        tape.resets[moved[firsts]] = resets
        return tape

    def _passes(self) -> Iterator[Tape]:
        """Each tape reads every passage as often as its weight says, in a new order."""
        while True:
            order = torch.repeat_interleave((self.weights + _chances(self.weights)).long())
            order = order[torch.randperm(len(order), device=order.device)]
            # Most speakers seldom stop, and some stop after every other sentence.
            end_shares = torch.where(_chances(order) < 0.05, 0.5, 0.02)
            yield self._lay(
                self.starts[order], self.lengths[order], _chances(order) < 0.5, end_shares
            )

    def _utterances(self) -> Iterator[Tape]:
        """Each utterance is one to three sentences, read from an empty state."""
        count = self.cold_streams * STEPS * MOST_TAPE_STEPS // 16
        while True:
            draws = torch.rand(count, dtype=torch.float64, device=self.starts.device)
            first = torch.searchsorted(self.sentence_odds, draws * self.sentence_odds[-1])
            more = (_chances(first) < 0.3).long() + (_chances(first) < 0.15).long()
            last = (first + more).clamp(max=len(self.sentence_ends) - 1)
            last = torch.where(
                self.sentence_passages[last] == self.sentence_passages[first], last, first
            )
            starts = self.sentence_starts[first]
            lengths = (self.sentence_ends[last] - starts).clamp(max=LONGEST_UTTERANCE)
            end_shares = torch.where(last == first, 1.0, 0.4)
            yield self._lay(starts, lengths, torch.ones_like(first, dtype=torch.bool), end_shares)

    def _windows(self, tapes: Iterator[Tape], streams: int) -> Iterator[Tape]:
        """Shares the tapes out among the streams, and walks along them a batch at a time."""
        while True:
            parts = [next(tapes)]
            while sum(len(part.places) for part in parts) < 8 * streams * WINDOW:
                parts.append(next(tapes))
            places = torch.cat([part.places for part in parts])
            resets = torch.cat([part.resets for part in parts])
            size = len(places) // streams * streams
            places, resets = places[:size].view(streams, -1), resets[:size].view(streams, -1)
            # So each stream also starts, now and then, in the middle of a sentence.
            resets[:, LOOKAHEAD] = True
            for at in range(0, places.shape[1] - WINDOW + 1, STEPS):
                yield Tape(places[:, at : at + WINDOW], resets[:, at : at + WINDOW])

    def __iter__(self) -> Iterator[Batch]:
        warm_windows = self._windows(self._passes(), self.warm_streams)
        cold_windows = self._windows(self._utterances(), self.cold_streams)
        for warm, cold in zip(warm_windows, cold_windows, strict=True):
            places = torch.cat([warm.places, cold.places])
            resets = torch.cat([warm.resets, cold.resets])[:, :-1]
            words = torch.where(places == END_PLACE, END_WORD, self.words[places]).long()
            places, texts = places[:, :-1].contiguous(), looking_back(resets.cumsum(1))
            yield Batch(
                words=_mishear(words[:, LOOKAHEAD:-1]),
                following=words[:, LOOKAHEAD + 1 :],
                resets=resets[:, LOOKAHEAD:].contiguous(),
                places=places,
                labelled=looking_back(places != END_PLACE) & (texts == texts[..., :1]),
            )
