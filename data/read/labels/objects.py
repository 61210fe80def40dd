"""Labels that are written as objects, such as {"billing": 1, "login": 0} or {"choices": [...]}."""

import ast
import json
import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import Any

from docsort.common.errors import InputError
from docsort.common.messages import listing
from docsort.data.read.labels.lists import is_missing

_WRITTEN_OBJECT = re.compile(r"""\s*\[?\s*\{\s*(["'])[^"']*\1\s*:""")
_SCORE = re.compile(r"0\.\d+$")
_FIELDS = {"label", "rating", "value", "score", "id"}  # These alone are not classes.
_MARKS = {"1": True, "true": True, "yes": True, "x": True, "0": False, "false": False, "no": False}


def parsed(cell: Any) -> Any:
    """What a cell of a format without types holds, if it is written as JSON or Python."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        for parse in json.loads, ast.literal_eval:
            try:
                return parse(cell.strip())
            except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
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
    """Whether a column says yes or no, but for a few slips or scores."""
    counts = _counts(cells)
    marks = sum(n for text, n in counts.items() if _mark(text) is not None or _SCORE.match(text))
    return marks >= 0.9 * counts.total() > 0


def from_indicators(columns: dict[str, list[Any]], source: str) -> list[Any] | None:
    """Each row's list of the columns that say yes; None if the columns are not of that kind."""
    if not is_indicator([cell for cells in columns.values() for cell in cells]):
        return None
    said = []
    for name, cells in columns.items():
        marks = {text: _mark(text) for text in _counts(cells)}
        if odd := [text for text, mark in marks.items() if mark is None]:
            raise InputError(
                f"{source}: column {name!r} holds {listing(odd, 3)} where 0 or 1 is expected. "
                "Correct it, or name other columns with --label-column."
            )
        said.append(list(map(marks.get, map(str, cells))))
    rows = zip(*said, strict=True)
    return [list(compress(columns, row)) if True in row or False in row else None for row in rows]


def _counts(cells: Sequence[Any]) -> Counter[str]:
    counts = Counter(str(cell) for cell in cells if cell is not None and cell == cell)
    return Counter({text: number for text, number in counts.items() if text.strip()})


def _mark(text: str) -> bool | None:
    return _MARKS.get(re.sub(r"[.,]0+$", "", text.strip().lower()))
