"""The chance that each label is wrong, from a model that never saw its row.

A model disagrees with a label because the model is wrong, or because the label is. Its own errors
die away as it grows surer, and wrong labels do not. So the labels are taken for draws from the
model's probabilities, of which some were then changed, and the rates of change are fitted by
expectation-maximisation. A weak model is seldom sure, and gives no evidence of any.
"""

from typing import NamedTuple

import numpy as np

from docsort.models.policy import to_probabilities

# Wrong labels made the model's calibration too modest, by one of these factors.
_SHARPNESSES = (1.0, 1.1, 1.2, 1.35, 1.5, 1.7, 2.0)
_LOG_SHARPNESS_SPREAD = 0.25
_PRIOR_RATE, _PRIOR_ROWS = 0.02, 50
# A class's own rates are drawn to the common one by this many rows, and this many times its own.
_POOLING_ROWS, _POOLING = 300, 3
_ROUNDS = 15


class _Changes(NamedTuple):
    """Each label is one of some states: a class or, if multi-label, having or lacking one."""

    given: np.ndarray  # (labels,): its state.
    rival: np.ndarray  # (labels,): the state that it was changed from, if it was.
    pair: np.ndarray  # (labels,): a number for those two.
    exposure: np.ndarray  # (states,): how liable each is to be changed.
    outlets: int  # How many states each can be changed to.


def doubts(logits: np.ndarray, truth: np.ndarray, multilabel: bool) -> np.ndarray:
    """The probability that each row of `truth` is wrong, given calibrated out-of-fold `logits`."""
    changes, fits = _changes(logits, truth, multilabel), []
    for sharpness in _SHARPNESSES:
        chances = to_probabilities(sharpness * logits, multilabel)
        own = np.where(truth, chances, 1 - chances).ravel() if multilabel else chances[truth]
        loss, wrong = _fit(own, changes)
        fits.append((loss + (np.log(sharpness) / _LOG_SHARPNESS_SPREAD) ** 2 / 2, wrong))
    wrong = min(fits, key=lambda fit: fit[0])[1]
    return 1 - (1 - wrong).reshape(len(truth), -1).prod(axis=1)


def _changes(logits: np.ndarray, truth: np.ndarray, multilabel: bool) -> _Changes:
    classes = truth.shape[1]
    if multilabel:  # A label is added in error about as often as it is left out.
        given, shares = (2 * np.arange(classes) + truth).ravel(), truth.mean(axis=0)
        exposure = np.column_stack([shares, 1 - shares]).ravel()
        return _Changes(given, given ^ 1, given, exposure, 1)
    given, rival = truth.argmax(axis=1), np.where(truth, -np.inf, logits).argmax(axis=1)
    pair = np.unique(given * classes + rival, return_inverse=True)[1]
    return _Changes(given, rival, pair, np.ones(classes), classes - 1)


def _fit(own: np.ndarray, changes: _Changes) -> tuple[float, np.ndarray]:
    """The loss, and each label's chance of being wrong. `own` is the model's probability of it."""
    given, rival, pair, exposure, outlets = changes
    states = len(exposure)
    counts = np.bincount(given, minlength=states)
    pooling = _POOLING_ROWS + _POOLING * counts
    wrong = _PRIOR_RATE * (1 - own) / (_PRIOR_RATE * (1 - own) + outlets * own)
    for _ in range(_ROUNDS):
        left = np.bincount(rival, wrong, states)
        sizes = counts + left - np.bincount(given, wrong, states)
        rate = (wrong.sum() + _PRIOR_RATE * _PRIOR_ROWS) / (sizes @ exposure + _PRIOR_ROWS)
        usual, rows = pooling * rate * exposure, sizes + pooling
        alike = np.bincount(pair, wrong)[pair] - wrong  # A label is no evidence against itself.
        changed = (1 - own) * (alike + usual[rival] / outlets) / rows[rival]
        likelihood = changed + own * (1 - (left + usual) / rows)[given]
        wrong = changed / likelihood
    return float(_PRIOR_ROWS * rate - np.log(likelihood).sum()), wrong
