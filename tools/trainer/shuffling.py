"""Runs short, unrelated sentences together.

Speeches teach that sentences are long and that a topic goes on. Conversation, commands and
subtitles are not like that, and a model that never saw such text leaves out their full stops.
"""

import numpy as np
from numpy.typing import NDArray

from .labels import QUESTION, STOP, Rows

SHORT, LONGEST = 10, 18  # words


class SentencePool:
    def __init__(self) -> None:
        self._rows: list[Rows] = []
        self._lengths: list[NDArray[np.int64]] = []
        self._weights: list[NDArray[np.float64]] = []

    def add(self, rows: Rows, weight: float) -> None:
        """Takes the short sentences of a text."""
        lengths = np.diff(np.flatnonzero(rows["closes"]), prepend=-1)
        if not len(lengths):
            return
        rows, starts = rows[: lengths.sum()], lengths.cumsum() - lengths
        stops = np.add.reduceat((rows["mark"] >= STOP).astype(np.int64), starts)
        fits = (lengths <= LONGEST) & (stops == 1)
        self._rows.append(rows[np.repeat(fits, lengths)])
        self._lengths.append(lengths[fits])
        self._weights.append(np.full(fits.sum(), weight))

    def __len__(self) -> int:
        return sum(map(len, self._lengths))

    def draw(self, word_count: int, chance: np.random.Generator) -> list[Rows]:
        """Sentences of about so many words in all."""
        if not len(self):
            return []
        rows, lengths = np.concatenate(self._rows), np.concatenate(self._lengths)
        starts = lengths.cumsum() - lengths
        weights = np.concatenate(self._weights) * np.where(lengths <= SHORT, 1.0, 0.4)
        weights[rows["mark"][starts + lengths - 1] == QUESTION] *= 1.5
        # "Thank you." counts by the root of its copies, or it would crowd out the rest.
        codes = chance.integers(1 << 40, size=rows["word"].max() + 1)
        hashes = np.add.reduceat(codes[rows["word"]], starts)
        _, groups, copies = np.unique(hashes, return_inverse=True, return_counts=True)
        weights /= np.sqrt(copies[groups])
        weights /= weights.sum()
        picks = chance.choice(len(lengths), round(word_count / float(weights @ lengths)), p=weights)
        return [rows[starts[pick] : starts[pick] + lengths[pick]] for pick in picks]
