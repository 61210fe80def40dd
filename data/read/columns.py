"""Find a table's columns by name, and its column of texts."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from docsort.common.errors import InputError
from docsort.common.messages import listing, log
from docsort.data.formats import document_format, format_of
from docsort.data.options import SIDE_COLUMNS, ReadOptions
from docsort.data.read.names import LABEL_NAMES, OTHER_LABEL_NAMES, OTHER_TEXT_NAMES, name_key
from docsort.data.read.own_output import OwnColumns, own_columns
from docsort.data.read.request import Request
from docsort.data.write.cells import cell_text

_SAMPLE_ROWS = 2_000
_SAMPLE_PATHS = 20


def choose_columns(frame: pl.DataFrame, source: str, folder: Path, request: Request) -> ReadOptions:
    """Fill in the columns: the user's, else the preferred ones, else evident texts.

    Label columns that the user has not named are left for later, when every input has been seen.
    """
    options, prefer, head = request.options, request.prefer, head_of(frame)
    own = own_columns(head)

    def given(names: Sequence[str], flag: str, *, needed: bool) -> tuple[str, ...]:
        if request.partial:
            names = [name for name in names if matches(head, name)] or (names if needed else ())
        return tuple(dict.fromkeys(require(head, source, name, flag) for name in names))

    found: dict[str, Any] = dict.fromkeys(SIDE_COLUMNS) | {"label_columns": ()}
    if request.labelled:
        labels = given(options.label_columns, "--label-column", needed=not request.optional)
        found["label_columns"] = labels
        for side in SIDE_COLUMNS:
            names = given(_one(getattr(options, side)), "--" + side.replace("_", "-"), needed=False)
            found[side] = next(iter(names), None)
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
        others = without(head, [*taken, *own.all])
        files = () if called(others, {"text"}) else _path_columns(others, folder)[:1]
        texts = () if files else (only(_text_candidates(others), head, source, "text"),)
    if both := [name for name in found["label_columns"] if name in texts]:
        raise InputError(
            f"{source}: column {both[0]!r} cannot be both text and label. "
            "Change --text-column or --label-column."
        )
    chosen = replace(options, text_columns=texts, file_column=next(iter(files), None), **found)
    if frame.width > 1 and not request.labelled:
        log.info(f"{source}: {described(chosen)}.")
    return chosen


def described(columns: ReadOptions) -> str:
    roles = {
        "text": columns.text_columns,
        "files": _one(columns.file_column),
        "labels": columns.label_columns,
    }
    return ", ".join(f"{role} from {listing(names)}" for role, names in roles.items() if names)


def preferred(head: pl.DataFrame, names: Sequence[str], own: OwnColumns) -> tuple[str, ...]:
    """Another table's columns in this one, if it has them all."""
    found = [_users_column(head, name, own) for name in names]
    return tuple(names[0] for names in found) if all(len(names) == 1 for names in found) else ()


def head_of(frame: pl.DataFrame) -> pl.DataFrame:
    """The first rows, with a column of mixed values as text if most of them are."""
    columns = frame.head(_SAMPLE_ROWS).to_dict()
    for name, column in columns.items():
        cells = column.to_list() if column.dtype == pl.Object else []
        if sum(isinstance(cell, str | None) for cell in cells) * 2 > len(cells):
            columns[name] = pl.Series(list(map(cell_text, cells)), dtype=pl.String)
    return pl.DataFrame(columns)


def without(frame: pl.DataFrame, names: Collection[str]) -> pl.DataFrame:
    """`drop` would take a name such as "*" for a pattern."""
    return pl.DataFrame({column.name: column for column in frame if column.name not in names})


def _users_column(frame: pl.DataFrame, name: str, own: OwnColumns) -> list[str]:
    """Where docsort's output has taken a column's name, the column has "input_" before it."""
    found = matches(frame, name)
    if found and all(column in own.all for column in found):
        found = matches(frame, f"input_{name}")
    return [column for column in found if column not in own.all]


def matches(frame: pl.DataFrame, name: str) -> list[str]:
    return [name] if name in frame.columns else called(frame, {name_key(name)})


def called(frame: pl.DataFrame, keys: set[str] | frozenset[str]) -> list[str]:
    return [column for column in frame.columns if name_key(column) in keys]


def require(frame: pl.DataFrame, source: str, name: str, flag: str) -> str:
    found = matches(frame, name)
    if len(found) != 1:
        raise InputError(
            f"{source} has {'more than one' if found else 'no'} column {name!r}. "
            f"Pass {flag} with one of: {listing(found or frame.columns, 30)}."
        )
    return found[0]


def only(found: list[str], frame: pl.DataFrame, source: str, role: str) -> str:
    if len(found) == 1:
        return found[0]
    cause = f"could be {listing(found)}" if found else "is not evident"
    raise InputError(
        f"{source}: the {role} column {cause}. Name it with --{role}-column; "
        f"the columns are {listing(frame.columns, 30)}."
    )


def _one(name: str | None) -> list[str]:
    return [name] if name else []


def _path_columns(sample: pl.DataFrame, folder: Path) -> tuple[str, ...]:
    """The columns whose first cells mostly name documents that are there."""

    def is_file(cell: Any) -> bool:
        is_named = isinstance(cell, str) and (document_format(cell) or format_of(cell) == "text")
        return bool(is_named) and os.path.isfile(folder / cell)  # noqa: PTH113 (It never raises.)

    head = sample.head(_SAMPLE_PATHS)
    return tuple(c.name for c in head if sum(map(is_file, c.to_list())) * 2 > head.height)


def _text_candidates(sample: pl.DataFrame) -> list[str]:
    if plain := called(sample, {"text"}):
        return plain
    labels = called(sample, LABEL_NAMES | OTHER_LABEL_NAMES)
    strings = {
        column.name: column.rename("cells")  # Series methods also take some names for patterns.
        for column in sample
        if column.dtype == pl.String and column.name not in labels
    }
    prose = [name for name, column in strings.items() if _is_prose(column)]
    named = called(sample, OTHER_TEXT_NAMES)
    words = [name for name, column in strings.items() if column.str.contains(r"^\D+$").any()]
    # A column called "document" may hold file names, so a name alone loses to running text.
    return [name for name in named if name in prose] or prose or named or words


def _is_prose(column: pl.Series) -> bool:
    """Whether cells average three words, counting each character of an unspaced script as one."""
    words = column.str.head(200).str.count_matches(r"[\p{Han}\p{Hiragana}\p{Thai}]|\p{L}{2,}\s")
    filled = (column.str.len_bytes() > 0).sum()
    return words.sum() >= 2 * filled > 0
