"""A file or folder of rows that may have labels, held whole."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from docsort.data.formulas import unescape
from docsort.data.options import ReadOptions
from docsort.data.read.chunks import Chunk
from docsort.data.read.heads import head_of
from docsort.data.read.reader import read_rows
from docsort.data.read.request import Request
from docsort.data.read.source import source_name
from docsort.data.read.values import values_of

_NO_CLASS = "(?i)^(unsup|unsupervised|unlabell?ed)$"


@dataclass
class Input:
    """`columns` are those that are put to use. Its label columns are chosen last."""

    source: str
    is_folder: bool
    columns: ReadOptions
    chunks: Sequence[Chunk]
    texts: list[str]
    head: pl.DataFrame  # The first rows, with their nested fields as columns.

    @property
    def rows(self) -> list[int]:
        return [row for chunk in self.chunks for row in chunk.rows]

    def values(self, name: str | None) -> list[Any]:
        """The cells of a column, or None for each row where there is no column."""
        if name is None:
            return [None] * len(self.texts)
        cells = []
        for chunk in self.chunks:
            if chunk.escaped and name in chunk.frame.columns:
                # It may be docsort's output, less the columns that show it.
                cells += unescape(chunk.frame.get_column(name)).to_list()
            else:
                cells += values_of(chunk, self.source, name)
        return cells


def read_inputs(paths: Sequence[str | Path], request: Request) -> list[Input]:
    """The first input's columns are preferred in the others."""
    inputs: list[Input] = []
    for path in paths:
        chunks, parts, (columns, *_) = zip(*read_rows(path, request), strict=True)
        texts, is_folder = [text for part in parts for text in part], Path(path).is_dir()
        if is_folder:
            chunks, columns = _with_classes(chunks, columns)
        head = head_of(chunks[0].frame, request.names)
        inputs.append(Input(source_name(path), is_folder, columns, chunks, texts, head))
        prefer = request.prefer if request.prefer.named_columns else columns
        request = replace(request, prefer=prefer, corrects=bool(request.options.id_column))
    return inputs


def _with_classes(
    chunks: tuple[Chunk, ...], columns: ReadOptions
) -> tuple[tuple[Chunk, ...], ReadOptions]:
    """A file's label is its top folder, unless that is named as one of unlabelled files."""
    top = pl.col("path").str.extract("^([^/]+)/")
    label = pl.when(~top.str.contains(_NO_CLASS)).then(top)
    chunks = tuple(replace(chunk, frame=chunk.frame.with_columns(label=label)) for chunk in chunks)
    return chunks, replace(columns, label_columns=("label",))
