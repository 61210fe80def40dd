"""Fit the records of a delimited file to its columns, and refuse those that read in two ways."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from statistics import median

from docsort.common.errors import InputError
from docsort.common.messages import counted, listing, log
from docsort.data.read.dialects import ONE_COLUMN, Dialect
from docsort.data.read.header import Header, commonest, filled, shape_of

# So many lines in a row, each with a short cell where another column would be, are no accident.
_MANY_LINES = 4
_FEW_WORDS = 3
_INCHES = re.compile(r" \d\d?(\.\d)?$")  # Before a quote that closes nothing.


@dataclass(slots=True)
class Record:
    row: int  # As a spreadsheet numbers it.
    line: int  # Its first.
    lines: int
    cells: list[str]


def one_column(
    source: str, records: Iterable[Record], sample: list[list[str]]
) -> Iterator[tuple[int, list[str]]]:
    """With one column, a blank line is an empty document, except at the end of the file."""
    lengths = [len(row[0]) for row in sample if filled(row) and "\n" not in row[0]]
    # Where texts of several lines are usual, one more says nothing of stray quotes.
    usual = median(lengths) if lengths and sum(map(filled, sample)) - len(lengths) <= 1 else 0
    blanks: list[tuple[int, list[str]]] = []
    for record in records:
        if not record.cells:
            blanks.append((record.row, [""]))
            continue
        text = ONE_COLUMN.join(record.cells)
        if record.lines > 2 and '"' not in text:
            lines = text.splitlines()
            alike = all(usual / 2 < len(line) < usual * 2 for line in lines)
            if alike and (len(lines) >= 2 * _MANY_LINES or _INCHES.search(lines[-1])):
                raise _swallowed(source, record, lines)
        yield from blanks
        blanks.clear()
        yield record.row, [text]


class Layout:
    """What a table's first rows show of its columns."""

    def __init__(
        self, source: str, dialect: Dialect, header: Header, rows: list[list[str]]
    ) -> None:
        self._source, self._dialect, self._width = source, dialect, len(header.names)
        self._header = rows[header.start - 1] if header.start else []
        sample = [row for row in rows[header.start :] if filled(row)]
        self._usual = commonest(map(len, sample))
        # Where the last column may be empty, one more empty cell may be that column, pushed along.
        self._may_end_empty = not all(filled(row[self._width - 1 : self._width]) for row in sample)
        whole = [row for row in sample if len(row) >= self._width]
        self._shapes = [{shape_of(row[i]) for row in whole} - {""} for i in range(self._width)]

    def rectangular(self, records: Iterable[Record]) -> Iterator[tuple[int, list[str]]]:
        """Skip blank rows and repeats of the header, and pad rows that only lack their end."""
        width, short = self._width, []
        skipped = self._header, ["```"]  # Markdown's fence ends a table that was pasted.
        kept = (r for r in records if any(map(str.strip, r.cells)) and r.cells not in skipped)
        for record, following in pairwise(chain(kept, [None])):
            assert record is not None
            cells = record.cells
            if record.lines > 1 and not self._dialect.own:
                self._check_quotes(record)
            if len(cells) > width:
                self._check_long(record)
            elif len(cells) < width:
                self._check_short(record, following)
                short.append(record.row)
                cells = cells + [""] * (width - len(cells))
            yield record.row, cells
        if short:
            log.warning(
                f"{self._source}: {counted(len(short), 'row')} with fewer than {width} cells, "
                f"read as ending in empty ones (row {listing(short)})."
            )

    def _check_long(self, record: Record) -> None:
        cells, longest = record.cells, max(len(self._header), self._usual)
        if filled(cells[self._width :]) or (self._may_end_empty and len(cells) > longest):
            raise self._misfit(record, "Put quotes around text that holds the separator.")

    def _check_short(self, record: Record, following: Record | None) -> None:
        cells = record.cells
        halves = following and len(cells) + len(following.cells) == self._width + 1
        if following and halves and self._usual >= self._width:
            raise InputError(
                f"{self._source}, rows {record.row} and {following.row}: {listing(cells)} may be "
                "part of a row broken in two. Put quotes around text that holds a line break, or "
                "add the missing separators."
            )
        if len(cells) == 1 < self._usual:
            # It may be the end of the row above. Only at the foot of the table can it be a remark.
            doubtful = bool(following) or self._is_prose(self._width - 1)
        else:
            doubtful = any(self._is_misplaced(cell, place) for place, cell in enumerate(cells))
        if doubtful:
            raise self._misfit(
                record, "Add the missing cells, or put quotes around text with a line break."
            )

    def _is_prose(self, place: int) -> bool:
        spaces = [sum(shape.count(" ") for shape in shapes) for shapes in self._shapes]
        return spaces[place] == max(spaces)

    def _is_misplaced(self, cell: str, place: int) -> bool:
        """Whether a cell is like those of a later column, or unlike a column of ids or dates."""
        shape, own = shape_of(cell), self._shapes[place]
        if not shape or shape in own:
            return False
        numbered = len(own) == 1 and "0" in min(own) and " " not in min(own)
        return numbered or any(shape in shapes for shapes in self._shapes[place + 1 :])

    def _check_quotes(self, record: Record) -> None:
        """Two stray quotes make one valid cell of all the rows between them."""
        for place, cell in enumerate(record.cells[: self._width]):
            lines = [line for line in re.split(r"[\r\n]+", cell) if line.strip()]
            if len(lines) > 1 and '"' not in cell and self._are_rows(lines, place, record.cells):
                raise _swallowed(self._source, record, lines)

    def _are_rows(self, lines: list[str], place: int, cells: list[str]) -> bool:
        """Whether most line breaks have the end of a row before them and the start of one after."""
        mark, after = self._dialect.separator, self._width - 1 - place
        whole = known = 0
        for ending, starting in pairwise(lines):
            end, start = ending.split(mark)[1:], starting.split(mark)[:-1]
            if len(end) < after or len(start) < place:
                continue
            others = [*enumerate(start[:place]), *enumerate(end[len(end) - after :], place + 1)]
            beyond = [*starting.split(mark)[1 : place + 1], *end[len(end) - after :]]
            if any(cell.startswith(" ") for cell in beyond) and not self._dialect.spaced:
                continue  # The commas of running text.
            whole += any(0 < len(cell.split()) <= _FEW_WORDS for _, cell in others)
            known += any(self._is_known(cell, i, cells, len(lines)) for i, cell in others)
        breaks = len(lines) - 1
        return known * 2 > breaks or (whole == breaks and len(lines) >= _MANY_LINES)

    def _is_known(self, cell: str, place: int, cells: list[str], lines: int) -> bool:
        """A lone number is often the end of "1,200", so it must be near the row's own."""
        if cell.isdecimal() and lines == 2:
            own = cells[place] if place < len(cells) else ""
            return own.isdecimal() and len(cell) == len(own) and abs(float(cell) - float(own)) <= 1
        return shape_of(cell) in self._shapes[place]

    def _misfit(self, record: Record, advice: str) -> InputError:
        return InputError(
            f"{self._source}, row {record.row}: {counted(len(record.cells), 'cell')} where there "
            f"are {self._width} columns: {listing(record.cells)}. {advice}"
        )


def _swallowed(source: str, record: Record, lines: list[str]) -> InputError:
    return InputError(
        f"{source}, lines {record.line} to {record.line + record.lines - 1}: these look like rows, "
        f"but a quote before {listing(lines[:1])} makes them one cell. Write a quote in a text as "
        '"", and put that text in quotes. If they are one cell, save the file as .xlsx or .jsonl.'
    )
