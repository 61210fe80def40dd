"""Word selection by the normalised difference measure (NDM)."""

import numpy as np

from docsort.common.defaults import NDM_ZERO_RATE
from docsort.features.ngrams import count_words
from docsort.features.tokens import Tokens
from docsort.features.vocabulary import Vocabulary


def ndm_scores(
    tokens: Tokens, vocabulary: Vocabulary, members: np.ndarray, zero_rate: float = NDM_ZERO_RATE
) -> np.ndarray:
    """|tpr - fpr| / min(tpr, fpr) for each class (rows) and word (columns).

    `members[d, c]` says whether document `d` is in class `c`. tpr and fpr are the shares of the
    documents in and outside the class that hold the word. A zero denominator becomes `zero_rate`.
    """
    from scipy.sparse import csr_matrix

    present = count_words(tokens, vocabulary).sign()
    inside = (csr_matrix(members).T @ present).toarray()
    sizes = members.sum(axis=0)[:, None]
    tpr = inside / np.maximum(sizes, 1)
    fpr = (np.asarray(present.sum(axis=0)) - inside) / np.maximum(len(members) - sizes, 1)
    lower = np.minimum(tpr, fpr)
    return np.abs(tpr - fpr) / np.where(lower > 0, lower, zero_rate)


def ndm_ranks(
    tokens: Tokens, vocabulary: Vocabulary, members: np.ndarray, zero_rate: float = NDM_ZERO_RATE
) -> np.ndarray:
    """Each word's best place, from 0, in any class's ranking. Ties go by the vocabulary's order."""
    ranks, places = np.full(len(vocabulary), len(vocabulary)), np.arange(len(vocabulary))
    for start in range(0, members.shape[1], 32):  # A few classes at a time bounds the memory.
        scores = ndm_scores(tokens, vocabulary, members[:, start : start + 32], zero_rate)
        for order in np.argsort(-scores, axis=1, kind="stable"):
            ranks[order] = np.minimum(ranks[order], places)
    return ranks


def select_by_ndm(
    tokens: Tokens, members: np.ndarray, k: int, zero_rate: float = NDM_ZERO_RATE
) -> Vocabulary:
    """The union of each class's top `k` words. Ties go by frequency, then spelling."""
    vocabulary = Vocabulary.fit(tokens)
    chosen = np.flatnonzero(ndm_ranks(tokens, vocabulary, members, zero_rate) < k)
    return Vocabulary([vocabulary.words[i] for i in chosen])
