"""The labels of each row's nearest rows: an opinion that errs where a linear model does not."""

import numpy as np

from docsort.features.kernels.native import in_parallel, kernel
from docsort.features.ngrams import NgramSpec, TfidfNgrams
from docsort.models.parts.base import OutOfFold
from docsort.models.recipes import WORD_SVM
from docsort.models.training.job import Job

_NEIGHBOURS = 25
_WORK_A_ROW = 10_000  # Products. The commonest words cost most and say least, so they go first.
_SECTION = 250  # Rows.
_IGNORANCE = 0.01  # The weight of a neighbour that has every label alike.
_FLOOR = 0.08  # Shared by the classes, so that no logit is infinite.


def neighbours_vote(job: Job) -> OutOfFold:
    """Each row's nearest in the TF-IDF of words, outside its group, weigh their squared cosine."""
    tokens = job.documents.tokens(WORD_SVM.tokenizer)
    matrix = TfidfNgrams.fit(tokens, NgramSpec("word", 1, 1, min_documents=2))[1]
    holders = np.bincount(matrix.indices, minlength=matrix.shape[1])
    rarest = np.argsort(holders, kind="stable")
    matrix = matrix[:, rarest[np.square(holders[rarest]).cumsum() <= _WORK_A_ROW * len(tokens)]]
    by_word, rows = matrix.T.tocsr(), job.validation.rows

    def vote(start: int) -> np.ndarray:
        own = rows[start : start + _SECTION]
        cosines = matrix[own] @ by_word
        arrays = cosines.data, cosines.indices, cosines.indptr
        return _vote(*arrays, job.group_ids[own], job.group_ids, job.targets.indicators)

    shares = job.validation.stack(in_parallel(vote, range(0, len(rows), _SECTION)))
    return OutOfFold(np.log(shares + _FLOOR / job.targets.classes), prior_gain=1.0)


@kernel
def _vote(
    cosines: np.ndarray,
    others: np.ndarray,
    offsets: np.ndarray,
    own_ids: np.ndarray,
    ids: np.ndarray,
    indicators: np.ndarray,
) -> np.ndarray:
    """(rows, classes): each class's share of the vote. The first three are a sparse matrix."""
    shares = np.zeros((len(own_ids), indicators.shape[1]), np.float32)
    for row in range(len(shares)):
        weights, nearest = np.zeros(_NEIGHBOURS), np.zeros(_NEIGHBOURS, np.int64)
        least = 0
        for at in range(offsets[row], offsets[row + 1]):
            if cosines[at] ** 2 > weights[least] and ids[others[at]] != own_ids[row]:
                weights[least], nearest[least] = cosines[at] ** 2, others[at]
                least = int(weights.argmin())
        for place in range(_NEIGHBOURS):
            shares[row] += weights[place] * indicators[nearest[place]]
        shares[row] /= weights.sum() + _IGNORANCE
    return shares
