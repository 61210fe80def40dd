"""What docsort's own numerical code is worth: whole features, with it and with a library's.

Run it with OpenBLAS free to choose its kernels, that is with OPENBLAS_CORETYPE unset.
"""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import training_speed
from common import in_new_process, median_seconds, parser, print_table, read_split
from scipy.sparse import csr_matrix
from speed import model_file
from threadpoolctl import threadpool_limits

import docsort
from docsort.features.kernels.dense import empty_rows

_CNN, _LINEAR = "docsort.models.parts.cnn", "docsort.models.parts.linear.model"


def _blas_multiply(left: Any, rows: Any, right: Any, out: Any, places: Any) -> None:
    if len(places) and places[-1] == len(places) - 1:  # They count from 0, so write in place.
        np.matmul(left[rows], right, out=out[: len(places)])
    else:
        out[places] = left[rows] @ right


def _scipy_sums(values: Any, columns: Any, offsets: Any, tables: list[np.ndarray]) -> np.ndarray:
    shape = len(offsets) - 1, len(tables[0])
    pairs = zip((values, values * values), tables, strict=True)
    return np.stack(
        [csr_matrix((x, columns, offsets), shape) @ table for x, table in pairs], axis=1
    )


LIBRARIES: dict[str, dict[str, Any]] = {
    "BLAS": {
        f"{_CNN}.fast.channel_optimizer.multiply": _blas_multiply,
        f"{_CNN}.fast.channel_optimizer.panels_of": lambda right: right,
        f"{_CNN}.fast.channel_optimizer.empty_product": lambda n, x: empty_rows(n, x.shape[1]),
    },
    "SciPy": {  # A pruned model with few classes sums as a whole one does.
        f"{_LINEAR}.linear_sums": _scipy_sums,
        f"{_LINEAR}.paired": lambda *tables: [table.astype(np.float32) for table in tables],
    },
}


def an_epoch(corpus: Path) -> float:
    work = training_speed.prepare("lsa-cnn", corpus)
    return len(work.documents) / training_speed.ours(work)


def predicting(corpus: Path, path: Path) -> float:
    texts, model = read_split(corpus)[1].texts, docsort.load(path)
    return median_seconds(lambda: model.predict(texts), repeats=5)


def _with(
    library: str, threads: int | None, feature: Callable[..., float], *arguments: Any
) -> float:
    with ExitStack() as stack, threadpool_limits(threads, "blas"):
        for target, stand_in in LIBRARIES.get(library, {}).items():
            stack.enter_context(mock.patch(target, stand_in))
        return feature(*arguments)


def rows_of(corpus: Path, libraries: list[str], models: Path) -> Iterator[list[str]]:
    """BLAS gets the better of one thread and all, since it runs beside other threads."""
    cases: list[tuple[str, str, Callable[[], tuple[Any, ...]]]] = [
        ("BLAS", "Train `lsa-cnn` on 1,500 rows", lambda: (an_epoch, corpus)),
        (
            "SciPy",
            "Predict `nbsvm`",
            lambda: (predicting, corpus, model_file("nbsvm", corpus, models)),
        ),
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
    options.add_argument("--models", type=Path, help="as for speed.py")
    given = options.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        models = given.models or Path(temporary)
        models.mkdir(parents=True, exist_ok=True)
        print_table(
            ["Feature", "Corpus", "Library", "Ours", "With the library", "Ratio", "Peak MB"],
            (
                r
                for name in given.only
                for r in rows_of(given.corpora / name, given.libraries, models)
            ),
        )
