"""What a teacher says of each row of the corpus, as `teach` leaves it in the work folder."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

FEATURES = 128
FEATURE_SCALE = 24  # a feature's deviation in its stored form
PROBABILITIES_FILE, FEATURES_FILE = "probabilities.npy", "features.npy"


@dataclass
class Lessons:
    probabilities: Tensor  # rows x (marks, cases), in f16
    features: Tensor  # rows x FEATURES, in int8: the main directions of an inner layer

    def save(self, work: Path) -> None:
        remove_lessons(work)
        np.save(work / FEATURES_FILE, self.features.cpu().numpy())
        np.save(work / PROBABILITIES_FILE, self.probabilities.cpu().numpy())


def load_lessons(work: Path, device: torch.device) -> Lessons | None:
    if not (work / PROBABILITIES_FILE).is_file():
        return None
    arrays = (np.load(work / name, mmap_mode="c") for name in (PROBABILITIES_FILE, FEATURES_FILE))
    return Lessons(*(torch.from_numpy(array).to(device) for array in arrays))


def remove_lessons(work: Path) -> None:
    for name in (PROBABILITIES_FILE, FEATURES_FILE):
        (work / name).unlink(missing_ok=True)
