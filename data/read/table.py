"""Read every row of some inputs with all its columns, whether or not it has a label."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from docsort.data.corpus import Corpus, Place
from docsort.data.options import ReadOptions
from docsort.data.read.chunks import common_schema, dtype_of, kind_of, widen
from docsort.data.read.labelled import Rows
from docsort.data.read.locations import locate
from docsort.data.read.request import Paths, as_paths
from docsort.data.write.cells import NumberFormats


@dataclass(frozen=True)
class Table:
    """`frame`, `texts` and `rows` have every row. `labelled` and `unlabelled` are positions."""

    frame: pl.DataFrame
    texts: list[str]
    rows: list[Place]
    corpus: Corpus  # The rows to learn from. It may be empty.
    labelled: Sequence[int]  # Where each of those is.
    unlabelled: Sequence[int]  # The rows whose text has no label here or in any other row.
    label_columns: list[str]  # Of any input.
    number_formats: NumberFormats = field(default_factory=dict)

    @classmethod
    def of(cls, corpus: Corpus) -> Table:
        frame = pl.DataFrame({"text": corpus.texts, "label": corpus.labels})
        return cls(frame, corpus.texts, corpus.rows, corpus, range(len(corpus)), [], ["label"])

    @property
    def labels(self) -> list[Any]:
        """Each row's label, its list of labels, or None."""
        known = dict(zip(self.labelled, self.corpus.labels, strict=True))
        return list(map(known.get, range(len(self.texts))))


def read_table(
    sources: Paths,
    options: ReadOptions,
    *,
    prefer: ReadOptions | None = None,
    needs_labels: bool = False,
) -> Table:
    """What `read_corpus` reads, with nothing left out."""
    paths = [path for source in as_paths(sources) for path in locate(source).train]
    rows = Rows(paths, options, prefer, needs_labels=needs_labels)
    chunks = [chunk for table in rows.inputs for chunk in table.chunks]
    schema = common_schema([chunk.frame for chunk in chunks])
    frame = pl.concat(widen(chunk.frame, schema) for chunk in chunks)
    if frame.height > len(rows.texts):
        frame = pl.DataFrame(
            {c.name: pl.Series(rows.join([c.to_list()]), dtype=c.dtype) for c in frame}
        )
    formats = {
        name: rows.join(c.number_formats.get(name, [None] * len(c.rows)) for c in chunks)
        for name in {name for chunk in chunks for name in chunk.number_formats}
    }
    names = dict.fromkeys(name for table in rows.inputs for name in table.columns.label_columns)
    corpus = rows.corpus()
    table = Table(
        frame, rows.texts, rows.places, corpus, rows.labelled, rows.unlabelled, list(names), formats
    )
    return _with_plain_columns(table)


def _with_plain_columns(table: Table) -> Table:
    """Nested texts and labels get columns of their own, for a person to read and to correct."""
    frame, options, names = table.frame, table.corpus.options, table.label_columns
    if "text" not in frame.columns and set(options.text_columns) - set(frame.columns):
        frame = frame.with_columns(text=pl.Series(table.texts, dtype=pl.String))
        options = replace(options, text_columns=("text",))
    if "label" not in frame.columns and set(names) - set(frame.columns):
        labels = table.labels
        frame = frame.with_columns(label=pl.Series(labels, dtype=dtype_of({*map(kind_of, labels)})))
        options, names = replace(options, label_columns=("label",)), ["label"]
    corpus = replace(table.corpus, options=options)
    return replace(table, frame=frame, corpus=corpus, label_columns=names)
