"""Stream columns into CSV, TSV, Parquet and xlsx files."""

import datetime
import math
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter

from docsort.common.errors import InputError
from docsort.data.write.cells import Columns, cell_text, rows_of

Sink = Callable[[Columns], None]

XLSX_ROWS = 1_048_576
XLSX_COLUMNS = 16_384
XLSX_CELL_CHARS = 32_767

_FORMULA = re.compile(r"\s*(?:[=@]|[+-](?![\d.,]*(?:[eE][+-]?\d+)?%?\s*$))\s*\S")


def open_table_sink(path: Path, label_type: type, multilabel: bool) -> AbstractContextManager[Sink]:
    """Open `path`, whose folder is scratch space that the caller removes."""
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        return _parquet(path, label_type, multilabel)
    return _xlsx(path) if suffix == ".xlsx" else _delimited(path, "\t" if suffix == ".tsv" else ",")


def _rows(columns: Columns, *, header: bool) -> Iterator[tuple[Any, ...]]:
    if header:
        yield tuple(columns)
    yield from rows_of(columns)


@contextmanager
def _delimited(path: Path, separator: str) -> Iterator[Sink]:
    def write(columns: Columns) -> None:
        rows = [list(map(_inert_text, row)) for row in _rows(columns, header=not file.tell())]
        frame = pl.DataFrame(rows, schema=dict.fromkeys(columns, pl.String), orient="row")
        file.write(frame.write_csv(separator=separator, include_header=False).encode())

    with path.open("wb") as file:
        yield write


def _inert_text(cell: Any) -> str | None:
    """An apostrophe stops a spreadsheet from running a text as a formula."""
    if isinstance(cell, str):
        return "'" + cell if _FORMULA.match(cell) else cell or None
    return cell_text(cell)


@contextmanager
def _parquet(path: Path, label_type: type, multilabel: bool) -> Iterator[Sink]:
    label = pl.Series([label_type()]).dtype
    dtypes: dict[str, Any] = {
        "label": pl.List(label) if multilabel else label,
        "confidence": pl.Float64,
        "status": pl.String,
    }
    top = pl.List(pl.Struct({"label": label, "confidence": pl.Float64}))
    parts: list[Path] = []

    def series(name: str, cells: Any) -> pl.Series:
        if not isinstance(cells, pl.Series):
            return pl.Series(cells, dtype=top if name == "top" else dtypes.get(name))
        if cells.dtype == pl.Object:
            return pl.Series(list(map(cell_text, cells.to_list())), dtype=pl.String)
        return cells

    def write(columns: Columns) -> None:
        parts.append(path.with_name(f"{len(parts)}.part"))
        frame = pl.DataFrame({name: series(name, cells) for name, cells in columns.items()})
        frame.write_parquet(parts[-1], compression="lz4")

    yield write
    pl.scan_parquet(parts, glob=False, hive_partitioning=False).sink_parquet(path)


@contextmanager
def _xlsx(path: Path) -> Iterator[Sink]:
    settings = {"constant_memory": True, "use_zip64": True, "tmpdir": str(path.parent)}
    book = xlsxwriter.Workbook(path, settings | {"default_date_format": "yyyy-mm-dd hh:mm:ss"})
    sheet = book.add_worksheet("predictions")
    sheet.freeze_panes(1, 0)
    done = 0

    def write(columns: Columns) -> None:
        nonlocal done
        for cells in _rows(columns, header=not done):
            if done >= XLSX_ROWS or len(cells) > XLSX_COLUMNS:
                raise _too_big(path, f"{XLSX_ROWS:,} rows and {XLSX_COLUMNS:,} columns in a sheet")
            for place, (name, cell) in enumerate(zip(columns, cells, strict=True)):
                if not _write_cell(sheet, done, place, cell):
                    limit = f"{XLSX_CELL_CHARS:,} characters in a cell"
                    raise _too_big(path, f"{limit}, and {name!r} has more in row {done + 1}")
            done += 1

    try:
        yield write
        book.close()
    finally:
        with suppress(OSError):
            sheet.row_data_fh.close()  # Only a successful `close` does this itself.


def _write_cell(sheet: Any, row: int, place: int, cell: Any) -> bool:
    """Write a value in its own type where Excel holds it exactly, else as text. False if long."""
    if isinstance(cell, bool):
        sheet.write_boolean(row, place, cell)
    elif (isinstance(cell, int) and abs(cell) < 10**15) or (
        isinstance(cell, float) and math.isfinite(cell)
    ):
        sheet.write_number(row, place, cell)
    elif isinstance(cell, datetime.date) and cell.year > 1900 and not getattr(cell, "tzinfo", None):
        sheet.write_datetime(row, place, cell)
    elif text := cell_text(cell):
        if len(text.encode("utf-16-le")) > 2 * XLSX_CELL_CHARS:
            return False
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter takes this for its XML.
            return sheet.write_rich_string(row, place, text[0], text[1], text[2:]) == 0
        sheet.write_string(row, place, text)
    return True


def _too_big(path: Path, limit: str) -> InputError:
    return InputError(f"Cannot write {path.name}: Excel holds {limit}. Use .csv or .parquet.")
