"""Fields inside the objects of a column, named by dotted paths such as `data.text`."""

from collections.abc import Iterable
from typing import Any

import polars as pl

_MOST_DEPTH = 3
_MOST_KEYS = 50  # An object with more is a map, such as of ids, and its keys are not names.


def is_nested(column: pl.Series) -> bool:
    return column.dtype == pl.Object or column.dtype.is_nested()


def field_cells(frame: pl.DataFrame, path: str) -> list[Any]:
    """A column's cells, or each row's value at a path; None where it has none."""
    if path in frame.columns:
        return frame.get_column(path).to_list()
    root = max((name for name in frame.columns if path.startswith(f"{name}.")), key=len, default="")
    if not root or not is_nested(frame.get_column(root)):
        return [None] * frame.height
    keys = path[len(root) + 1 :].split(".")
    return [_follow(cell, keys) for cell in frame.get_column(root).to_list()]


def fields_of(frame: pl.DataFrame) -> dict[str, list[Any]]:
    """The cells at each path that leads through objects alone, and ends at something else."""
    objects = [column for column in frame if column.dtype in (pl.Object, pl.Struct)]
    return dict(leaf for column in objects for leaf in _leaves(column.name, column.to_list()))


def _leaves(path: str, cells: list[Any], depth: int = 0) -> Iterable[tuple[str, list[Any]]]:
    objects = [cell if isinstance(cell, dict) else {} for cell in cells]
    keys = dict.fromkeys(key for cell in objects for key in cell)
    if not keys:
        yield path, cells
    elif depth < _MOST_DEPTH and len(keys) <= _MOST_KEYS:
        for key in keys:
            yield from _leaves(f"{path}.{key}", [cell.get(key) for cell in objects], depth + 1)


def _follow(value: Any, keys: list[str]) -> Any:
    """In a list, a number picks an item, and any other key gathers from every item."""
    if not keys:
        return value
    if isinstance(value, dict):
        rest = ".".join(keys)
        return value[rest] if rest in value else _follow(value.get(keys[0]), keys[1:])
    if not isinstance(value, list):
        return None
    if keys[0].isdecimal():
        return _follow(value[int(keys[0])], keys[1:]) if int(keys[0]) < len(value) else None
    found = [own for item in value if (own := _follow(item, keys)) is not None]
    if len(found) < 2:
        return found[0] if found else None
    return [item for own in found for item in (own if isinstance(own, list) else [own])]
