"""Divide a logit among a document's tokens, and join the tokens into phrases."""

import numpy as np

from docsort.features.documents import Documents
from docsort.features.kernels.native import kernel
from docsort.features.kernels.ragged import Ragged
from docsort.models.classifier import Classifier, Forward
from docsort.models.parts.base import Attribution
from docsort.models.policy import one_hot

_LONGEST_PHRASE = 4  # Tokens.
_JOINS_AT = 0.35  # A neighbour joins a phrase if it has this share of the strongest token's weight.


def logit_directions(classifier: Classifier, classes: np.ndarray) -> np.ndarray:
    """For each of `classes`, the weights on the logits that give the one to explain.

    Softmax ignores what all classes share, so there a logit is measured from their mean.
    """
    size = len(classifier.labels)
    chosen = one_hot(classes, size).astype(np.float32)
    return chosen if classifier.multilabel else chosen - np.float32(1 / size)


def attribute(
    classifier: Classifier, documents: Documents, forward: Forward, directions: np.ndarray
) -> Attribution:
    """What each token of the first part adds to its document's `logits · direction`."""
    by_part = zip(classifier.parts, forward.activations, classifier.gains(forward), strict=True)
    first, *others = (
        part.attribute(documents, own, gain * directions) for part, own, gain in by_part
    )
    values = sum((_realigned(other, first) for other in others), first.values.values)
    return Attribution(Ragged(values, first.values.offsets), first.spans)


def _realigned(source: Attribution, target: Attribution) -> np.ndarray:
    """Each value goes to the target's token in which its own starts, or else the one before."""
    if source.spans is target.spans:
        return source.values.values

    def starts(side: Attribution) -> tuple[np.ndarray, np.ndarray]:
        rows = np.repeat(np.arange(len(side.values)), side.values.lengths)
        return rows, rows << 32 | side.spans[:, 0]

    (rows, wanted), offsets = starts(source), target.values.offsets
    places = np.maximum(np.searchsorted(starts(target)[1], wanted, "right") - 1, offsets[rows])
    inside = places < offsets[rows + 1]
    return np.bincount(places[inside], source.values.values[inside], offsets[-1])


@kernel
def join_phrases(
    values: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each phrase's sum, its first and last token, and each document's offset among the phrases.

    `values` is (tokens,), and `offsets` (documents + 1,). The strongest token left starts a phrase,
    and takes in neighbours that pull the same way.
    """
    sums, bounds = np.empty(len(values)), np.empty((len(values), 2), np.int64)
    phrase_offsets, free = np.zeros(len(offsets), np.int64), values.copy()
    size = 0
    for row in range(len(offsets) - 1):
        start, stop = offsets[row], offsets[row + 1]
        for seed in start + np.argsort(-np.abs(values[start:stop])):
            if free[seed] == 0:
                continue
            first = last = seed
            while last - first + 1 < _LONGEST_PHRASE:
                left = free[first - 1] / free[seed] if first > start else 0.0
                right = free[last + 1] / free[seed] if last + 1 < stop else 0.0
                if max(left, right) < _JOINS_AT:
                    break
                first, last = (first - 1, last) if left > right else (first, last + 1)
            sums[size], bounds[size, 0], bounds[size, 1] = 0, first, last
            for at in range(first, last + 1):
                sums[size] += free[at]
                free[at] = 0
            size += 1
        phrase_offsets[row + 1] = size
    return sums[:size], bounds[:size], phrase_offsets
