"""`auto` beside SetFit, with the same encoder, rows and cores."""

import json
import logging
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from common import in_new_process, median_seconds, parser, print_table
from few_labels import Case
from sklearn.metrics import accuracy_score

from docsort import TextClassifier
from docsort.data.corpus import Corpus
from docsort.models.parts.encoder.hub import ENGLISH

HEADINGS = "Corpus", "Labels", "Rows", "Accuracy", "Training, s", "Ratio", "Texts a second", "Ratio"
# Each case, with the steps after which SetFit is stopped. It needs hours for all of a corpus.
CASES = {
    Case("cr", 8): 0,
    Case("agnews", 8): 0,
    Case("trec6", rows=200): 0,
    Case("hwu64", 5): 0,
    Case("emotion", 64): 40,
    Case("hwu64"): 40,
    Case("clinc150"): 40,
}


def docsort_run(rows: Corpus, test: list[str]) -> dict[str, Any]:
    logging.disable(logging.WARNING)
    started = time.perf_counter()
    model = TextClassifier().fit(rows.texts, rows.labels)
    training = time.perf_counter() - started
    labels = model.predict(test).tolist()
    seconds = median_seconds(lambda: model.predict(test), repeats=2)
    return {"labels": labels, "training": training, "predicting": seconds}


def setfit_run(python: str, rows: Corpus, test: list[str], steps: int) -> dict[str, Any]:
    """When it is stopped early it gets a sample of the rows, and its time is scaled to them all."""
    classes, labels = np.unique(rows.labels, return_inverse=True)
    size = min(len(rows), 1000) if steps else len(rows)
    job = {"encoder": ENGLISH.repository, "prefix": ENGLISH.prefix, "test": test, "steps": steps}
    job |= {"texts": rows.texts[:size], "labels": labels[:size].tolist()}
    command = python, "-P", Path(__file__).with_name("setfit_worker.py")
    found = json.loads(subprocess.check_output(command, input=json.dumps(job).encode()))
    return found | {
        "labels": classes[found["labels"]].tolist(),
        "training": found["training"] * len(rows) / size,
    }


def rows_of(
    corpora: Path, cases: dict[Case, int], python: str, test_rows: int
) -> Iterator[list[Any]]:
    for case, steps in cases.items():
        train, test = case.split(corpora, test_rows)
        rows = case.draw(train, 0)
        ours = in_new_process(docsort_run, rows, test.texts)[0]
        theirs = setfit_run(python, rows, test.texts, steps)
        right = [f"{100 * accuracy_score(test.labels, r['labels']):.1f}" for r in (ours, theirs)]
        yield [
            case.corpus,
            case.labels,
            f"{len(rows):,}",
            f"{right[0]} / {'' if steps else right[1]}".removesuffix(" / "),
            f"{ours['training']:,.1f} / {theirs['training']:,.0f}{' (scaled)' if steps else ''}",
            f"{theirs['training'] / ours['training']:,.1f}×",
            " / ".join(f"{len(test) / run['predicting']:,.0f}" for run in (ours, theirs)),
            f"{theirs['predicting'] / ours['predicting']:.1f}×",
        ]


if __name__ == "__main__":
    flags = parser(__doc__)
    flags.add_argument("python", help="an interpreter that has setfit, whose libraries are older")
    flags.add_argument("--only", nargs="+", metavar="CORPUS")
    flags.add_argument("--test-rows", type=int, default=1000)
    flags.add_argument("--steps", type=int, help="stop SetFit after these in every case")
    given = flags.parse_args()
    chosen = {
        case: given.steps or steps
        for case, steps in CASES.items()
        if case.corpus in (given.only or [case.corpus])
    }
    print_table(HEADINGS, rows_of(given.corpora, chosen, given.python, given.test_rows))
