"""CSV and TSV, with any usual separator."""

import csv
import io
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import polars as pl

from docsort.common.errors import InputError
from docsort.common.messages import counted, listing, log
from docsort.data.limits import MAX_DOCUMENT_CHARS
from docsort.data.read.chunks import Chunk, chunked
from docsort.data.read.header import SAMPLE_ROWS, commonest, filled, find_header, named_row
from docsort.data.read.source import HEAD_CHARS, Source

_ONE_COLUMN = "\x1f"  # A separator that never occurs, so that commas stay in the text.

Record = tuple[int, list[str]]


@dataclass(frozen=True)
class Dialect:
    """How a file is delimited, and the evidence for it in the file's first rows."""

    separator: str
    names: int  # Known column names in the header.
    agreement: float  # The share of rows that have `width` cells.
    width: int
    spaced: bool  # Whether a space follows each separator.


def sniff(source: Source, wanted: Collection[str]) -> Dialect:
    """The separator that shows the most known names, or else the most regular table."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_CHARS))
    separators = "\t,;|" if source.suffix != ".csv" else ",;\t|"
    dialects = [_try_separator(source.head, separator, wanted) for separator in separators]
    best = max(dialects, key=lambda dialect: (dialect.names, dialect.width > 1, dialect.agreement))
    if best.width > 1:
        return best
    return Dialect(_ONE_COLUMN, best.names, 1.0, 1, spaced=False)


def read_delimited(source: Source, dialect: Dialect, wanted: Collection[str]) -> Iterator[Chunk]:
    with source.open() as file:
        if not re.fullmatch(r'"?sep=."?\s*', file.readline(), re.IGNORECASE):  # Excel's own hint.
            file.seek(0)
        records = enumerate(_parse(file, source.name, dialect), 1)
        sample = list(islice(records, SAMPLE_ROWS))
        rows = [cells for _, cells in sample]
        if not any(map(filled, rows)):
            raise InputError(f"{source.name} has only empty rows. Export it again.")
        header = find_header(rows, source.name, wanted)
        data: Iterable[Record] = chain(sample[header.start :], records)
        if dialect.width == 1:
            data = _one_column(data)
        else:
            top = rows[header.start - 1] if header.start else []
            data = _rectangular(data, rows[header.start :], top, len(header.names), source.name)
        yield from chunked(data, dict.fromkeys(header.names, pl.String))


def _try_separator(head: str, separator: str, wanted: Collection[str]) -> Dialect:
    lines = io.StringIO(head, newline="")
    if separator == "\t":  # Quotes may be plain characters here.
        rows = [[cell.strip('"\r\n') for cell in line.split("\t")] for line in lines]
    else:
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    if len(head) == HEAD_CHARS and len(rows) > 1:
        rows.pop()  # It may be cut short.
    rows = rows[:SAMPLE_ROWS]
    names, index = named_row(rows, wanted)
    widths = [len(row) for row in rows[index:] if filled(row)]
    width = len(rows[index]) if names else commonest(widths)
    agreement = widths.count(width) / max(len(widths), 1)
    first = next((line for line in head.splitlines() if line.count(separator) == width - 1), "")
    spaced = first.count(separator + " ") == width - 1
    return Dialect(separator, names, agreement, width, spaced)


def _parse(file: Iterator[str], source: str, dialect: Dialect) -> Iterator[list[str]]:
    """Records by the rules of CSV, but for lines whose quotes are evidently part of the text."""
    used: list[str] = []  # The lines of the record being read.
    again: deque[str] = deque()
    line_number = 1

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(file, ""):
            used.append(line)
            yield line

    separator = dialect.separator
    spaces_after_quote = re.compile(rf'" +(?={re.escape(separator)}|[\r\n]|$)')
    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=separator, skipinitialspace=dialect.spaced, strict=True
            ):
                if len(used) > 1 and _are_tsv_rows(used, dialect):
                    break
                line_number += len(used)
                used.clear()
                yield cells
            else:
                return
        except csv.Error as error:
            if "field limit" in str(error):
                raise InputError(
                    f"{source}, line {line_number}: a cell is over the limit of "
                    f"{MAX_DOCUMENT_CHARS:,} characters. Close its quote, or shorten it."
                ) from error
            used[-1], repairs = spaces_after_quote.subn('"', used[-1])
            if repairs:
                again.extendleft(reversed(used))
                used.clear()
                continue
        yield _literal_cells(used[0], dialect, f"{source}, line {line_number}")
        line_number += 1
        again.extendleft(reversed(used[1:]))
        used.clear()


def _are_tsv_rows(lines: list[str], dialect: Dialect) -> bool:
    """Whether two stray quotes enclose lines that are each a whole row of a TSV file."""
    return dialect.separator == "\t" and all(
        line.count("\t") == dialect.width - 1 for line in lines if line.strip()
    )


def _literal_cells(line: str, dialect: Dialect, where: str) -> list[str]:
    """The cells of a line with stray quotes, if it can be only one whole row."""
    cells = line.rstrip("\r\n").split(dialect.separator)
    unclosed = any(cell.startswith('"') and cell.count('"') % 2 for cell in cells)
    if len(cells) != dialect.width or (unclosed and dialect.separator != "\t"):
        raise InputError(
            f"{where}: a quote is not closed, or is not doubled, in {listing([line.strip()])}. "
            'Put the cell in quotes and write each quote inside it as "".'
        )
    return [re.sub(r'^"([^"]*)"$', r"\1", cell) for cell in cells]


def _one_column(records: Iterable[Record]) -> Iterator[Record]:
    """With one column, a blank line is an empty document, except at the end of the file."""
    blanks: list[Record] = []
    for row, cells in records:
        if cells:
            yield from blanks
            blanks.clear()
            yield row, [_ONE_COLUMN.join(cells)]
        else:
            blanks.append((row, [""]))


def _rectangular(
    records: Iterable[Record], sample: list[list[str]], header: list[str], width: int, source: str
) -> Iterator[Record]:
    """Skip blank rows and repeats of the header, pad short rows, and refuse shifted ones."""
    sample = [row for row in sample if filled(row)]
    usual = commonest(map(len, sample))
    longest = max(len(header), usual)
    # Where the last column may be empty, one more empty cell may be that column, pushed along.
    may_end_empty = not all(filled(row[width - 1 : width]) for row in sample)
    short: dict[int, int] = {}  # The number of cells in each short row.
    for row, cells in records:
        if not any(map(str.strip, cells)) or cells == header:
            continue
        if len(cells) > width:
            if filled(cells[width:]) or (may_end_empty and len(cells) > longest):
                raise InputError(
                    f"{source}, row {row}: {len(cells)} cells where there are {width} columns: "
                    f"{listing(cells)}. Put quotes around text that holds the separator."
                )
        elif len(cells) < width:
            if usual >= width and short.get(row - 1, 0) + len(cells) == width + 1:
                raise InputError(
                    f"{source}, rows {row - 1} and {row} look like one row broken in two. Put "
                    "quotes around text that holds a line break, or add the missing separators."
                )
            short[row] = len(cells)
            cells = cells + [""] * (width - len(cells))
        yield row, cells
    if short:
        log.warning(
            f"{source}: {counted(len(short), 'row')} with fewer than {width} cells, read as ending "
            f"in empty ones (row {listing(list(short))}). Text with a line break needs quotes."
        )
