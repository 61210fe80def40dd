"""Stream columns into CSV, TSV and Parquet files."""

import codecs
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from docsort.data.formats import format_of
from docsort.data.formulas import escape
from docsort.data.write.cells import Columns, NumberFormats, cell_texts

Sink = Callable[[Columns, NumberFormats], None]


def open_table_sink(path: Path, label_type: type, multilabel: bool) -> AbstractContextManager[Sink]:
    """Open `path`, whose folder is scratch space that the caller removes."""
    if format_of(path) == "parquet":
        return _parquet(path, label_type, multilabel)
    if format_of(path) == "xlsx":
        from docsort.data.write.workbook import open_workbook

        return open_workbook(path)
    return _delimited(path, "\t" if format_of(path) == "tsv" else ",")


@contextmanager
def _delimited(path: Path, separator: str) -> Iterator[Sink]:
    def write_rows(columns: list[Any]) -> None:
        frame = pl.DataFrame({str(place): _inert(cells) for place, cells in enumerate(columns)})
        file.write(frame.write_csv(separator=separator, include_header=False).encode())

    def write(columns: Columns, _: NumberFormats) -> None:
        if not file.tell():
            file.write(codecs.BOM_UTF8)  # Without it, Excel assumes the system's code page.
            write_rows([[name] for name in columns])
        write_rows(list(columns.values()))

    with path.open("wb") as file:
        yield write


def _inert(cells: Any) -> pl.Series:
    """A column as text that no spreadsheet runs. An empty text is an empty cell."""
    return escape(_as_text(cells)).rename("cells").replace("", None)


def _as_text(cells: Any) -> pl.Series:
    if isinstance(cells, pl.Series):
        if cells.dtype == pl.String:
            return cells
        cells = cells.to_list()
    return pl.Series(cell_texts(cells), dtype=pl.String)


@contextmanager
def _parquet(path: Path, label_type: type, multilabel: bool) -> Iterator[Sink]:
    label = pl.Series([label_type()]).dtype
    dtypes: dict[str, Any] = {
        "label": pl.List(label) if multilabel else label,
        "confidence": pl.Float64,
        "novelty": pl.Float64,
        "status": pl.String,
    }
    top = pl.List(pl.Struct({"label": label, "confidence": pl.Float64}))
    parts: list[Path] = []

    def series(name: str, cells: Any) -> pl.Series:
        if not isinstance(cells, pl.Series):
            return pl.Series(cells, dtype=top if name == "top" else dtypes.get(name))
        return _as_text(cells) if cells.dtype == pl.Object else cells

    def write(columns: Columns, _: NumberFormats) -> None:
        parts.append(path.with_name(f"{len(parts)}.part"))
        frame = pl.DataFrame({name: series(name, cells) for name, cells in columns.items()})
        frame.write_parquet(parts[-1], compression="lz4")

    yield write
    pl.scan_parquet(parts, glob=False, hive_partitioning=False).sink_parquet(path)
