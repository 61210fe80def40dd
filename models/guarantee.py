"""Thresholds on confidence whose accuracy holds on fresh rows, with 95% confidence.

Each threshold gets an exact binomial test, as in Learn-then-Test (arXiv 2110.01052). The tests
share their rows, so Bonferroni's correction is far too harsh, and a fixed sequence ends at the
first unlucky error. Here they all have one level: the highest at which any would pass at most 5%
of the time, were each row wrong at just the rate that the target allows. That is the worst case:
where a threshold truly falls short, its wrong rows can be thinned to that rate, and a test that
passed still passes. So every threshold that passes is guaranteed at once, and the lowest is taken.

The rows must be a random sample, on which nothing was fitted or tuned.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.special import bdtr, bdtrin

RISK = 0.05

# 0.01, 0.02 … 0.9, 0.901 … 0.99, 0.9901 …: each is the very number that `str` prints.
THRESHOLDS = np.unique(
    [round(1 - left / 10**places, places) for places in range(2, 13) for left in range(100)]
)
_ERRORS = np.unique((1.03 ** np.arange(600)).astype(int)) - 1  # The counts that a test allows.
_LEVELS = np.geomspace(RISK / 1000, RISK, 128)
_TYPICAL_ROWS = 2000
_PRIOR_ROWS = 10  # In a forecast, what the model's own confidence is worth.


def guaranteed_threshold(
    confidence: np.ndarray,
    right: np.ndarray,
    target: float,
    together: Sequence[float] = (),
    ids: np.ndarray | None = None,
) -> float | None:
    """The lowest threshold at or above which accuracy is shown to be `target` or more, if any.

    Pass the `eligible` rows. The guarantee covers at once the thresholds of all the targets in
    `together`. Rows that share one of `ids` are one piece of evidence.
    """
    passed = np.ones(len(THRESHOLDS), bool)
    for own in _samples(len(right), ids):
        rows, errors = accepted(confidence[own], ~right[own])
        level = _level(len(own), frozenset([target, *together]))
        allowed, needed = _tests(len(own), target, level)
        passed &= rows >= np.append(needed, np.inf)[np.searchsorted(allowed, errors)]
    return float(THRESHOLDS[passed.argmax()]) if passed.any() else None


def fewest_rows(target: float) -> int:
    """No fewer rows can guarantee `target`, even if all are right."""
    return math.ceil(math.log(RISK) / math.log(target))


def rows_needed(
    confidence: np.ndarray,
    right: np.ndarray,
    target: float,
    together: Sequence[float] = (),
    ids: np.ndarray | None = None,
) -> int | None:
    """A round forecast of how many rows like these would give a `guaranteed_threshold`.

    It is None if there are rows enough to see that no threshold is likely to reach `target`.
    """
    level = _level(max(len(right), _TYPICAL_ROWS), frozenset([target, *together]))
    allowed, needed = _tests(100 * fewest_rows(target), target, level)
    times = np.full(len(THRESHOLDS), 1.1)  # By how much the rows must grow.
    for own in _samples(len(right), ids):
        rows, errors = accepted(confidence[own], ~right[own])
        expected = accepted(confidence[own], 1 - confidence[own])[1] / np.maximum(rows, 1)
        rates = (errors + _PRIOR_ROWS * expected) / (rows + _PRIOR_ROWS)
        enough = np.append(needed, np.inf)[np.searchsorted((allowed + 0.5) / needed, rates)]
        times = np.where(rows, np.maximum(times, enough / np.maximum(rows, 1)), np.inf)
    if np.isinf(times.min()):
        return fewest_rows(target) if len(right) < fewest_rows(target) else None
    total = len(right) * times.min()
    step = 10 ** len(str(int(total))[2:])
    return math.ceil(total / step) * step


def accepted(confidence: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of `THRESHOLDS`, the number of rows that reach it, and the sum of their `values`."""
    reached = np.searchsorted(THRESHOLDS, confidence, "right")
    rows, sums = (np.bincount(reached, each, len(THRESHOLDS) + 1) for each in (None, values))
    return rows[:0:-1].cumsum()[::-1], sums[:0:-1].cumsum()[::-1]


def _samples(size: int, ids: np.ndarray | None) -> list[np.ndarray]:
    """The places of all rows and, if some share an id, of a random one for each id.

    A threshold must pass on both: copies that are right prove no more than one does, but copies
    that are wrong are each an error.
    """
    if ids is None:
        return [np.arange(size)]
    shuffled = np.random.default_rng(0).permutation(size)
    return [shuffled, shuffled[np.unique(ids[shuffled], return_index=True)[1]]]


def _tests(size: int, target: float, level: float) -> tuple[np.ndarray, np.ndarray]:
    """Counts of errors, and the fewest rows, up to `size`, among which each passes at `level`."""
    allowed = _ERRORS[: np.searchsorted(_ERRORS, size * (1 - target), "right")]
    needed = np.ceil(bdtrin(allowed, level, 1 - target)).astype(int)
    return allowed[needed <= size], needed[needed <= size]


@cache
def _level(size: int, targets: frozenset[float]) -> float:
    """A target that `size` rows cannot show spends none of the risk."""

    def risk(level: float) -> float:
        return sum(_chance_of_a_pass(size, target, level) for target in targets)

    return float(_LEVELS[bisect_right(_LEVELS, RISK, key=risk) - 1])


def _chance_of_a_pass(size: int, target: float, level: float) -> float:
    """That any test passes, when each row is right with probability `target`."""
    # `chances[i]` is that of `fewest + i` errors in the first `seen` rows, and no pass so far.
    chances, fewest, seen, passed = np.ones(1), 0, 0, 0.0
    for allowed, needed in zip(*_tests(size, target, level), strict=True):
        more = np.arange(min(needed - seen, _most_errors(needed - seen, target)) + 1)
        at_most = bdtr(more, needed - seen, 1 - target)
        chances = np.convolve(chances, at_most - np.append(0, at_most[:-1]))
        passed += chances[: allowed + 1 - fewest].sum()
        chances = chances[allowed + 1 - fewest : _most_errors(needed, target) + 1 - fewest]
        fewest, seen = allowed + 1, needed
    return passed


def _most_errors(rows: int, target: float) -> int:
    """The chance of more is under 1e-12."""
    mean = rows * (1 - target)
    return int(mean + 8 * math.sqrt(mean) + 20)
