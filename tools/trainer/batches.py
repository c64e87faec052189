"""Cuts the corpus into batches of endless streams and of short, cold utterances."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .corpus import END_WORD, MARK, QUESTION, STOP, UNKNOWN, WORD, Rows
from .tagger import CHUNK, LOOKAHEAD

CHUNKS = 4
END_ROW = (END_WORD, UNKNOWN, UNKNOWN)


@dataclass
class Batch:
    words: NDArray[np.int32]  # streams x steps
    labels: NDArray[np.int32]  # streams x steps x words back x (mark, case)
    following: NDArray[np.int32]  # streams x steps: the next word
    keeps_state: NDArray[np.bool_]  # streams x chunks


def _with_ends(rows: Rows, share: float, chance: np.random.Generator) -> Rows:
    """Puts the end-of-utterance input after a share of the sentences."""
    ends = np.flatnonzero((rows[:, MARK] >= STOP) & (chance.random(len(rows)) < share))
    return np.insert(rows, ends + 1, END_ROW, axis=0)


def _labels(windows: Rows) -> Rows:
    """For windows that open with LOOKAHEAD earlier words and close with one later word."""
    steps = windows.shape[1] - LOOKAHEAD - 1
    backs = [windows[:, LOOKAHEAD - back :][:, :steps, MARK:] for back in range(LOOKAHEAD + 1)]
    return np.stack(backs, axis=2)


class ColdUtterances:
    """Draws one-chunk texts that begin a sentence, short ones and questions most often."""

    def __init__(self, passages: list[Rows], chance: np.random.Generator) -> None:
        self.chance = chance
        self.rows = np.concatenate(passages)
        ends = np.flatnonzero(self.rows[:-CHUNK, MARK] >= STOP)
        lengths = np.diff(ends)
        self.starts = ends[:-1] + 1
        weights = np.where((lengths >= 3) & (lengths <= 12), 2.0, 1.0)
        weights[self.rows[ends[1:], MARK] == QUESTION] *= 2
        self.cumulative = np.cumsum(weights)

    def draw(self, count: int) -> Rows:
        windows = np.full((count, LOOKAHEAD + CHUNK + 1, 3), END_ROW, dtype=np.int32)
        picks = np.searchsorted(self.cumulative, self.chance.random(count) * self.cumulative[-1])
        for window, start in zip(windows, self.starts[picks], strict=True):
            share = 0.8 if self.chance.random() < 0.5 else 0.1
            text = _with_ends(self.rows[start : start + CHUNK + 1], share, self.chance)
            window[LOOKAHEAD:] = text[: CHUNK + 1]
        return windows


def _stream_windows(
    passages: list[Rows], streams: int, chance: np.random.Generator
) -> Iterator[Rows]:
    steps = CHUNKS * CHUNK
    while True:
        shares = np.where(chance.random(len(passages)) < 0.05, 0.5, 0.02)
        order = chance.permutation(len(passages))
        rows = np.concatenate([_with_ends(passages[i], shares[i], chance) for i in order])
        rows = rows[: len(rows) // streams * streams].reshape(streams, -1, 3)
        for at in range(LOOKAHEAD, rows.shape[1] - steps, steps):
            yield rows[:, at - LOOKAHEAD : at + steps + 1]


def _mishear(words: Rows, chance: np.random.Generator) -> Rows:
    """Swaps up to one word in ten, in half of the streams, for another stream's."""
    other = np.roll(words, 1, axis=0)
    wrong = chance.random(words.shape) < chance.uniform(-0.1, 0.1, (len(words), 1))
    return np.where(wrong & (words != END_WORD) & (other != END_WORD), other, words)


def batches(passages: list[Rows], streams: int, seed: int) -> Iterator[Batch]:
    chance = np.random.default_rng(seed)
    utterances = ColdUtterances(passages, chance)
    cold_streams = max(1, streams // 12)
    warm_streams = streams - cold_streams

    def join(warm: Rows, cold: Rows) -> Rows:
        return np.concatenate([warm, cold.reshape(cold_streams, *warm.shape[1:])])

    for warm in _stream_windows(passages, warm_streams, chance):
        cold = utterances.draw(cold_streams * CHUNKS)
        keeps_state = np.zeros((streams, CHUNKS), dtype=np.bool_)
        keeps_state[:warm_streams] = True
        keeps_state[:warm_streams, 0] = chance.random(warm_streams) > 0.1
        yield Batch(
            _mishear(join(warm[:, LOOKAHEAD:-1, WORD], cold[:, LOOKAHEAD:-1, WORD]), chance),
            join(_labels(warm), _labels(cold)),
            join(warm[:, LOOKAHEAD + 1 :, WORD], cold[:, LOOKAHEAD + 1 :, WORD]),
            keeps_state,
        )
