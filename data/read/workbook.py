"""Excel workbooks."""

import zipfile
from collections.abc import Collection, Iterator

import fastexcel
import polars as pl

from docsort.common.errors import InputError
from docsort.common.messages import listing, log
from docsort.data.limits import check_unpacked
from docsort.data.read.chunks import CHUNK_ROWS, Chunk
from docsort.data.read.header import SAMPLE_ROWS, filled, find_header, named_row
from docsort.data.read.source import Source


def read_workbook(source: Source, wanted: Collection[str]) -> Iterator[Chunk]:
    try:
        if source.starts_with(b"PK"):
            with zipfile.ZipFile(source.path) as archive:
                check_unpacked(sum(part.file_size for part in archive.infolist()), source.name)
        frame, rows = _read_table(fastexcel.read_excel(source.path.read_bytes()), source, wanted)
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{source.name} is not a workbook that can be opened. If it is a zip archive, unpack "
            "it; if it is damaged or has a password, save it again as plain .xlsx or CSV."
        ) from error
    for start in range(0, max(frame.height, 1), CHUNK_ROWS):
        yield Chunk(frame.slice(start, CHUNK_ROWS), rows[start : start + CHUNK_ROWS], typed=True)


def _read_table(
    book: fastexcel.ExcelReader, source: Source, wanted: Collection[str]
) -> tuple[pl.DataFrame, list[int]]:
    sheet, texts = _choose_sheet(book, source.name, wanted)
    header = find_header(_first_rows(texts), source.name, wanted)
    texts = texts.slice(header.start)
    values = book.load_sheet(
        sheet, header_row=None, skip_rows=header.start, schema_sample_rows=None
    ).to_polars()
    columns = {}
    for place, column in enumerate(texts):
        name = header.names[place] if place < len(header.names) else f"column_{place + 1}"
        if column.count() or not name.startswith("column_"):
            columns[name] = _with_type(column, values.get_column(column.name, default=column))
    frame = pl.DataFrame(columns)
    rows = pl.int_range(header.start + 1, header.start + 1 + frame.height, eager=True)
    if frame.width == 1:  # With one column, a blank row is an empty document.
        return frame, rows.to_list()
    used = texts.select(pl.any_horizontal(pl.all().str.strip_chars() != "")).to_series()
    return frame.filter(used), rows.filter(used).to_list()


def _choose_sheet(
    book: fastexcel.ExcelReader, source: str, wanted: Collection[str]
) -> tuple[str, pl.DataFrame]:
    """The one visible sheet with the best claim to be the data, and its cells as text."""
    tables, claims = {}, {}
    for name in book.sheet_names:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        table = sheet.to_polars()
        rows = _first_rows(table)
        if sheet.visible == "visible" and any(map(filled, rows)):
            tables[name] = table
            claims[name] = (named_row(rows, wanted)[0], sum(filled(row) > 1 for row in rows) > 1)
    if not tables:
        raise InputError(f"{source} has only empty sheets. Export it again.")
    best = [name for name, claim in claims.items() if claim == max(claims.values())]
    if len(best) > 1:
        raise InputError(
            f"{source} has data in the sheets {listing(best)}. Put the rows in one sheet, or save "
            "the sheet you want as a file of its own."
        )
    if others := [name for name in tables if name != best[0]]:
        log.warning(f"{source}: read the sheet {best[0]!r}, and not {listing(others)}.")
    return best[0], tables[best[0]]


def _first_rows(texts: pl.DataFrame) -> list[tuple[str, ...]]:
    return texts.head(SAMPLE_ROWS).fill_null("").rows()


def _with_type(texts: pl.Series, values: pl.Series) -> pl.Series:
    """The typed column, unless typing it loses cells, as it does a class "NA" among numbers."""
    if values.count() != texts.count() or not values.count():
        return texts
    if values.dtype.is_float() and ((values % 1 == 0) & (values.abs() < 2**53)).all():
        return values.cast(pl.Int64)
    return values
