"""Answer without a model's last and slowest part, where the others are sure."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from docsort.models.blend import Blend
from docsort.models.policy import to_probabilities


class Gate(NamedTuple):
    """Unusual words keep a text from exiting early, since n-grams can be sure of one off topic."""

    certainty: float
    coverage: float  # By the model's lexicon.

    def opens(self, logits: np.ndarray, coverage: np.ndarray, multilabel: bool) -> np.ndarray:
        """`EarlyExit` mirrors this in Keras."""
        chances = to_probabilities(logits, multilabel)
        certainty = np.maximum(chances, 1 - chances).prod(1) if multilabel else chances.max(1)
        return (certainty >= self.certainty) & (coverage >= np.float32(self.coverage))


@dataclass(frozen=True)
class Cascade:
    blend: Blend  # Of every part but the last, calibrated by itself.
    gate: Gate
