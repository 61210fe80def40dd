"""docsort's default against scikit-learn and fastText, on whole corpora and on small samples."""

import logging
import warnings
from collections.abc import Iterator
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
HEADINGS = "scikit-learn, words", "words + characters", "fastText", "`nbsvm`", "`auto`", "ECE"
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


def compare(train: Corpus, test: Corpus, size: int, seeds: int, rivals: bool) -> list[str]:
    """On a whole corpus the rivals run once; on samples, on each seed's own."""
    found: list[list[Any]] = [[] for _ in HEADINGS]
    for seed in range(seeds):
        rows = (
            train.take(np.random.default_rng(seed).permutation(len(train))[:size])
            if size
            else train
        )
        fasttext = FastText(epochs=100 if size else 25, seed=seed)
        models: list[Any] = [ScikitLearn(words()), ScikitLearn(words(), characters()), fasttext]
        models += [TextClassifier(name, random_state=seed) for name in ("nbsvm", "auto")]
        for runs, model in zip(found, models, strict=False):
            wanted = rivals or isinstance(model, TextClassifier)
            if wanted and (size or not seed or model is models[-1]):
                runs.append(scores(test, model.fit(rows.texts, rows.labels).predict(test.texts)))
        summary = evaluate(models[-1].classifier_, test.texts, test.labels).summary()
        found[-1].append(summary["calibration_error"])
    return [*(cell(runs) if runs else "" for runs in found[:-1]), f"{np.mean(found[-1]):.3f}"]


def rows_of(
    corpora: Path, names: list[str], sizes: list[int], seeds: int, rivals: bool
) -> Iterator[list[str]]:
    for size in sizes:
        for name in names:
            train, test = read_split(corpora / name)
            if size:
                test = test.take(
                    np.random.default_rng(0).permutation(len(test))[:_TEST_ROWS_FOR_A_SAMPLE]
                )
            yield [name, f"{size or len(train):,}", *compare(train, test, size, seeds, rivals)]


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--only", nargs="+", default=CORPORA, metavar="CORPUS")
    options.add_argument("--rows", nargs="+", type=int, default=[0, 1000, 200], help="0 for all")
    options.add_argument("--seeds", type=int, default=3)
    options.add_argument("--no-rivals", dest="rivals", action="store_false")
    given = options.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    print_table(
        ["Corpus", "Rows", *HEADINGS],
        rows_of(given.corpora, given.only, given.rows, given.seeds, given.rivals),
    )
