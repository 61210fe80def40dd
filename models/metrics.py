"""Scores from boolean (rows, classes) matrices. NumPy alone keeps start-up short."""

from dataclasses import dataclass

import numpy as np

_BINS = 15
_Z = 1.959964  # 95% of a normal distribution lies within this many standard deviations.


@dataclass(frozen=True)
class ClassScores:
    """Counts for each class. A ratio whose denominator is zero is 0."""

    hits: np.ndarray
    support: np.ndarray
    given: np.ndarray

    @classmethod
    def of(cls, truth: np.ndarray, predicted: np.ndarray) -> ClassScores:
        return cls((truth & predicted).sum(axis=0), truth.sum(axis=0), predicted.sum(axis=0))

    @property
    def precision(self) -> np.ndarray:
        return self.hits / np.maximum(self.given, 1)

    @property
    def recall(self) -> np.ndarray:
        return self.hits / np.maximum(self.support, 1)

    @property
    def f1(self) -> np.ndarray:
        return 2 * self.hits / np.maximum(self.support + self.given, 1)

    @property
    def macro_f1(self) -> float:
        """The mean over the classes that are true of some row or predicted for one."""
        return float(self.f1.sum() / max(np.count_nonzero(self.support + self.given), 1))

    @property
    def micro_f1(self) -> float:
        return float(2 * self.hits.sum() / max(self.support.sum() + self.given.sum(), 1))


def exactly_right(truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Whether each row has all of its labels, and no others."""
    return (truth == predicted).all(axis=1)


def wilson_interval(share: float, rows: float) -> tuple[float, float]:
    """Wilson's 95% interval for a `share` of some `rows`."""
    added = _Z**2 / rows
    margin = (added * share * (1 - share) + added**2 / 4) ** 0.5
    low, high = ((share + added / 2 + side * margin) / (1 + added) for side in (-1, 1))
    return max(low, 0.0), min(high, 1.0)


def calibration_bins(confidence: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Rows of (count, mean confidence, accuracy), for those of 15 equal bins that are not empty."""
    bins = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    counts = np.bincount(bins)
    means = [np.bincount(bins, values) / np.maximum(counts, 1) for values in (confidence, right)]
    return np.column_stack([counts, *means])[counts > 0]


def calibration_error(bins: np.ndarray) -> float:
    """The expected calibration error of `calibration_bins`."""
    counts, confidence, accuracy = bins.T
    return float(counts @ np.abs(confidence - accuracy) / max(counts.sum(), 1))
