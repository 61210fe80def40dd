"""Get the texts and labels out of a chunk's columns."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from docsort.common.errors import InputError
from docsort.common.messages import listing
from docsort.data.read.chunks import Chunk, ErrorValue, Uncomputed
from docsort.data.read.nested import field_cells


def values_of(chunk: Chunk, source: str, name: str) -> list[Any]:
    """The cells of a column that is put to use. A workbook's error is a missing value."""
    cells = field_cells(chunk.frame, name)
    if chunk.frame.schema.get(name) != pl.Object:
        return cells
    if rows := [row for row, c in zip(chunk.rows, cells, strict=True) if type(c) is Uncomputed]:
        raise InputError(
            f"{source}: column {name!r} has formulas with no value (row {listing(rows)}). "
            "Open the workbook in a spreadsheet and save it, which computes them."
        )
    return [None if type(cell) is ErrorValue else cell for cell in cells]


def texts_of(chunk: Chunk, source: str, columns: Sequence[str]) -> list[str]:
    """One document for each row: its filled text cells, joined with a newline."""
    parts = [
        [
            cell if type(cell) is str else _as_text(cell, source, name)
            for cell in values_of(chunk, source, name)
        ]
        for name in columns
    ]
    if len(parts) == 1:
        return parts[0]
    return ["\n".join(filter(None, cells)) for _, *cells in zip(chunk.rows, *parts, strict=True)]


def _as_text(cell: Any, source: str, column: str) -> str:
    if cell is None or (isinstance(cell, float) and cell != cell):
        return ""
    if isinstance(cell, list):
        return " ".join(_as_text(part, source, column) for part in cell)
    if isinstance(cell, dict | bytes):
        raise InputError(
            f"{source}: column {column!r} holds {'bytes' if isinstance(cell, bytes) else 'objects'}"
            ", not text. Name a column of text, or a field as COLUMN.FIELD, with --text-column."
        )
    return str(cell)
