"""Choose the sheet of a workbook that holds the data."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from docsort.common.errors import InputError
from docsort.common.messages import listing, log
from docsort.data.read.header import Row, filled, named_row
from docsort.data.read.names import name_key

_MINOR = 5  # A legend or a summary has at most a fifth of the rows of the data.


@dataclass(frozen=True)
class _Claim:
    has_text: bool  # A column called "text", or one that was asked for.
    size: int
    is_table: bool
    header: frozenset[str]

    def outweighs(self, other: _Claim) -> bool:
        if other.has_text or self.header == other.header:
            return False
        if self.has_text:
            return not other.is_table or other.size < self.size
        return other.size * _MINOR <= self.size or (self.is_table and not other.is_table)


def choose_sheet(
    sheets: Mapping[str, tuple[Sequence[Row], int]], source: str, texts: Collection[str]
) -> str:
    """`sheets` has each one's first rows and its height. `texts` name the column of texts."""
    claims = {
        name: _claim(rows, height, texts)
        for name, (rows, height) in sheets.items()
        if any(map(filled, rows))
    }
    if not claims:
        raise InputError(f"{source} has only empty sheets. Export it again.")
    best = max(claims, key=lambda name: (claims[name].has_text, claims[name].size))
    others = [name for name in claims if name != best]
    if not all(claims[best].outweighs(claims[name]) for name in others):
        raise InputError(
            f"{source} has data in the sheets {listing(list(claims), 30)}. Name one with --sheet."
        )
    if others:
        log.warning(
            f"{source}: read the sheet {best!r}, and not {listing(others)}. --sheet names another."
        )
    return best


def _claim(rows: Sequence[Row], height: int, texts: Collection[str]) -> _Claim:
    hits, index = named_row(rows, texts)
    first = next(row for row in rows[index:] if filled(row))
    header = frozenset(map(name_key, first)) - {""}
    has_text = not header.isdisjoint({"text", *map(name_key, texts)})
    is_table = bool(hits) or sum(filled(row) > 1 for row in rows) > 1
    return _Claim(has_text, height, is_table, header)
