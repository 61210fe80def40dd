"""Find the header among the first rows of a CSV file or a sheet."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from docsort.common.errors import InputError
from docsort.common.messages import counted, listing, log
from docsort.data.labels import tidy
from docsort.data.read.names import USUAL_NAMES, name_key

SAMPLE_ROWS = 500  # Enough to meet the usual labels, and quick to look through many times.
_TITLE_ROWS = 30  # Titles end within a screenful.
_NAME_CHARS = 300  # A longer cell is no name, and would be slow to compare.
_MOST_TITLES = 3  # A name, a date and an author; more rows that look like data are data.
_HEADING = re.compile(
    r"(\w+[ _])?(text|note|comment|message|description|feedback|body|summary)s?", re.IGNORECASE
)

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    """The columns' names, and the index of the first row of data."""

    names: list[str]
    start: int


def named_row(rows: Sequence[Row], wanted: Collection[str]) -> tuple[int, int]:
    """How many usual or wanted column names the likeliest header holds, and its index."""
    certain = {"text", *map(name_key, wanted)}
    best, best_index = (0, 0), 0
    for index, row in enumerate(rows[:_TITLE_ROWS]):
        keys = [name_key(cell[:_NAME_CHARS]) for cell in row]
        hits = [
            key
            for place, key in enumerate(keys)
            if (key in certain or key in USUAL_NAMES) and not _recurs(rows, index, place)
        ]
        is_certain = not certain.isdisjoint(hits)
        if (
            hits
            and (len(hits), filled(row)) > best
            and (_is_title(rows[:index], row, is_certain) or (is_certain and len(hits) > 1))
        ):
            best, best_index = (len(hits), filled(row)), index
            if is_certain:
                break
    return best[0], best_index


def find_header(rows: Sequence[Row], source: str, wanted: Collection[str]) -> Header:
    """Skip any title, and name the columns `column_1`, `column_2`... where the file does not."""
    hits, index = named_row(rows, wanted)
    if not hits:
        usual = commonest(filled(row) for row in rows if filled(row))
        index = next(i for i, row in enumerate(rows) if filled(row) > usual / 2)
    has_header = bool(hits) or _is_header(rows, index, source, wanted)
    if title := [number for number in range(index) if filled(rows[number])]:
        for number in title:
            if not has_header or _is_data(rows, number, index):
                raise InputError(
                    f"{source}, row {number + 1}: {listing(rows[number])} may be a title or data. "
                    "Put a header in the first row."
                )
        first = next(cell for cell in rows[title[0]] if cell.strip())
        log.info(f"{source}: skipped {counted(len(title), 'title row')}, from {listing([first])}.")
    if has_header:
        cells, start = list(rows[index]), index + 1
    else:
        log.info(f"{source} has no header row, so its columns are column_1, column_2 and so on.")
        cells, start = [""] * commonest(len(row) for row in rows[index:] if filled(row)), index
    while cells and not cells[-1].strip() and not _is_used(rows[start:], len(cells) - 1):
        cells.pop()
    return Header(_unique_names(cells), start)


def filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def commonest(numbers: Iterable[int]) -> int:
    counts = Counter(numbers)
    return max(counts, key=lambda number: (counts[number], number), default=0)


def shape_of(cell: str) -> str:
    """What the ids or dates of a column share, and what each of its labels is."""
    return re.sub(r"\d+", "0", cell[:100].strip().casefold())


def _is_used(rows: Sequence[Row], place: int) -> bool:
    return any(filled(row[place : place + 1]) for row in rows)


def _recurs(rows: Sequence[Row], index: int, place: int) -> bool:
    """Whether a cell comes again in its column, as a label does and a column's name does not."""
    row = rows[index]
    cell = row[place].strip()
    return bool(cell) and any(
        len(other) > place and other[place].strip() == cell and other != row for other in rows
    )


def _is_remark(row: Row) -> bool:
    return row[0].startswith("#") or row[0].rstrip().endswith(":")


def _is_title(above: Sequence[Row], header: Row, is_certain: bool) -> bool:
    """Whether the rows above are narrow, are remarks, or are few and set off by a blank row."""
    wide = [row for row in above if filled(row) >= filled(header) and not _is_remark(row)]
    if not wide:
        return True
    if filled(above[-1]) or any(_HEADING.fullmatch(cell.strip()) for cell in wide[0]):
        return False
    return len(wide) <= (_MOST_TITLES if is_certain else 1)


def _is_data(rows: Sequence[Row], index: int, header: int) -> bool:
    """Whether a row above the header is as wide as it, and shares a value with the rows below."""
    row, below = rows[index], rows[header + 1 :]
    return (
        filled(row) >= filled(rows[header]) > 1
        and not _is_remark(row)
        and any(_recurs([row, *below], 0, place) for place in range(len(row)))
    )


def _is_header(rows: Sequence[Row], index: int, source: str, wanted: Collection[str]) -> bool:
    """Whether a first row with no known name in it is a header all the same."""
    row = rows[index]
    shapes = [list(map(shape_of, other)) for other in rows]
    if any(_recurs(shapes, index, i) or _is_value(cell.strip()) for i, cell in enumerate(row)):
        return False
    if filled(row) > 1 and all(len(cell.split()) <= 3 for cell in row):  # As names are.
        return True
    if any(re.fullmatch(r"column\d+", name_key(name)) for name in wanted):
        return False
    if any(_HEADING.fullmatch(cell.strip()) for cell in row):
        return True
    raise InputError(
        f"{source}: the first row, {listing(row)}, may be a header or data. Pass --text-column "
        "with the text's name in that row, or with column_1 (column_2...) if it is data."
    )


def _is_value(cell: str) -> bool:
    """Whether a cell is a number, or too long for a column's name."""
    return len(cell.split()) > 4 or len(cell) > 60 or bool(re.fullmatch(r"-?[\d.]+", cell))


def _unique_names(cells: Row) -> list[str]:
    names: dict[str, None] = {}
    for place, cell in enumerate(cells, 1):
        name = base = tidy(cell) or f"column_{place}"
        repeat = 1
        while name in names:
            repeat += 1
            name = f"{base} ({repeat})"
        names[name] = None
    return list(names)
