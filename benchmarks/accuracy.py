"""docsort's default against scikit-learn and fastText, on whole corpora and on small samples."""

import logging
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from common import parser, print_table, read_split
from rivals import FastText, ScikitLearn, characters, words
from sklearn.metrics import accuracy_score, f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from docsort import TextClassifier
from docsort.data.corpus import Corpus
from docsort.evaluation.scoring import evaluate

CORPORA = ("20news", "imdb", "agnews", "reuters", "bbc", "dbpedia", "hsi")
MODELS: dict[str, Callable[[int, int], Any]] = {  # From the seed, and the size of the sample.
    "words": lambda seed, size: ScikitLearn(words()),
    "characters": lambda seed, size: ScikitLearn(words(), characters()),
    "fasttext": lambda seed, size: FastText(epochs=100 if size else 25, seed=seed),
    "nbsvm": lambda seed, size: TextClassifier("nbsvm", random_state=seed),
    "auto-no-encoder": lambda seed, size: TextClassifier(encoder="none", random_state=seed),
    "auto": lambda seed, size: TextClassifier(random_state=seed),
}
_TEST_ROWS_FOR_A_SAMPLE = 3000


def scores(test: Corpus, predicted: Any) -> list[float]:
    """Accuracy or, for multi-label data, micro and macro F1."""
    if not test.multilabel:
        return [accuracy_score(test.labels, predicted)]
    binarizer = MultiLabelBinarizer().fit(test.labels)
    matrices = binarizer.transform(test.labels), binarizer.transform(predicted)
    return [f1_score(*matrices, average=average) for average in ("micro", "macro")]


def cell(runs: list[list[float]]) -> str:
    means, spreads = 100 * np.mean(runs, axis=0), 100 * np.std(runs, axis=0, ddof=len(runs) > 1)
    shown = zip(means, spreads, strict=True)
    return " / ".join(f"{m:.1f}" + (f" ± {s:.1f}" if len(runs) > 1 else "") for m, s in shown)


def compare(train: Corpus, test: Corpus, size: int, seeds: int, columns: list[str]) -> list[str]:
    """On a whole corpus only `auto` runs with every seed. ECE is that of the last column."""
    found: dict[str, list[list[float]]] = {name: [] for name in columns}
    errors = []
    for seed in range(seeds):
        order = np.random.default_rng(seed).permutation(len(train))
        rows = train.take(order[:size]) if size else train
        for name, runs in found.items():
            if size or not seed or name.startswith("auto"):
                model = MODELS[name](seed, size).fit(rows.texts, rows.labels)
                runs.append(scores(test, model.predict(test.texts)))
        if isinstance(model, TextClassifier):
            summary = evaluate(model.classifier_, test.texts, test.labels).summary()
            errors.append(summary["calibration_error"])
    return [*map(cell, found.values()), f"{np.mean(errors):.3f}" if errors else ""]


def rows_of(
    corpora: Path, names: list[str], sizes: list[int], seeds: int, columns: list[str]
) -> Iterator[list[str]]:
    for size in sizes:
        for name in names:
            train, test = read_split(corpora / name)
            if size:
                test = test.take(
                    np.random.default_rng(0).permutation(len(test))[:_TEST_ROWS_FOR_A_SAMPLE]
                )
            yield [name, f"{size or len(train):,}", *compare(train, test, size, seeds, columns)]


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--only", nargs="+", default=CORPORA, metavar="CORPUS")
    options.add_argument("--rows", nargs="+", type=int, default=[0, 1000, 200], help="0 for all")
    options.add_argument("--seeds", type=int, default=3)
    options.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    given = options.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    print_table(
        ["Corpus", "Rows", *given.models, "ECE"],
        rows_of(given.corpora, given.only, given.rows, given.seeds, given.models),
    )
