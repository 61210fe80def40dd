"""SetFit's accuracy on the English draws of few_labels.py. It takes hours without a GPU."""

from pathlib import Path

import numpy as np
from against_setfit import setfit_run
from common import parser, print_table
from few_labels import CASES, SEEDS, TEST_ROWS, Case

ENGLISH = [c for c in CASES if (c.a_class or c.rows) and not c.corpus.startswith("massive")]


def row(corpora: Path, case: Case, python: str) -> list[str]:
    train, test = case.split(corpora, TEST_ROWS)
    runs = [setfit_run(python, case.draw(train, seed), test.texts, steps=0) for seed in SEEDS]
    right = [100 * np.mean(np.equal(run["labels"], test.labels)) for run in runs]
    return [case.corpus, case.labels, f"{np.mean(right):.1f}", ", ".join(f"{x:.1f}" for x in right)]


if __name__ == "__main__":
    flags = parser(__doc__)
    flags.add_argument("python", help="an interpreter that has setfit, whose libraries are older")
    flags.add_argument("--only", nargs="+", metavar="CORPUS")
    given = flags.parse_args()
    chosen = [case for case in ENGLISH if case.corpus in (given.only or [case.corpus])]
    rows = (row(given.corpora, case, given.python) for case in chosen)
    print_table(["Corpus", "Labels", "SetFit", "Each draw"], rows)
