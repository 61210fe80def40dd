"""`auto` and SetFit on the English draws of few_labels.py. All take hours without a GPU."""

import logging
from pathlib import Path

import numpy as np
from against_setfit import setfit_run
from common import parser, print_table
from few_labels import CASES, SEEDS, Case
from sklearn.metrics import accuracy_score

from docsort import TextClassifier

ENGLISH = [c for c in CASES if (c.a_class or c.rows) and not c.corpus.startswith("massive")]


def row(corpora: Path, case: Case, python: str, seeds: list[int], test_rows: int) -> list[str]:
    train, test = case.split(corpora, test_rows)
    ours, theirs = [], []
    for seed in seeds:
        rows = case.draw(train, seed)
        model = TextClassifier(random_state=seed).fit(rows.texts, rows.labels)
        ours.append(accuracy_score(test.labels, model.predict(test.texts)))
        labels = setfit_run(python, rows, test.texts, steps=0)["labels"]
        theirs.append(accuracy_score(test.labels, labels))
    return [case.corpus, case.labels, cell(ours), cell(theirs)]


def cell(shares: list[float]) -> str:
    return f"{100 * np.mean(shares):.1f} ({', '.join(f'{100 * x:.1f}' for x in shares)})"


if __name__ == "__main__":
    flags = parser(__doc__)
    flags.add_argument("python", help="an interpreter that has setfit, whose libraries are older")
    flags.add_argument("--only", nargs="+", metavar="CORPUS")
    flags.add_argument("--seeds", nargs="+", type=int, default=SEEDS, help="one for each draw")
    flags.add_argument("--test-rows", type=int, default=1000)
    given = flags.parse_args()
    logging.disable(logging.WARNING)
    chosen = [case for case in ENGLISH if case.corpus in (given.only or [case.corpus])]
    rows = (row(given.corpora, case, given.python, given.seeds, given.test_rows) for case in chosen)
    print_table(["Corpus", "Labels", "docsort", "SetFit"], rows)
