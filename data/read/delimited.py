"""CSV and TSV, with any usual separator."""

import csv
import re
from collections import Counter, deque
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice

import polars as pl

from docsort.common.errors import InputError
from docsort.common.messages import listing
from docsort.data.read.chunks import Chunk, chunked
from docsort.data.read.dialects import Dialect
from docsort.data.read.header import SAMPLE_ROWS, filled, find_header, shape_of
from docsort.data.read.layout import Layout, Record, one_column, swallowed
from docsort.data.read.source import Source


def read_delimited(source: Source, dialect: Dialect, wanted: Collection[str]) -> Iterator[Chunk]:
    with source.open() as file:
        if dialect.hinted:
            file.readline()
        records = _parse(file, source, dialect)
        sample = list(islice(records, SAMPLE_ROWS))
        rows = [cells for _, cells, _, _ in sample]
        if not any(map(filled, rows)):
            raise InputError(f"{source.name} has only empty rows. Export it again.")
        header = find_header(rows, source.name, wanted)
        body = chain(sample[header.start :], records)
        if dialect.width == 1:
            data = one_column(source.name, body, rows[header.start :])
        else:
            data = Layout(source.name, dialect, header, rows).rectangular(body)
        for chunk in chunked(data, dict.fromkeys(header.names, pl.String)):
            yield replace(chunk, escaped=True)


def _parse(file: Iterator[str], source: Source, dialect: Dialect) -> Iterator[Record]:
    """Records by the rules of CSV, but for lines whose quotes are evidently part of the text."""
    used: list[str] = []  # The lines of the record being read.
    again: deque[str] = deque()
    row, line = 1, 1 + dialect.hinted

    def feed() -> Iterator[str]:
        for text in chain((again.popleft() for _ in range(len(again))), file):
            used.append(text)
            yield text

    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=dialect.separator, skipinitialspace=dialect.spaced, strict=True
            ):
                count = len(used)
                if count > 1 and dialect.typed_by_hand:
                    break
                if count > 1 and _are_tsv_rows(used, dialect):
                    if len(cells) == dialect.width and not _are_usual(used, cells, source.head):
                        raise swallowed(source.name, line, used)
                    break
                yield row, cells, line, used[:] if count > 1 else ()
                row, line = row + 1, line + count
                used.clear()
            else:
                return
        except csv.Error:
            pass
        yield row, _typed_cells(used[0], dialect, f"{source.name}, line {line}"), line, ()
        row, line = row + 1, line + 1
        again.extendleft(reversed(used[1:]))
        used.clear()


def _are_tsv_rows(lines: list[str], dialect: Dialect) -> bool:
    """Whether two stray quotes enclose lines that are each a whole row of a TSV file."""
    is_tsv = dialect.separator == "\t" and not dialect.own
    return is_tsv and all(line.count("\t") == dialect.width - 1 for line in lines if line.strip())


def _are_usual(lines: list[str], cells: list[str], head: str) -> bool:
    """Whether most lines have a cell that is usual in its column, such as a label or an id."""
    usual = _usual_cells(head) | {(place, shape_of(cell)) for place, cell in enumerate(cells)}
    rows = [_shapes(line) for line in lines if line.strip()]
    return sum(not usual.isdisjoint(row) for row in rows) * 2 > len(rows)


@lru_cache(maxsize=1)
def _usual_cells(head: str) -> set[tuple[int, str]]:
    counts = Counter(
        cell for line in head.splitlines() if '"' not in line for cell in _shapes(line)
    )
    return {cell for cell, count in counts.items() if count > 1}


def _shapes(line: str) -> list[tuple[int, str]]:
    return [(place, shape_of(cell)) for place, cell in enumerate(line.split("\t")) if cell.strip()]


def _typed_cells(line: str, dialect: Dialect, where: str) -> list[str]:
    """The cells of a line that breaks the rules of CSV, if it can be only one whole row.

    A cell is either in quotes, perhaps with spaces around them, or free of separators.
    """
    mark = re.escape(dialect.separator)
    cell = rf'(?: *"((?:[^"]|"")*+)" *|([^{mark}]*)){mark}'
    found = re.findall(cell, line.rstrip("\r\n") + dialect.separator)
    unclosed = any(bare.startswith('"') and bare.count('"') % 2 for _, bare in found)
    if len(found) != dialect.width or (unclosed and dialect.separator != "\t"):
        raise InputError(
            f"{where}: a quote is not closed, or is not doubled, in {listing([line.strip()])}. "
            'Put the cell in quotes and write each quote inside it as "".'
        )
    return [quoted.replace('""', '"') or bare for quoted, bare in found]
