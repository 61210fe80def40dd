"""Excel workbooks, cell by cell, so that each value keeps its type and its number format."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import IO, Any

import polars as pl
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from docsort.common.errors import InputError
from docsort.common.messages import listing, log
from docsort.data.limits import check_unpacked
from docsort.data.read.chunks import CHUNK_ROWS, Chunk, ErrorValue, Uncomputed, dtype_of, kind_of
from docsort.data.read.header import SAMPLE_ROWS, find_header
from docsort.data.read.names import name_key
from docsort.data.read.request import Request
from docsort.data.read.sheets import choose_sheet
from docsort.data.read.source import Source

Grid = list[list[Any]]
Formats = dict[tuple[int, int], str]  # By row and column, from 0.

_ZERO_PADDED = re.compile("00+")
_FORMULA = re.compile(rb"f(?<=[<:]f)[ />]")
_NUMBER_FORMAT = re.compile(rb"xf [^>]*numFmtId=.(?!0\D|49\D)")  # Other than General and Text.


def read_workbook(source: Source, request: Request) -> Iterator[Chunk]:
    try:
        with source.path.open("rb") as file:
            book = zipfile.ZipFile(file) if source.starts_with(b"PK") else None
            parts = {part.filename: part.file_size for part in book.infolist()} if book else {}
            check_unpacked(sum(parts.values()), source.name)
            file.seek(0)
            sheet = _open_sheet(CalamineWorkbook.from_filelike(file), source.name, request)
            grid, formats, is_xlsx = _values(sheet), {}, "xl/workbook.xml" in parts
            if book and is_xlsx and _has_formulas_or_formats(book, grid):
                stale = b'fullCalcOnLoad="1"' in book.read("xl/workbook.xml")
                formats = _add_formulas_and_formats(grid, file, sheet.name, stale)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{source.name} is not a workbook that can be opened. If it is a zip archive, unpack "
            "it; if it is damaged or has a password, save it again as plain .xlsx or CSV."
        ) from error
    if not any(map(_is_used, grid)):
        raise InputError(
            f"{source.name}: the sheet {sheet.name!r} is empty. Name one with --sheet."
        )
    merges = sheet.merged_cell_ranges if is_xlsx else []
    return _chunks(grid, formats, merges, source.name, request.names)


def _open_sheet(book: CalamineWorkbook, source: str, request: Request) -> CalamineSheet:
    def load(name: str) -> CalamineSheet:
        return book.get_sheet_by_name(name, load_merged_cells=True)

    listed = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if (given := request.options.sheet) is not None:
        names = [sheet.name for sheet in listed]
        alike = [name for name in names if name_key(name) == name_key(given)]
        if given in names or len(alike) == 1:
            return load(given if given in names else alike[0])
        if not (request.partial and len(names) == 1):
            raise InputError(
                f"{source} has no sheet {given!r}. Pass --sheet with one of: {listing(names, 30)}."
            )
    sheets = {s.name: load(s.name) for s in listed if s.visible == SheetVisibleEnum.Visible}
    heads = {name: (_as_text(_values(s, SAMPLE_ROWS)), s.height) for name, s in sheets.items()}
    texts = request.options.text_columns or request.prefer.text_columns
    return sheets[choose_sheet(heads, source, texts)]


def _values(sheet: CalamineSheet, height: int | None = None) -> Grid:
    def value(cell: Any) -> Any:
        if type(cell) is float and cell.is_integer() and abs(cell) < 2**53:
            return int(cell)
        return ErrorValue(cell.value) if type(cell) is CellError else cell

    rows = sheet.to_python(False, height, preserve_errors=True, empty_as_none=True)
    return [list(map(value, row)) for row in rows]


def _has_formulas_or_formats(book: zipfile.ZipFile, grid: Grid) -> bool:
    """A quick look that spares most workbooks a second, far slower reading."""
    signs = {"xl/styles": _NUMBER_FORMAT, "xl/worksheets/": _FORMULA}
    return any(type(cell) is not str for row in grid for cell in row) and any(
        sign.search(book.read(name))
        for start, sign in signs.items()
        for name in book.namelist()
        if name.startswith(start)
    )


def _add_formulas_and_formats(grid: Grid, file: IO[bytes], name: str, stale: bool) -> Formats:
    """calamine is fast and reads merged cells, but it gives neither of these. openpyxl does.

    A `stale` workbook asks to be computed when it is opened, and may hold 0 for every formula.
    """
    import openpyxl

    formats: Formats = {}
    formulas: dict[tuple[int, int], str] = {}
    try:
        with warnings.catch_warnings(action="ignore"):  # Of features that saving would lose.
            book = openpyxl.load_workbook(file, read_only=True, keep_links=False)
            book[name].reset_dimensions()
            for row, cells in enumerate(book[name].iter_rows()):
                for place, cell in enumerate(cells):
                    if cell.data_type == "f":
                        formulas[row, place] = str(getattr(cell.value, "text", cell.value))
                    if cell.value is not None and cell.number_format not in ("General", "@"):
                        formats[row, place] = cell.number_format
    except TypeError, ValueError, LookupError, SyntaxError:  # Some programs write invalid styles.
        log.warning(f"The number formats of the sheet {name!r} cannot be read, only its values.")
        return {}
    spots = [*formulas, *formats]
    width = max([len(grid[0]) if grid else 0, *(place + 1 for _, place in spots)])
    grid += [[] for _ in range(max((row + 1 for row, _ in spots), default=0) - len(grid))]
    for cells in grid:
        cells += [None] * (width - len(cells))
    zeros = stale and all(repr(grid[row][place]) == "0" for row, place in formulas)
    for (row, place), formula in formulas.items():
        if zeros or grid[row][place] is None:
            grid[row][place] = Uncomputed(formula)
    for (row, place), code in formats.items():
        if type(grid[row][place]) is int and _ZERO_PADDED.fullmatch(code):
            grid[row][place] = str(grid[row][place]).zfill(len(code))  # A code, such as 00501.
    return formats


def _chunks(
    grid: Grid, formats: Formats, merges: list[Any], source: str, wanted: list[str]
) -> Iterator[Chunk]:
    header = find_header(_as_text(grid[:SAMPLE_ROWS]), source, wanted)
    body = range(header.start, len(grid))
    places = {}
    for place in range(len(grid[0])):
        name = header.names[place] if place < len(header.names) else f"column_{place + 1}"
        if not name.startswith("column_") or _is_used([grid[row][place] for row in body]):
            places[name] = place
    # With one column, a blank row is an empty document.
    rows = [row for row in body if len(places) == 1 or _is_used(grid[row])]
    for (top, place), (bottom, _) in merges:
        if top in body and place < len(grid[top]):
            for cells in grid[top + 1 : bottom + 1]:
                cells[place] = grid[top][place]
    columns = {name: [grid[row][place] for row in rows] for name, place in places.items()}
    frame = pl.DataFrame({name: _series(cells) for name, cells in columns.items()})
    formatted = {place for _, place in formats}
    for start in range(0, max(len(rows), 1), CHUNK_ROWS):
        part = rows[start : start + CHUNK_ROWS]
        codes = {
            name: [formats.get((row, place)) for row in part]
            for name, place in places.items()
            if place in formatted
        }
        numbers = [row + 1 for row in part]
        yield Chunk(frame.slice(start, CHUNK_ROWS), numbers, typed=True, number_formats=codes)


def _series(cells: list[Any]) -> pl.Series:
    dtype = dtype_of(set(map(kind_of, cells)))
    # calamine gives a time stamp at midnight as a date.
    return pl.Series(cells, dtype=dtype, strict=dtype != pl.Datetime)


def _as_text(grid: Grid) -> list[list[str]]:
    return [["" if cell is None else str(cell) for cell in row] for row in grid]


def _is_used(cells: list[Any]) -> bool:
    return any(cell is not None and str(cell).strip() for cell in cells)
