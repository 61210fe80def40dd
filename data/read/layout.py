"""Fit the records of a delimited file to its columns, and refuse those that read in two ways."""

import re
from collections.abc import Iterable, Iterator, Sequence
from statistics import median

from docsort.common.errors import InputError
from docsort.common.messages import counted, listing, log
from docsort.data.read.dialects import ONE_COLUMN, Dialect
from docsort.data.read.header import Header, commonest, filled, shape_of

# The row's number in a spreadsheet, its cells, the number of its first line, and its lines if it
# has several.
Record = tuple[int, list[str], int, Sequence[str]]

_MANY_LINES = 4  # So many lines of a text do not all have a row's separators by chance.


def one_column(
    source: str, records: Iterable[Record], sample: list[list[str]]
) -> Iterator[tuple[int, list[str]]]:
    """With one column, a blank line is an empty document, except at the end of the file."""
    lengths = [len(row[0]) for row in sample if filled(row) and "\n" not in row[0]]
    # Where texts of several lines are usual, one more says nothing of stray quotes.
    usual = median(lengths) if lengths and sum(map(filled, sample)) - len(lengths) <= 1 else 0
    blanks: list[tuple[int, list[str]]] = []
    for row, cells, first, lines in records:
        if not cells:
            blanks.append((row, [""]))
            continue
        text = ONE_COLUMN.join(cells)
        if len(lines) > 2 and _are_texts(text.splitlines(), usual):
            raise swallowed(source, first, lines)
        yield from blanks
        blanks.clear()
        yield row, [text]


def _are_texts(lines: list[str], usual: float) -> bool:
    """With no separators, rows show only by their length, and by lacking the marks of a letter."""
    whole = all(line and '"' not in line and not line.endswith(",") for line in lines)
    return whole and usual / 2 < median(map(len, lines)) < usual * 2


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
        # In running text a space follows the mark.
        self._separator = re.compile(re.escape(dialect.separator) + "(?! )" * (not dialect.spaced))

    def rectangular(self, records: Iterable[Record]) -> Iterator[tuple[int, list[str]]]:
        """Skip blank rows and repeats of the header, and pad rows that only lack their end."""
        width, header, short = self._width, self._header, []
        unchecked = None  # A short row, which the next one may complete.
        for row, cells, first, lines in records:
            if not "".join(cells).strip() or cells == header:
                continue
            if unchecked:
                self._check_short(*unchecked, cells)
                unchecked = None
            if lines and not self._dialect.own and self._are_rows(lines, cells):
                raise swallowed(self._source, first, lines)
            if len(cells) > width:
                self._check_long(row, cells)
            elif len(cells) < width:
                unchecked = row, cells
                short.append(row)
                cells = cells + [""] * (width - len(cells))
            yield row, cells
        if unchecked:
            self._check_short(*unchecked, [])
        if short:
            log.warning(
                f"{self._source}: {counted(len(short), 'row')} with fewer than {width} cells, "
                f"read as ending in empty ones (row {listing(short)})."
            )

    def _are_rows(self, lines: Sequence[str], cells: list[str]) -> bool:
        """Whether a record's lines, were its quotes plain text, would be rows like the others."""
        if not any('"' not in cell and ("\n" in cell or "\r" in cell) for cell in cells):
            return False  # Whoever doubles the quotes in a text meant those around it.
        rows = [self._separator.split(line.rstrip("\r\n")) for line in lines if line.strip()]
        if len(rows[0]) < self._width:
            return False
        whole = [row for row in rows if len(row) == self._width and filled(row) > 1]
        known = [
            row for row in whole if any(map(self._is_known, row, range(self._width), strict=False))
        ]
        return len(known) > max(len(rows) / 2, 1) or len(whole) == len(rows) >= _MANY_LINES

    def _is_known(self, cell: str, place: int) -> bool:
        return shape_of(cell) in self._shapes[place]

    def _check_long(self, row: int, cells: list[str]) -> None:
        longest = max(len(self._header), self._usual)
        if filled(cells[self._width :]) or (self._may_end_empty and len(cells) > longest):
            raise self._misfit(row, cells, "Put quotes around text that holds the separator.")

    def _check_short(self, row: int, cells: list[str], following: list[str]) -> None:
        if len(cells) == 1 < self._usual:
            # It may be part of a broken row. At the foot it is a remark, unless rows end in text.
            spaces = [sum(shape.count(" ") for shape in shapes) for shapes in self._shapes]
            doubtful = bool(following) or spaces[-1] == max(spaces)
        else:
            halves = len(cells) + len(following) - 1 == self._width <= self._usual
            doubtful = halves or any(
                map(self._is_misplaced, cells, range(self._width), strict=False)
            )
        if doubtful:
            raise self._misfit(
                row, cells, "Add the missing cells, or put quotes around text with a line break."
            )

    def _is_misplaced(self, cell: str, place: int) -> bool:
        """Whether a cell is like those of a later column, or unlike a column of ids or dates."""
        if not cell.strip() or self._is_known(cell, place):
            return False
        own = self._shapes[place]
        numbered = len(own) == 1 and "0" in min(own) and " " not in min(own)
        return numbered or any(self._is_known(cell, i) for i in range(place + 1, self._width))

    def _misfit(self, row: int, cells: list[str], advice: str) -> InputError:
        return InputError(
            f"{self._source}, row {row}: {counted(len(cells), 'cell')} where there are "
            f"{self._width} columns: {listing(cells)}. {advice}"
        )


def swallowed(source: str, first: int, lines: Sequence[str]) -> InputError:
    return InputError(
        f"{source}, lines {first} to {first + len(lines) - 1}: these look like rows, but a quote "
        f"in {listing([lines[0].strip()])} makes them one. Write a quote in a text as "
        '"", and put that text in quotes. If they are one row, save the file as .xlsx or .jsonl.'
    )
