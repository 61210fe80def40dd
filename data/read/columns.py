"""Choose the columns that the user names, and the column of texts."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from docsort.common.errors import InputError
from docsort.common.messages import listing
from docsort.data.formats import document_format, format_of
from docsort.data.options import SIDE_COLUMNS, ReadOptions
from docsort.data.read.heads import (
    called,
    head_of,
    matches,
    only,
    preferred,
    require,
    spill,
    tiers,
    without,
)
from docsort.data.read.names import (
    LABEL_NAMES,
    OTHER_LABEL_NAMES,
    OTHER_TEXT_NAMES,
    leaf_key,
    name_key,
)
from docsort.data.read.nested import is_nested
from docsort.data.read.own_output import own_columns
from docsort.data.read.request import Request

_SAMPLE_PATHS = 20


def choose_columns(frame: pl.DataFrame, source: str, folder: Path, request: Request) -> ReadOptions:
    """Fill in the columns: the user's, else the preferred ones, else evident texts.

    Label columns that the user has not named are left for later, when every input has been seen.
    """
    options, prefer, head = request.options, request.prefer, head_of(frame, request.names)
    own = own_columns(head)

    def given(names: Sequence[str], flag: str, *, needed: bool) -> tuple[str, ...]:
        if request.partial:
            names = [name for name in names if matches(head, name)] or (names if needed else ())
        return tuple(dict.fromkeys(require(head, source, name, flag) for name in names))

    found: dict[str, Any] = dict.fromkeys(SIDE_COLUMNS) | {"label_columns": ()}
    if request.labelled:
        names = [name for typed in options.label_columns for name in _span(head, typed)]
        # A question's answers have a path, but are not a plain field.
        paths = [n for n in names if any(n.startswith(f"{c.name}.") for c in frame if is_nested(c))]
        names = [name for name in names if name not in paths]
        labels = given(names, "--label-column", needed=not request.optional)
        found["label_columns"] = (*labels, *paths)
        for side in SIDE_COLUMNS:
            named = given(_one(getattr(options, side)), "--" + side.replace("_", "-"), needed=False)
            found[side] = next(iter(named), None)
        if prefer.group_column and not options.group_column:
            found["group_column"] = next(iter(preferred(head, [prefer.group_column], own)), None)
    taken = replace(options, text_columns=(), **found).named_columns
    is_correction = request.corrects and found["id_column"]
    texts = given(options.text_columns, "--text-column", needed=not is_correction)
    files = given(_one(options.file_column), "--file-column", needed=not is_correction)
    if not (texts or files):
        texts = preferred(head, prefer.text_columns, own)
        if texts or not called(head, {"text"}):
            files = preferred(head, _one(prefer.file_column), own)
    if is_correction and not (texts or files):  # Any other running text may be a reviewer's remark.
        texts = preferred(head, ["text"], own)
    elif not (texts or files):
        others = without(head, [*taken, *own.all, *spill(head)])
        files = () if called(others, {"text"}) else _path_columns(others, folder)[:1]
        texts = () if files else (only(_texts(*tiers(others, frame)), head, source, "text"),)
    if both := [name for name in found["label_columns"] if name in texts]:
        raise InputError(
            f"{source}: column {both[0]!r} cannot be both text and label. "
            "Change --text-column or --label-column."
        )
    return replace(options, text_columns=texts, file_column=next(iter(files), None), **found)


def described(columns: ReadOptions) -> str:
    roles = {
        "text": columns.text_columns,
        "files": _one(columns.file_column),
        "labels": columns.label_columns,
    }
    return ", ".join(f"{role} from {listing(names)}" for role, names in roles.items() if names)


def _one(name: str | None) -> list[str]:
    return [name] if name else []


def _path_columns(sample: pl.DataFrame, folder: Path) -> tuple[str, ...]:
    """The columns whose first cells mostly name documents that are there."""

    def is_file(cell: Any) -> bool:
        is_named = isinstance(cell, str) and (document_format(cell) or format_of(cell) == "text")
        return bool(is_named) and os.path.isfile(folder / cell)  # noqa: PTH113 (It never raises.)

    head = sample.head(_SAMPLE_PATHS)
    return tuple(c.name for c in head if sum(map(is_file, c.to_list())) * 2 > head.height)


def _span(head: pl.DataFrame, name: str) -> list[str]:
    """FIRST..LAST stands for those columns and all between them."""
    ends = [found[0] for end in name.split("..") if (found := matches(head, end))]
    if len(ends) != 2 or matches(head, name):
        return [name]
    first, last = sorted(map(head.columns.index, ends))
    return head.columns[first : last + 1]


def _texts(columns: pl.DataFrame, fields: pl.DataFrame) -> list[str]:
    """The evident columns, or else the evident fields, or else any that hold words."""
    words = []
    for sample, key in (columns, name_key), (fields, leaf_key):
        if plain := [n for n in called(sample, {"text"}, key) if not _holds_objects(sample[n])]:
            return plain
        labels = called(sample, LABEL_NAMES | OTHER_LABEL_NAMES, key)
        strings = {
            column.name: column.rename("cells")  # Series methods also take some names for patterns.
            for column in sample
            if column.dtype == pl.String and column.name not in labels
        }
        prose = [name for name, column in strings.items() if _is_prose(column)]
        named = [n for n in called(sample, OTHER_TEXT_NAMES, key) if not _holds_objects(sample[n])]
        # A column called "document" may hold file names, so a name alone loses to running text.
        if found := [name for name in named if name in prose] or prose or named:
            return found
        words += [name for name, column in strings.items() if column.str.contains(r"^\D+$").any()]
    return words


def _holds_objects(column: pl.Series) -> bool:
    return is_nested(column) and dict in map(type, column.to_list())


def _is_prose(column: pl.Series) -> bool:
    """Whether cells average three words, counting each character of an unspaced script as one."""
    words = column.str.head(200).str.count_matches(r"[\p{Han}\p{Hiragana}\p{Thai}]|\p{L}{2,}\s")
    filled = (column.str.len_bytes() > 0).sum()
    return words.sum() >= 2 * filled > 0
