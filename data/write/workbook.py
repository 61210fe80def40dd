"""Stream columns into an xlsx file."""

import datetime
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import xlsxwriter

from docsort.common.errors import InputError
from docsort.data.write.cells import Columns, NumberFormats, cell_text, rows_of

XLSX_ROWS = 1_048_576
XLSX_COLUMNS = 16_384
XLSX_CELL_CHARS = 32_767

_TIME_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


class _Exact(float):
    """XlsxWriter formats a number to 16 digits, and a float may need 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self)).upper().removesuffix(".0")


@contextmanager
def open_workbook(path: Path) -> Iterator[Callable[[Columns, NumberFormats], None]]:
    settings = {"constant_memory": True, "use_zip64": True, "tmpdir": str(path.parent)}
    book = xlsxwriter.Workbook(path, settings)
    sheet = book.add_worksheet("predictions")
    sheet.freeze_panes(1, 0)
    style = cache(lambda code: code and book.add_format({"num_format": code}))
    done = 0

    def write_row(names: Columns, cells: tuple[Any, ...], codes: dict[str, str | None]) -> None:
        nonlocal done
        if done >= XLSX_ROWS or len(cells) > XLSX_COLUMNS:
            raise _too_big(path, f"{XLSX_ROWS:,} rows and {XLSX_COLUMNS:,} columns in a sheet")
        for place, (name, cell) in enumerate(zip(names, cells, strict=True)):
            code = codes.get(name) or _TIME_FORMATS.get(type(cell))
            if not _write_cell(sheet, done, place, cell, style(code)):
                limit = f"{XLSX_CELL_CHARS:,} characters in a cell"
                raise _too_big(path, f"{limit}, and {name!r} has more in row {done + 1}")
        done += 1

    def write(columns: Columns, formats: NumberFormats) -> None:
        if not done:
            write_row(columns, tuple(columns), {})
        for index, cells in enumerate(rows_of(columns)):
            write_row(columns, cells, {name: codes[index] for name, codes in formats.items()})

    try:
        yield write
    except InputError:
        book.close()  # It holds a temporary file open, which Windows would not delete.
        raise
    book.close()


def _write_cell(sheet: Any, row: int, place: int, cell: Any, style: Any) -> bool:
    """Write a value in its own type where Excel holds it exactly, else as text. False if long."""
    if isinstance(cell, bool):
        sheet.write_boolean(row, place, cell)
    elif isinstance(cell, int) and abs(cell) < 10**15:
        sheet.write_number(row, place, cell, style)
    elif isinstance(cell, float) and math.isfinite(cell):
        sheet.write_number(row, place, _Exact(cell), style)
    elif type(cell) in _TIME_FORMATS and _is_excel_time(cell):
        sheet.write_datetime(row, place, cell, style)
    elif text := cell_text(cell):
        if len(text.encode("utf-16-le")) > 2 * XLSX_CELL_CHARS:
            return False
        sheet.write_string(row, place, text)
    return True


def _is_excel_time(cell: Any) -> bool:
    """Excel has no time zones, no early dates and no negative durations."""
    zoned, early = getattr(cell, "tzinfo", None), getattr(cell, "year", 1901) <= 1900
    return not (zoned or early or getattr(cell, "days", 0) < 0)


def _too_big(path: Path, limit: str) -> InputError:
    return InputError(f"Cannot write {path.name}: Excel holds {limit}. Use .csv or .parquet.")
