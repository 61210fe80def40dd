"""What docsort's own numerical code is worth: whole features, with it and with a library's.

Run it with OpenBLAS free to choose its kernels, that is with OPENBLAS_CORETYPE unset.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import training_speed
from common import in_new_process, median_seconds, parser, print_table, read_split
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from docsort import TextClassifier

_CNN = "docsort.models.parts.cnn"


def _blas_multiply(left: Any, rows: Any, right: Any, out: Any, places: Any) -> None:
    if len(places) and places[-1] == len(places) - 1:  # They count from 0, so write in place.
        np.matmul(left[rows], right, out=out[: len(places)])
    else:
        out[places] = left[rows] @ right


def _scipy_sums(values: Any, columns: Any, offsets: Any, planes: list[np.ndarray]) -> np.ndarray:
    shape = len(offsets) - 1, len(planes[0])
    entries = values, values * values
    by_plane = zip(entries, planes, strict=False)
    return np.stack([csr_matrix((x, columns, offsets), shape) @ p for x, p in by_plane], axis=1)


_BLAS = {
    "multiply": _blas_multiply,
    "panels_of": lambda right: right,
    "empty_product": lambda rows, right: np.empty((rows, right.shape[1]), np.float32),
}
LIBRARIES: dict[str, dict[str, Any]] = {
    "BLAS": {f"{_CNN}.network.dense_times_dense": np.matmul}
    | {
        f"{_CNN}.{m}.{n}": f
        for m in ("network", "fast.channel_optimizer")
        for n, f in _BLAS.items()
    },
    "SciPy": {
        "docsort.models.parts.linear.model.linear_sums": _scipy_sums,
        "docsort.models.parts.linear.model.interleave": lambda p: [x.astype("f4") for x in p],
    },
}


def an_epoch(corpus: Path) -> float:
    work = training_speed.prepare("lsa-cnn", corpus)
    return len(work.documents) / training_speed.ours(work)


def predicting(corpus: Path, model: TextClassifier) -> float:
    texts = read_split(corpus)[1].texts
    return median_seconds(lambda: model.predict(texts), repeats=5)


@cache
def fitted(corpus: Path, model: str) -> TextClassifier:
    train = read_split(corpus)[0]
    return TextClassifier(model, epochs=1 if "cnn" in model else None).fit(
        train.texts, train.labels
    )


def _with(
    library: str, threads: int | None, feature: Callable[..., float], *arguments: Any
) -> float:
    with ExitStack() as stack, threadpool_limits(threads, "blas"):
        for target, stand_in in LIBRARIES.get(library, {}).items():
            stack.enter_context(mock.patch(target, stand_in))
        return feature(*arguments)


def rows_of(corpus: Path, libraries: list[str]) -> Iterator[list[str]]:
    """BLAS gets the better of one thread and all, since it runs beside other threads."""
    cases: list[tuple[str, str, Callable[[], tuple[Any, ...]]]] = [
        ("BLAS", "Train `lsa-cnn` on 1,500 rows", lambda: (an_epoch, corpus)),
        ("BLAS", "Predict `lsa-cnn`", lambda: (predicting, corpus, fitted(corpus, "lsa-cnn"))),
        ("SciPy", "Predict `nbsvm`", lambda: (predicting, corpus, fitted(corpus, "nbsvm"))),
    ]
    for library, what, work in cases:
        if library in libraries:
            ours, peak = in_new_process(_with, "", None, *work())
            threads = (1, None) if library == "BLAS" else (None,)
            theirs, their_peak = min(in_new_process(_with, library, n, *work()) for n in threads)
            times = f"{ours:.3g} s", f"{theirs:.3g} s", f"{theirs / ours:.2f}×"
            yield [what, corpus.name, library, *times, f"{peak:,.0f} / {their_peak:,.0f}"]


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--only", nargs="+", default=["20news", "agnews"], metavar="CORPUS")
    options.add_argument("--libraries", nargs="+", choices=LIBRARIES, default=list(LIBRARIES))
    given = options.parse_args()
    print_table(
        ["Feature", "Corpus", "Library", "Ours", "With the library", "Ratio", "Peak MB"],
        (row for name in given.only for row in rows_of(given.corpora / name, given.libraries)),
    )
