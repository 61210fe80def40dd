"""Find the evident column of texts, or of documents' paths."""

import os
from pathlib import Path
from typing import Any

import polars as pl

from docsort.data.formats import document_format, format_of
from docsort.data.read.heads import called, tiers, without
from docsort.data.read.names import ALL_LABEL_NAMES, OTHER_TEXT_NAMES, leaf_key, name_key
from docsort.data.read.nested import is_nested

_SAMPLE_PATHS = 20


def evident_texts(
    sample: pl.DataFrame, frame: pl.DataFrame, folder: Path
) -> tuple[list[str], list[str]]:
    """Either the candidates for the texts or a column of paths. `sample` has nested fields too."""
    paths, words = _path_columns(sample, folder), []
    columns, fields = tiers(without(sample, paths), frame)
    for tier, key in (columns, name_key), (fields, leaf_key):
        if plain := [n for n in called(tier, {"text"}, key) if not _holds_objects(tier[n])]:
            return plain, []
        labels = called(tier, ALL_LABEL_NAMES, key)
        strings = {
            column.name: column.rename("cells")  # Series methods also take some names for patterns.
            for column in tier
            if column.dtype == pl.String and column.name not in labels
        }
        prose = [name for name, column in strings.items() if _is_prose(column)]
        named = [n for n in called(tier, OTHER_TEXT_NAMES, key) if not _holds_objects(tier[n])]
        # A column called "document" may hold file names, so a name alone loses to running text.
        if found := [name for name in named if name in prose] or prose or named:
            return found, []
        words += [name for name, column in strings.items() if column.str.contains(r"^\D+$").any()]
    return ([], paths[:1]) if paths else (words, [])


def _path_columns(sample: pl.DataFrame, folder: Path) -> list[str]:
    """The columns whose first cells mostly name documents that are there."""

    def is_file(cell: Any) -> bool:
        is_named = isinstance(cell, str) and (document_format(cell) or format_of(cell) == "text")
        return bool(is_named) and os.path.isfile(folder / cell)  # noqa: PTH113 (It never raises.)

    head = without(sample, called(sample, {"text"})).head(_SAMPLE_PATHS)
    return [c.name for c in head if sum(map(is_file, c.to_list())) * 2 > head.height]


def _holds_objects(column: pl.Series) -> bool:
    return is_nested(column) and dict in map(type, column.to_list())


def _is_prose(column: pl.Series) -> bool:
    """Whether cells average three words, counting each character of an unspaced script as one."""
    words = column.str.head(200).str.count_matches(r"[\p{Han}\p{Hiragana}\p{Thai}]|\p{L}{2,}\s")
    filled = (column.str.len_bytes() > 0).sum()
    return words.sum() >= 2 * filled > 0
