"""Estimate what each word adds to a score, by leaving it out."""

from collections.abc import Callable

import numpy as np

_MOST_RUNS = 32  # A longer text is left out a run of words at a time.


def occlusion(
    text: str, spans: np.ndarray, total: float, score: Callable[[list[str]], np.ndarray]
) -> np.ndarray:
    """A value for each of `spans`. They add up to `total`, which is the `score` of `text`.

    Words that say the same thing each seem to add little, so what is left over goes to the words
    that already pull its way.
    """
    if not len(spans):
        return np.empty(0)
    runs = np.array_split(spans, min(len(spans), _MOST_RUNS))
    effects = total - score([text[: run[0, 0]] + text[run[-1, 1] :] for run in runs])
    rest = total - effects.sum()
    pull = np.maximum(effects * np.sign(rest), 0) + 1e-9
    sizes = np.array(list(map(len, runs)))
    return np.repeat((effects + rest * pull / pull.sum()) / sizes, sizes)
