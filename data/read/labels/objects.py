"""Labels that are written as objects, such as {"billing": 1, "login": 0} or {"choices": [...]}."""

import ast
import json
import re
from collections.abc import Sequence
from typing import Any

from docsort.common.errors import InputError
from docsort.common.messages import listing
from docsort.data.labels import label_key
from docsort.data.read.labels.lists import is_missing

_WRITTEN_OBJECT = re.compile(r"""\s*\[?\s*\{\s*(["'])[^"']*\1\s*:""")
_FIELDS = {"label", "rating", "value", "score", "id"}  # These alone are not classes.
_MARKS = {"1": True, "true": True, "yes": True, "x": True, "0": False, "false": False, "no": False}


def parsed(cell: Any) -> Any:
    """What a cell of a format without types holds, if it is written as JSON or Python."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        for parse in json.loads, ast.literal_eval:
            try:
                return parse(cell.strip())
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
    return cell


def with_objects(cells: list[Any]) -> list[Any]:
    written = {cell for cell in cells if type(cell) is str}
    objects = {cell: parsed(cell) for cell in written if _WRITTEN_OBJECT.match(cell)}
    return [objects.get(c, c) if type(c) is str else c for c in cells] if objects else cells


def is_object(cell: Any) -> bool:
    return type(cell) is dict or (type(cell) is list and dict in map(type, cell))


def is_span(value: dict[str, Any]) -> bool:
    return "start" in value or "start_offset" in value


def labels_in(cell: Any, where: str) -> list[Any] | None:
    """The labels that a value names, or None if it says nothing."""
    if isinstance(cell, list):
        return [label for item in cell for label in labels_in(item, where) or ()]
    if not isinstance(cell, dict):
        return None if is_missing(cell) else [cell]
    if not (cell := {key: value for key, value in cell.items() if value is not None}):
        return None
    if isinstance(cell.get("taxonomy"), list):
        return [" > ".join(map(str, path)) for path in cell["taxonomy"] if isinstance(path, list)]
    if cell.keys() - _FIELDS and all(value in (0, 1) for value in cell.values()):
        return [name for name, value in cell.items() if value]
    key = next((key for key in ("choices", "rating", "label", "name") if key in cell), None)
    held = cell.get("value", cell.get("score", 1))
    if key and held in (0, 1) and not is_span(cell):
        return labels_in(cell[key], where) if held else []
    raise InputError(
        f"{where}: {listing([str(cell)])} is a nested value, a score or a span, not a label. Name "
        "a field in it with --label-column COLUMN.FIELD, or another column."
    )


def unlisted(cells: list[Any]) -> list[Any]:
    """Single labels, if every list has one."""
    if any(type(cell) is list and (len(cell) != 1 or type(cell[0]) is list) for cell in cells):
        return cells
    return [cell[0] if type(cell) is list else cell for cell in cells]


def is_indicator(cells: Sequence[Any]) -> bool:
    """Whether a column only says yes or no."""
    return _marks(cells).keys() == _filled(cells) != set()


def from_indicators(columns: dict[str, list[Any]], source: str) -> list[Any] | None:
    """Each row's list of the columns that say yes; None if the columns are not of that kind."""
    marks = {name: _marks(cells) for name, cells in columns.items()}
    if not any(marks.values()):
        return None
    odd = [
        (name, cell)
        for name, cells in columns.items()
        if (others := _filled(cells) - marks[name].keys())
        for cell in map(str, cells)
        if cell in others
    ]
    if len(odd) * 20 > sum(not is_missing(cell) for cells in columns.values() for cell in cells):
        return None
    if odd:
        raise InputError(
            f"{source}: column {odd[0][0]!r} holds {listing([odd[0][1]])} among zeros and ones. "
            "Correct it, or name other columns with --label-column."
        )
    said = [list(map(marks[name].get, map(str, cells))) for name, cells in columns.items()]
    return [
        [name for name, mark in zip(columns, row, strict=True) if mark]
        if True in row or False in row
        else None
        for row in zip(*said, strict=True)
    ]


def _filled(cells: Sequence[Any]) -> set[str]:
    return {text for text in {str(c) for c in cells if c is not None and c == c} if text.strip()}


def _marks(cells: Sequence[Any]) -> dict[str, bool]:
    keys = {text: label_key(text[:20]) for text in _filled(cells)}
    return {text: _MARKS[key] for text, key in keys.items() if key in _MARKS}
