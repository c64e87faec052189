"""The labelled text, as `prepare` leaves it in the work folder for the later steps."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from . import TrainerError
from .labels import Rows

# A run of rows that starts a sentence and stays in one document.
PASSAGE = np.dtype([("start", np.int64), ("length", np.int64), ("kind", np.int64), ("held", "?")])
SMALL_KIND = 100_000  # words


@dataclass
class Kind:
    name: str
    language: str
    weight: float  # how often a pass over the corpus reads it


@dataclass
class Corpus:
    words: list[str]
    kinds: list[Kind]
    rows: Rows
    passages: NDArray[np.void]  # these cover the rows, in order

    @property
    def languages(self) -> list[str]:
        return list(dict.fromkeys(kind.language for kind in self.kinds))

    def passage_weights(self) -> NDArray[np.float64]:
        """How often a pass reads each passage; never, if it is held out."""
        weights = np.array([kind.weight for kind in self.kinds], dtype=np.float64)
        return np.where(self.passages["held"], 0.0, weights[self.passages["kind"]])

    def by_row(self, field: str) -> NDArray[np.int16]:
        """A field of the passages, for each of their rows."""
        return np.repeat(self.passages[field].astype(np.int16), self.passages["length"])

    def places(self, kind: int, held_only: bool = False) -> NDArray[np.int64]:
        """Where a kind's rows are."""
        chosen = (self.passages["kind"] == kind) & (self.passages["held"] | (not held_only))
        starts, lengths = self.passages["start"][chosen], self.passages["length"][chosen]
        offsets = np.repeat(starts - (lengths.cumsum() - lengths), lengths)
        return np.asarray(np.arange(len(offsets)) + offsets, dtype=np.int64)

    def word_shares(self, language: str) -> NDArray[np.float64]:
        """Each word's share of a language's text, with its kinds weighed evenly.

        A tiny kind counts for less, or each of its words would seem common.
        """
        shares = np.zeros(len(self.words))
        for index, kind in enumerate(self.kinds):
            if kind.language == language:
                words = self.rows["word"][self.places(index)]
                shares += np.bincount(words, minlength=len(shares)) / max(len(words), SMALL_KIND)
        return shares / float(shares.sum())

    def save(self, work: Path) -> None:
        np.savez(work / "corpus.npz", rows=self.rows, passages=self.passages)
        names = {"kinds": [asdict(kind) for kind in self.kinds], "words": self.words}
        (work / "corpus.json").write_text(json.dumps(names))

    @staticmethod
    def load(work: Path) -> "Corpus":
        if not (work / "corpus.json").is_file():
            raise TrainerError(f'no corpus in {work}; run "prepare" first')
        names, arrays = json.loads((work / "corpus.json").read_text()), np.load(work / "corpus.npz")
        kinds = [Kind(**kind) for kind in names["kinds"]]
        return Corpus(names["words"], kinds, arrays["rows"], arrays["passages"])


def check_kind_names(option: str, names: list[str], known: list[str]) -> None:
    for name in names:
        if name not in known:
            raise TrainerError(f'{option}: no kind is named "{name}"; there are {", ".join(known)}')
