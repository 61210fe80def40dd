"""The form in which every reader hands over its rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

CHUNK_ROWS = 10_000
CHUNK_CHARS = 20_000_000

Schema = Mapping[str, Any]


class Chunk(NamedTuple):
    """Consecutive rows. A reader yields at least one chunk, and all have the same columns.

    `rows` are the numbers that the user sees. `typed` is false where the format has only text.
    """

    frame: pl.DataFrame
    rows: Sequence[int]
    typed: bool


def chunked(
    records: Iterable[tuple[int, Sequence[Any]]], schema: Schema, *, typed: bool = False
) -> Iterator[Chunk]:
    """Gather numbered records into chunks of bounded size."""
    rows: list[int] = []
    held: list[Sequence[Any]] = []
    size, started = 0, False
    for row, cells in records:
        rows.append(row)
        held.append(cells)
        for cell in cells:
            if type(cell) is str:
                size += len(cell)
        if len(rows) >= CHUNK_ROWS or size >= CHUNK_CHARS:
            yield Chunk(_frame(held, schema), rows, typed)
            rows, held, size, started = [], [], 0, True
    if rows or not started:
        yield Chunk(_frame(held, schema), rows, typed)


def _frame(records: list[Sequence[Any]], schema: Schema) -> pl.DataFrame:
    return pl.DataFrame(
        {
            name: pl.Series([cells[index] for cells in records], dtype=dtype)
            for index, (name, dtype) in enumerate(schema.items())
        }
    )
