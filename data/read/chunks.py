"""The form in which every reader hands over its rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from docsort.data.extract.document import Document

CHUNK_ROWS = 10_000
CHUNK_CHARS = 20_000_000

Schema = Mapping[str, Any]

_DTYPES: list[tuple[set[str], Any]] = [
    ({"str"}, pl.String),
    ({"bool"}, pl.Boolean),
    ({"int", "long"}, pl.Int64),
    ({"int", "float"}, pl.Float64),
    ({"float", "nan"}, pl.Float64),
    ({"date"}, pl.Date),
    ({"date", "datetime"}, pl.Datetime("us")),
    ({"time"}, pl.Time),
    ({"timedelta"}, pl.Duration("us")),
    ({"list", "[str]"}, pl.List(pl.String)),
    ({"list", "[int]", "[long]"}, pl.List(pl.Int64)),
    ({"list", "[float]"}, pl.List(pl.Float64)),
]


class ErrorValue(str):
    """A workbook's cell such as #N/A, which is no text and no label."""


class Uncomputed(str):
    """A workbook's formula that was saved without its value."""


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows. A reader yields at least one chunk, and all have the same columns."""

    frame: pl.DataFrame
    rows: Sequence[int]  # The numbers that the user sees.
    typed: bool  # False where the format has only text.
    escaped: bool = False  # Whether a text like a formula may have an apostrophe before it.
    number_formats: Mapping[str, Sequence[str | None]] = field(default_factory=dict)  # By column.
    documents: Sequence[Document] = ()  # One for each row, where the texts came from files.
    class_names: Mapping[str, Sequence[str]] = field(default_factory=dict)  # Of numbered classes.


def kind_of(value: Any, *, nested: bool = False) -> str:
    """What decides the column types that can hold a value unchanged."""
    if type(value) is int and abs(value) > 2**53:
        return "long" if abs(value) < 2**63 else "huge"
    if type(value) is float and value != value:  # A gap, which must not turn integers to floats.
        return "nan"
    if type(value) is list and value and not nested:
        return f"[{','.join(sorted({kind_of(item, nested=True) for item in value}))}]"
    return type(value).__name__


def dtype_of(kinds: set[str]) -> Any:
    """Mixed and nested values stay Python objects, and so stay unchanged."""
    return next((dtype for fits, dtype in _DTYPES if kinds - {"NoneType"} <= fits), pl.Object)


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


def common_schema(frames: Sequence[pl.DataFrame]) -> Schema:
    """A column whose type differs between files holds Python objects, and so stays unchanged."""
    schema: dict[str, Any] = {}
    for frame in frames:
        for name, dtype in frame.schema.items():
            schema[name] = dtype if schema.get(name, dtype) == dtype else pl.Object
    return schema


def widen(frame: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    own = frame.to_dict()

    def column(name: str, dtype: Any) -> pl.Series:
        if name not in own:
            return pl.Series([None] * frame.height, dtype=dtype)
        return (
            own[name] if own[name].dtype == dtype else pl.Series(own[name].to_list(), dtype=dtype)
        )

    return pl.DataFrame({name: column(name, dtype) for name, dtype in schema.items()})
