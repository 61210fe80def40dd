"""How well novelty tells texts that are out of scope, and how many in scope it flags."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from common import parser, print_table, read_split
from sklearn.metrics import roc_auc_score

from docsort import TextClassifier
from docsort.data.corpus import Corpus

HEADINGS = "Data", "Encoder", "AUROC", "By confidence", "Flagged in scope, %", "Out of scope, %"
Task = tuple[str, Corpus, Sequence[str], Sequence[str]]  # Rows, and texts in and out of scope.


def tasks(corpora: Path) -> Iterator[Task]:
    train, test = read_split(corpora / "clinc150")
    others = pl.read_parquet(corpora / "clinc150" / "oos.parquet")["text"].to_list()
    yield "clinc150, and its out-of-scope texts", train, test.texts, others

    train, test = read_split(corpora / "hwu64")
    classes = np.random.default_rng(0).permutation(np.unique(train.labels))
    kept, tested = (np.isin(rows.labels, classes[len(classes) // 5 :]) for rows in (train, test))
    inside, outside = (test.take(np.flatnonzero(mask)).texts for mask in (tested, ~tested))
    yield "hwu64, less a fifth of its classes", train.take(np.flatnonzero(kept)), inside, outside


def figures(model: TextClassifier, inside: Sequence[str], outside: Sequence[str]) -> list[float]:
    scores = model.classifier_.score([*inside, *outside])
    out = np.arange(len(scores.known)) >= len(inside)
    areas = [roc_auc_score(out, sign) for sign in (scores.novelty, -scores.confidence)]
    return areas + [np.mean(~scores.in_scope[mask]) for mask in (~out, out)]


def rows_of(corpora: Path) -> Iterator[list[Any]]:
    for name, rows, inside, outside in tasks(corpora):
        for encoder in "auto", "none":
            models = (TextClassifier(encoder=encoder, random_state=seed) for seed in range(3))
            runs = [figures(m.fit(rows.texts, rows.labels), inside, outside) for m in models]
            means = [f"{100 * mean:.1f}" for mean in np.mean(runs, axis=0)]
            each = ", ".join(f"{100 * run[2]:.1f}" for run in runs)
            yield [name, encoder, *means[:2], f"{means[2]} ({each})", means[3]]


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    print_table(HEADINGS, rows_of(parser(__doc__).parse_args().corpora))
