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

HEADINGS = "Data", "Encoder", "AUROC", "By confidence", "In scope flagged", "Out of scope flagged"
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


def rows_of(corpora: Path) -> Iterator[list[Any]]:
    for name, rows, inside, outside in tasks(corpora):
        for encoder in "auto", "none":
            model = TextClassifier(encoder=encoder).fit(rows.texts, rows.labels).classifier_
            scores = model.score([*inside, *outside])
            out = np.arange(len(scores.known)) >= len(inside)
            areas = (roc_auc_score(out, sign) for sign in (scores.novelty, -scores.confidence))
            flagged = (np.mean(~scores.in_scope[mask]) for mask in (~out, out))
            yield [
                name,
                encoder,
                *(f"{100 * x:.1f}" for x in areas),
                *(f"{x:.1%}" for x in flagged),
            ]


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    print_table(HEADINGS, rows_of(parser(__doc__).parse_args().corpora))
