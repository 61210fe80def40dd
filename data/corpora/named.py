"""The papers' corpora by name, each with the paper's task and split."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from docsort.common.errors import InputError
from docsort.data.corpora.downloads import published_parts
from docsort.data.corpus import Corpus
from docsort.data.options import ReadOptions
from docsort.data.read.labelled import read_corpus
from docsort.data.read.locations import locate
from docsort.data.splits import group_ids, hold_out, text_key

# For copies that come without a split. Seed 0 draws it, so every run has the same test rows.
_TEST_SHARES = {"bbc": 0.3, "hsi": 0.5, "dbpedia": 1 / 9}


def read_named(name: str, corpora_dir: str | Path | None = None) -> tuple[Corpus, Corpus]:
    """The training and test rows, from `corpora_dir/name` or else from the publisher."""
    train, test = _local(name, Path(corpora_dir)) if corpora_dir else _published(name)
    if name == "hsi":
        train, test = _without_offensive(train), test and _without_offensive(test)
    if name == "reuters":
        train = _first_labels(train)
        if test:
            test, classes = _first_labels(test), set(train.labels)
            test = test.take(i for i, label in enumerate(test.labels) if label in classes)
    if test:
        return train, test
    members = np.array(train.labels)[:, None] == np.unique(train.labels)
    held = hold_out(
        members, group_ids(map(text_key, train.texts)), _TEST_SHARES.get(name, 0.2), seed=0
    )
    return train.take(np.flatnonzero(~held)), train.take(np.flatnonzero(held))


def _local(name: str, corpora_dir: Path) -> tuple[Corpus, Corpus | None]:
    if not (folder := corpora_dir / name).is_dir():
        raise InputError(
            f"There is no folder {folder}. Put train.parquet and test.parquet, or all.parquet, "
            "in it, with the columns text and label."
        )
    train, _, test = locate(folder)
    return read_corpus(train, ReadOptions()), read_corpus(test, ReadOptions()) if test else None


def _published(name: str) -> tuple[Corpus, Corpus | None]:
    def corpus(rows: list[tuple[str, Any]]) -> Corpus:
        texts, labels = map(list, zip(*rows, strict=True))
        numbers: list[Any] = list(range(1, len(rows) + 1))
        return Corpus(texts, labels, isinstance(labels[0], list), None, numbers, ReadOptions())

    parts = {part: corpus(rows) for part, rows in published_parts(name).items()}
    return parts.get("all") or parts["train"], parts.get("test")


def _without_offensive(corpus: Corpus) -> Corpus:
    return corpus.take(i for i, label in enumerate(corpus.labels) if label != "offensive")


def _first_labels(corpus: Corpus) -> Corpus:
    cells: list[Any] = corpus.labels
    labels = [min(cell) if corpus.multilabel else cell for cell in cells]
    return replace(corpus, labels=labels, multilabel=False)
