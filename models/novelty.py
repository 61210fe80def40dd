"""How unlike the training texts a text is."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

_MOST_REFERENCES = 2000
_CLASSES_FOR_FULL_SAY = 12  # Among fewer, an off-topic text often favours one class by chance.
_SAY_OF_WORDS_BESIDE_VECTORS = 0.3
_SMALLEST_SPREAD = 0.05


class Evidence(NamedTuple):
    """Signs that each text is familiar. One that was not computed for a text is NaN."""

    lead: np.ndarray  # Of the highest logit over the mean.
    early_lead: np.ndarray  # The same where a cascade answers, whose logits have their own scale.
    coverage: np.ndarray  # By the lexicon.
    nearness: np.ndarray  # Of its vector to a class's centre.

    @classmethod
    def of(
        cls, logits: np.ndarray, coverage: np.ndarray, nearness: np.ndarray | None = None
    ) -> Evidence:
        missing = np.full(len(logits), np.nan)
        return cls(lead(logits), missing, coverage, missing if nearness is None else nearness)

    def exiting(self, early: np.ndarray) -> Evidence:
        """What is left if the texts in the mask `early` go no further than the cascade."""
        return Evidence(
            np.where(early, np.nan, self.lead),
            np.where(early, self.early_lead, np.nan),
            self.coverage,
            np.where(early, np.nan, self.nearness),
        )


def lead(logits: np.ndarray) -> np.ndarray:
    return logits.max(axis=1) - logits.mean(axis=1, dtype=np.float64)


@dataclass(frozen=True)
class Novelty:
    """Familiarity is a weighted sum of the evidence, which is ranked among that of other texts."""

    means: list[float]  # For each kind of evidence.
    weights: list[float]
    references: list[float]  # The familiarity of in-scope texts that were held out, in order.

    @classmethod
    def fit(cls, evidence: Evidence, early: np.ndarray, classes: int) -> Novelty:
        """`evidence` is whole even for the texts that exit `early`."""
        table = np.nan_to_num(np.array(evidence))
        by_lead = np.log(classes) / np.log(_CLASSES_FOR_FULL_SAY)
        by_words = _SAY_OF_WORDS_BESIDE_VECTORS if table[-1].any() else 1
        weights = [by_lead, by_lead, by_words, 1] / np.maximum(table.std(axis=1), _SMALLEST_SPREAD)
        unranked = cls(table.mean(axis=1).tolist(), weights.tolist(), [])
        return unranked.ranking_among(evidence.exiting(early))

    def ranking_among(self, evidence: Evidence) -> Novelty:
        ordered = np.sort(self._familiarity(evidence))
        step = -(-len(ordered) // _MOST_REFERENCES)
        return Novelty(self.means, self.weights, ordered[step - 1 :: step].round(4).tolist())

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Novelty:
        means, weights, references = (np.array(x, float) for x in vars(cls(**values)).values())
        if not means.shape == weights.shape == (len(Evidence._fields),) or references.ndim != 1:
            raise ValueError("its novelty settings are not valid")
        return cls(**values)

    def __call__(self, evidence: Evidence) -> np.ndarray:
        """The share of in-scope texts that look more familiar, counting the text itself as one.

        So at most a share p of them exceed 1 - p, however few the references are.
        """
        size = len(self.references)
        below = np.searchsorted(self._references, self._familiarity(evidence).round(4), "right")
        return (size - below) / (size + 1)

    @cached_property
    def _references(self) -> np.ndarray:
        return np.array(self.references)

    def _familiarity(self, evidence: Evidence) -> np.ndarray:
        terms = (np.column_stack(evidence) - self.means) * self.weights
        return np.nansum(terms, axis=1)
