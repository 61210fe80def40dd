"""The apostrophe that stops a spreadsheet from running a CSV cell, put on and taken off.

A text that is a formula but for apostrophes of its own gets one more, so it too comes back whole.
"""

import polars as pl

_FORMULA = r"^'*\s*[=@+-]\s*\S"
_SIGNED_NUMBER = r"^'*\s*[+-][\d.,]*(?:[eE][+-]?\d+)?%?\s*$"


def escape(cells: pl.Series) -> pl.Series:
    return _replace_start(cells, "^", "'")


def unescape(cells: pl.Series) -> pl.Series:
    return _replace_start(cells, "^'", "")


def _replace_start(cells: pl.Series, pattern: str, start: str) -> pl.Series:
    plain = cells.rename("cells")  # Series methods take some names for patterns.
    risky = plain.str.contains(_FORMULA).fill_null(False)
    if not risky.any():
        return cells
    risky &= ~plain.str.contains(_SIGNED_NUMBER)
    return plain.str.replace(pattern, start).zip_with(risky, plain).rename(cells.name)
