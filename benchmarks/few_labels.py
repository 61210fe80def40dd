"""`auto` with a pretrained encoder and without, mostly on a few labels of each class."""

import logging
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from common import parser, print_table, read_split

from docsort import TextClassifier
from docsort.data.corpus import Corpus
from docsort.evaluation.scoring import evaluate

HEADINGS = "Corpus", "Labels", "Without", "With", "Each draw", "Tuned", "ECE", "CPU s", "Wall s"
SEEDS, TEST_ROWS = [0, 1, 2], 2000


class Case(NamedTuple):
    corpus: str
    a_class: int = 0
    rows: int = 0
    names_only: bool = False  # Whether the training texts are given without their labels.

    @property
    def labels(self) -> str:
        if self.names_only:
            return "none"
        if self.a_class:
            return f"{self.a_class} a class"
        return f"{self.rows} rows" if self.rows else "all"

    def split(self, corpora: Path, test_rows: int) -> tuple[Corpus, Corpus]:
        train, test = read_split(corpora / self.corpus)
        return train, test.take(np.random.default_rng(0).permutation(len(test))[:test_rows])

    def draw(self, train: Corpus, seed: int) -> Corpus:
        order = np.random.default_rng(seed).permutation(len(train))
        if not self.a_class:
            return train.take(order[: self.rows or None])
        labels = np.array(train.labels)[order]
        by_class = [order[labels == label][: self.a_class] for label in np.unique(labels)]
        return train.take(np.concatenate(by_class))


CASES = (
    Case("clinc150", 5),
    Case("hwu64", 5),
    Case("trec6", 8),
    Case("trec6", rows=200),
    Case("emotion", 64),
    Case("sst5", 64),
    Case("cr", 8),
    Case("agnews", 8),
    Case("20news", rows=200),
    Case("massive_de", 5),
    Case("massive_ja", 5),
    Case("clinc150"),
    Case("hwu64"),
    Case("clinc150", names_only=True),
)


def measure(rows: Corpus, test: Corpus, **options: Any) -> dict[str, float]:
    """The times are those of `fit` alone. Given `classes`, it is not given the labels."""
    labels = None if options.get("classes") else rows.labels
    cpu, wall = time.process_time(), time.perf_counter()
    classifier = TextClassifier(**options).fit(rows.texts, labels).classifier_
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    summary = evaluate(classifier, test.texts, test.labels).summary()
    return {
        "accuracy": 100 * summary["accuracy"],
        "ece": summary["calibration_error"],
        "tuned": any(p.weight and p.choices.get("tuned epochs") for p in classifier.record.parts),
        "cpu": cpu,
        "wall": wall,
    }


def rows_of(
    corpora: Path, cases: list[Case], seeds: list[int], test_rows: int, **options: Any
) -> Iterator[list[Any]]:
    for case in cases:
        train, test = case.split(corpora, test_rows)
        draws = {seed: case.draw(train, seed) for seed in seeds}
        own = options | {"classes": np.unique(train.labels).tolist() if case.names_only else None}
        runs = [measure(rows, test, random_state=s, **own) for s, rows in draws.items()]
        plain = (measure(rows, test, encoder="none", random_state=s) for s, rows in draws.items())
        mean = {name: np.mean([run[name] for run in runs]) for name in runs[0]}
        yield [
            case.corpus,
            case.labels,
            "" if case.names_only else f"{np.mean([run['accuracy'] for run in plain]):.1f}",
            f"{mean['accuracy']:.1f}",
            ", ".join(f"{run['accuracy']:.1f}" for run in runs),
            f"{sum(run['tuned'] for run in runs)} of {len(runs)}",
            f"{mean['ece']:.3f}",
            f"{mean['cpu']:.0f}",
            f"{mean['wall']:.0f}",
        ]


if __name__ == "__main__":
    flags = parser(__doc__)
    flags.add_argument("--only", nargs="+", metavar="CORPUS")
    flags.add_argument("--labels", choices=["none", "few", "all"], help="by default, each")
    flags.add_argument("--seeds", nargs="+", type=int, default=SEEDS, help="one for each draw")
    flags.add_argument("--test-rows", type=int, default=TEST_ROWS)
    flags.add_argument("--encoder", default="auto")
    flags.add_argument("--effort", default="normal")
    given = flags.parse_args()
    logging.disable(logging.WARNING)
    chosen = [
        case
        for case in CASES
        if case.corpus in (given.only or [case.corpus])
        and given.labels in (None, case.labels if case.labels in ("none", "all") else "few")
    ]
    options = {"encoder": given.encoder, "effort": given.effort}
    print_table(HEADINGS, rows_of(given.corpora, chosen, given.seeds, given.test_rows, **options))
