"""The rules that choose among texts, on centred vectors of length 1."""

import numpy as np

from docsort.features.vectors import unit_rows

_ENOUGH_EXAMPLES = 20
_TRIES, _TRIES_AN_EXAMPLE = 3, 2


def uncertainty(probabilities: np.ndarray, multilabel: bool) -> np.ndarray:
    """From 0 to 1: how close each text's two likeliest answers are."""
    if multilabel:
        return 1 - np.abs(2 * probabilities - 1).min(axis=1)
    second, first = np.partition(probabilities, -2, axis=1)[:, -2:].T
    return 1 - (first - second)


def cover(points: np.ndarray, weights: np.ndarray, taken: np.ndarray, count: int) -> list[int]:
    """Greedily, the points that most raise the weighted similarity of all to their nearest pick.

    This is facility location, with the vectors `taken` as picks already.
    """
    similar, weights = points @ points.T, weights.astype(np.float32)
    nearest = (points @ taken.T).max(axis=1, initial=0)
    gains = np.maximum(similar - nearest, 0) @ weights
    picks: list[int] = []
    while len(picks) < min(count, len(points)):
        best = int(gains.argmax())  # Gains only fall, so few need renewing to find the best.
        gains[best] = np.maximum(similar[best] - nearest, 0) @ weights
        if gains[best] >= gains.max():
            picks.append(best)
            nearest, gains[best] = np.maximum(nearest, similar[best]), -np.inf
    return picks


def classes_to_seek(
    points: np.ndarray, labelled: np.ndarray, indicators: np.ndarray, names: np.ndarray
) -> np.ndarray:
    """The classes that have few examples or none, the neediest first.

    One is given up once several `labelled` rows, more like it than any of `points`, were not of it.
    """
    sizes = indicators.sum(axis=0)
    few = np.flatnonzero(sizes < np.clip(len(labelled) / len(sizes) / 2, 1, _ENOUGH_EXAMPLES))
    members, sizes = indicators.T[few], sizes[few]
    directions = unit_rows(members @ labelled + names[few])
    best = (directions @ points.T).max(axis=1, initial=0)
    misses = ((directions @ labelled.T >= best[:, None]) & ~members).sum(axis=1)
    hopeful = (best > 0) & (misses < _TRIES + _TRIES_AN_EXAMPLE * sizes)
    order = np.lexsort([-best, misses + sizes])
    return few[order[hopeful[order]]]
