"""What the words of one document are worth, and what concealing them costs."""

import logging
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import product
from typing import Any
from unittest import mock

import numpy as np
from accuracy import cell
from common import parser, print_table, read_split

from docsort import TextClassifier
from docsort.data.corpus import Corpus

_WAYS: dict[str, Any] = {
    "Dropped": mock.patch("docsort.features.rare_words._MOST_RARE_WORDS", 0),
    "Concealed": nullcontext(),
    "Readable": mock.patch("docsort.models.training.job.conceal", lambda tokens, *_: tokens),
}


def accuracies(rows: Corpus, model: str, size: int) -> Iterator[str]:
    """Over three draws of `size` training rows, each scored on 3,000 other training rows."""
    for way in _WAYS.values():
        runs = []
        for seed in range(3):
            order = np.random.default_rng(seed).permutation(len(rows))
            train, held = rows.take(order[:size]), rows.take(order[size : size + 3000])
            with way:
                fitted = TextClassifier(model, random_state=seed).fit(train.texts, train.labels)
            runs.append([fitted.score(held.texts, held.labels)])
        yield cell(runs)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    agnews = read_split(parser(__doc__).parse_args().corpora / "agnews")[0]
    cases = product(("nbsvm", "lsa-cnn"), (40, 200))
    print_table(
        ["Model", "Rows", *_WAYS],
        ([f"`{model}`", size, *accuracies(agnews, model, size)] for model, size in cases),
    )
