"""How the parts' logits become the model's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Blend:
    """logits = sum of gain * each part's logits, plus a shift for each class."""

    gains: np.ndarray  # (parts,) float32
    shifts: np.ndarray  # (classes,) float32

    def logits(self, by_part: Sequence[np.ndarray]) -> np.ndarray:
        total = self.shifts
        for gain, logits in zip(self.gains, by_part, strict=True):
            total = total + gain * logits
        return total
