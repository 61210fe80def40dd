"""Divide a logit among a document's tokens, and join the tokens into phrases."""

import numpy as np

from docsort.features.kernels.native import kernel
from docsort.features.tokens import Tokens
from docsort.models.classifier import Classifier, Reading, one_hot

_LONGEST_PHRASE = 4  # Tokens.
_JOINS_AT = 0.35  # A neighbour joins a phrase if it has this share of the strongest token's weight.


def logit_directions(classifier: Classifier, classes: np.ndarray) -> np.ndarray:
    """For each of `classes`, the weights on the logits that give the one to explain.

    Softmax ignores what all classes share, so there a logit is measured from their mean.
    """
    size = len(classifier.labels)
    chosen = one_hot(classes, size).astype(np.float32)
    return chosen if classifier.multilabel else chosen - np.float32(1 / size)


def token_contributions(
    classifier: Classifier, tokens: Tokens, reading: Reading, directions: np.ndarray
) -> np.ndarray:
    """What each token adds to its document's `logits · direction`. The rest is bias.

    An n-gram's term, or a filter's, is shared evenly by the tokens of its window.
    """
    shares, featuriser = np.zeros(len(tokens.ids.values)), classifier.featuriser
    for ngrams, linear, rows in zip(
        featuriser.ngrams, classifier.linears, reading.rows, strict=True
    ):
        shares += ngrams.share_out(tokens, rows._replace(values=linear.terms(rows, directions)))
    if (network := classifier.network) and reading.pooled:
        (features, ends), shape = reading.pooled, network.architecture
        known = np.flatnonzero(
            featuriser.vocabulary.look_up(tokens.spellings)[tokens.ids.values] >= 0
        )
        windows = np.tile(np.repeat(shape.windows, shape.filters), shape.channels)
        terms = features * network.slopes(features, directions)
        shares[known] += _over_windows(
            terms, ends, windows, np.searchsorted(known, tokens.ids.offsets)
        )
    return shares


@kernel
def _over_windows(
    terms: np.ndarray, ends: np.ndarray, windows: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    shares = np.zeros(offsets[-1])
    for row in range(len(terms)):
        for unit in range(len(windows)):
            end = offsets[row] + ends[row, unit] + 1
            start, stop = max(end - windows[unit], offsets[row]), min(end, offsets[row + 1])
            for at in range(start, stop):
                shares[at] += terms[row, unit] / (stop - start)
    return shares


@kernel
def join_phrases(
    shares: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each phrase's sum, its first and last token, and each document's offset among the phrases.

    The strongest token left starts a phrase, and takes in neighbours that pull the same way.
    """
    sums, bounds = np.empty(len(shares)), np.empty((len(shares), 2), np.int64)
    phrase_offsets, free = np.zeros(len(offsets), np.int64), shares.copy()
    size = 0
    for row in range(len(offsets) - 1):
        start, stop = offsets[row], offsets[row + 1]
        for seed in start + np.argsort(-np.abs(shares[start:stop])):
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
