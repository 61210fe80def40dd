"""Choose the columns that the user names or a model prefers, and else the evident texts."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from docsort.common.errors import InputError
from docsort.common.messages import listing
from docsort.data.options import SIDE_COLUMNS, ReadOptions
from docsort.data.read.heads import (
    called,
    head_of,
    matches,
    only,
    preferred,
    require,
    spill,
    without,
)
from docsort.data.read.nested import is_nested
from docsort.data.read.own_output import own_columns
from docsort.data.read.request import Request
from docsort.data.read.text_columns import evident_texts


def choose_columns(frame: pl.DataFrame, source: str, folder: Path, request: Request) -> ReadOptions:
    """Label columns that the user has not named are left until every input has been seen."""
    options, prefer, head = request.options, request.prefer, head_of(frame, request.names)
    own = own_columns(head)

    def given(names: Sequence[str], flag: str, *, needed: bool = False) -> Sequence[str]:
        if request.partial:
            names = [name for name in names if matches(head, name)] or (names if needed else ())
        return list(dict.fromkeys(require(head, source, name, flag) for name in names))

    labels: list[str] = []
    sides: dict[str, Any] = dict.fromkeys(SIDE_COLUMNS)
    if request.labelled:
        for name in (name for typed in options.label_columns for name in _span(head, typed)):
            # The answers to a question have a path, but are not a plain field.
            is_path = any(name.startswith(f"{c.name}.") for c in frame if is_nested(c))
            labels += [name] if is_path else given([name], "--label-column")
        for side in SIDE_COLUMNS:
            named = given(_one(getattr(options, side)), "--" + side.replace("_", "-"))
            sides[side] = next(iter(named), None)
        if prefer.group_column and not options.group_column:
            sides["group_column"] = next(iter(preferred(head, [prefer.group_column], own)), None)
    is_correction = request.corrects and sides["id_column"]
    needed = not (is_correction or own.asked)
    texts = given(options.text_columns, "--text-column", needed=needed)
    files = given(_one(options.file_column), "--file-column", needed=needed)
    if not (texts or files):
        texts = preferred(head, prefer.text_columns, own)
        if texts or not called(head, {"text"}):
            files = preferred(head, _one(prefer.file_column), own)
    if is_correction and not (texts or files):  # Any other running text may be a reviewer's remark.
        texts = preferred(head, ["text"], own)
    elif not (texts or files):
        others = without(head, [*labels, *sides.values(), *own.all, *spill(head)])
        found, files = evident_texts(others, frame, folder)
        texts = [] if files else [only(found, head, source, "text")]
    if both := [name for name in labels if name in texts]:
        raise InputError(
            f"{source}: column {both[0]!r} cannot be both text and label. "
            "Change --text-column or --label-column."
        )
    sides |= {"file_column": next(iter(files), None), "label_columns": tuple(labels)}
    return replace(options, text_columns=tuple(texts), **sides)


def described(columns: ReadOptions) -> str:
    roles = {
        "text": columns.text_columns,
        "files": _one(columns.file_column),
        "labels": columns.label_columns,
    }
    return ", ".join(f"{role} from {listing(names)}" for role, names in roles.items() if names)


def _one(name: str | None) -> list[str]:
    return [name] if name else []


def _span(head: pl.DataFrame, name: str) -> list[str]:
    """FIRST..LAST stands for those columns and all between them."""
    ends = [found[0] for end in name.split("..") if (found := matches(head, end))]
    if len(ends) != 2 or matches(head, name):
        return [name]
    first, last = sorted(map(head.columns.index, ends))
    return head.columns[first : last + 1]
