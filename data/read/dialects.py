"""Find how a CSV or TSV file is delimited."""

import csv
import io
import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from docsort.data.limits import MAX_DOCUMENT_CHARS
from docsort.data.read.header import SAMPLE_ROWS, commonest, filled, named_row
from docsort.data.read.own_output import is_own_header
from docsort.data.read.source import HEAD_CHARS, Source

ONE_COLUMN = "\x1f"  # A separator that never occurs, so that commas stay in the text.

_EXCEL_HINT = re.compile(r'"?sep=(.)"?[ ,;\t]*(?:\r\n?|\n)', re.IGNORECASE)


@dataclass(frozen=True)
class Dialect:
    """How a file is delimited, and the evidence for it in the file's first rows."""

    separator: str
    names: int  # Known column names in the header.
    agreement: float  # The share of rows that have `width` cells.
    width: int
    spaced: bool  # Whether a space follows each separator.
    own: bool = False  # Whether docsort wrote the file, so that every quote is meant.
    hinted: bool = False  # Whether the first line is Excel's "sep=".
    typed_by_hand: bool = False  # Whether a single column has commas outside quotes.


def sniff(source: Source, wanted: Collection[str]) -> Dialect:
    """The separator that the file declares, or that shows most known names, or the best table."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_CHARS))
    if hint := _EXCEL_HINT.match(source.head):
        separators = hint[1]
    else:
        separators = ",;\t|" if source.format == "csv" else "\t,;|"
    # In a TSV file, quotes may be plain characters.
    ways = [(mark, quoted) for mark in separators for quoted in sorted({mark != "\t", True})]
    tried = [_try_separator(source.head, *way, wanted, bool(hint)) for way in ways]
    best = max(tried, key=lambda d: (d.own, d.names, d.width > 1, d.agreement))
    if best.width > 1:
        return best
    commas = source.format == "csv" and any(
        d.separator == "," and (d.width > 1 or d.agreement < 1) for d in tried
    )
    return replace(best, separator=ONE_COLUMN, agreement=1.0, spaced=False, typed_by_hand=commas)


def _try_separator(
    head: str, separator: str, quoted: bool, wanted: Collection[str], hinted: bool
) -> Dialect:
    lines = io.StringIO(head, newline="")
    if quoted:
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    else:
        rows = [[cell.strip('"\r\n') for cell in line.split(separator)] for line in lines]
    if len(head) == HEAD_CHARS and len(rows) > 1:
        rows.pop()  # It may be cut short.
    rows = rows[hinted:SAMPLE_ROWS]
    names, index = named_row(rows, wanted)
    widths = [len(row) for row in rows[index:] if filled(row)]
    width = len(rows[index]) if names else commonest(widths)
    agreement = widths.count(width) / max(len(widths), 1)
    first = next((line for line in head.splitlines() if line.count(separator) == width - 1), "")
    spaced = first.count(separator + " ") == width - 1
    own = bool(rows) and is_own_header(rows[0])
    return Dialect(separator, names, agreement, width, spaced, own, hinted)
