"""How long training runs, on what, and how its learning rate rises and falls."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import torch

WARM_UP_STEPS = 100
COOL_DOWN_SHARE = 0.7
UNTIMED_STEPS = 3  # these compile the model


def best_device() -> torch.device:
    """A GPU with bf16 matrix units if there is one, or else the CPU."""
    if torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.device("cuda")
    return torch.device("cpu")


def mixed_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda")


@dataclass
class Schedule:
    seconds: float
    steps: int | None = None  # if given, the clock does not count

    def rates(self) -> Iterator[float]:
        """Yields each step's share of the peak learning rate."""
        step, start = 0, 0.0
        while True:
            if step <= UNTIMED_STEPS:
                start = time.monotonic()
            done = step / self.steps if self.steps else (time.monotonic() - start) / self.seconds
            if done >= 1:
                return
            step += 1
            # A very short run warms up over its first tenth.
            warmth = max(step / WARM_UP_STEPS, 10 * done)
            yield min(1, warmth, (1 - done) / COOL_DOWN_SHARE)


class Ticker:
    """Says when it is time for the next report."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.start = self.last = time.monotonic()

    def is_due(self) -> bool:
        if time.monotonic() - self.last < self.seconds:
            return False
        self.last = time.monotonic()
        return True

    def elapsed(self) -> str:
        return f"{time.monotonic() - self.start:.0f} s"
