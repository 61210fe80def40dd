"""How many sound labels `audit` flags, and how many spoiled ones it finds."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from common import parser, print_table, read_split

from docsort.data.corpus import Corpus
from docsort.evaluation.auditing import audit
from docsort.models.settings import Settings

# The corpus, its rows (all, or so many a class), and how its labels are spoiled.
CASES = {
    "clinc150-5": ("clinc150", 5, None),
    "clinc150-20-flipped": ("clinc150", 20, "flipped"),
    "clinc150-20-one-way": ("clinc150", 20, "one way"),
    "agnews-flipped": ("agnews", None, "flipped"),
    "reuters-flipped": ("reuters", None, "flipped"),
}


def sample(rows: Corpus, each: int, rng: np.random.Generator) -> Corpus:
    order = rng.permutation(len(rows))
    labels = np.array(rows.labels)[order]
    return rows.take(np.concatenate([order[labels == c][:each] for c in np.unique(labels)]))


def spoil(rows: Corpus, how: str | None, rng: np.random.Generator) -> tuple[Corpus, np.ndarray]:
    """5% of the rows get another class's label: any other, or one way, the next class's."""
    cells: list[Any] = [cell if rows.multilabel else [cell] for cell in rows.labels]
    classes = sorted({label for cell in cells for label in cell})
    spoiled = rng.permutation(len(rows))[: len(rows) // 20 if how else 0]
    for i in spoiled:
        others = [label for label in classes if label not in cells[i]]
        following = classes[(classes.index(cells[i][0]) + 1) % len(classes)]
        cells[i] = [str(rng.choice(others)) if how == "flipped" else following, *cells[i][1:]]
    labels = cells if rows.multilabel else [cell[0] for cell in cells]
    return replace(rows, labels=labels), np.array(rows.rows)[spoiled]


def measure(corpora: Path, case: str, encoder: str, seed: int) -> list[str]:
    (name, each, how), rng = CASES[case], np.random.default_rng(seed)
    rows = read_split(corpora / name)[0]
    rows, spoiled = spoil(sample(rows, each, rng) if each else rows, how, rng)
    found = audit(rows, None, Settings(encoder=encoder))
    flagged = found.summary["problems"]["probably_mislabelled"]
    top = f"{np.isin(found.rows['row'][: len(spoiled)], spoiled).mean():.1%}" if how else ""
    counts = seed, len(rows), len(spoiled), len(flagged), np.isin(flagged, spoiled).sum()
    return [case, encoder, *(f"{count:,}" for count in counts), top]


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--cases", nargs="+", default=list(CASES), choices=CASES)
    options.add_argument("--encoder", default="auto")
    options.add_argument("--seeds", nargs="+", type=int, default=[0])
    given = options.parse_args()
    print_table(
        [
            "Case",
            "Encoder",
            "Seed",
            "Rows",
            "Spoiled",
            "Flagged",
            "Both",
            "Spoiled, of as many top",
        ],
        (measure(given.corpora, c, given.encoder, s) for c in given.cases for s in given.seeds),
    )
