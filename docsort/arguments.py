"""Python callers' lists, arrays and Series as plain texts and labels."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from docsort.common.errors import InputError
from docsort.common.messages import log
from docsort.data.labels import Label
from docsort.data.limits import check_texts
from docsort.data.spellings import merge_spellings

_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


def as_texts(values: Any) -> list[str]:
    """A missing value is an empty text."""
    texts = _as_list(values, "texts")
    if not set(map(type, texts)) <= {str}:
        texts = [_text(value, position) for position, value in enumerate(texts)]
    check_texts(texts)
    return texts


def as_labels(values: Any) -> tuple[list[Any], int]:
    """A label, a list of labels or None for each row; and the width of an indicator matrix, or 0.

    The labels of an indicator matrix are its column numbers.
    """
    values = values.toarray() if hasattr(values, "toarray") else values
    shape: tuple[int, ...] = getattr(values, "shape", ())
    if len(shape) == 2 and shape[1] > 1:
        return _from_indicators(np.asarray(values)), shape[1]
    rows = _as_list(values, "labels")
    if not any(isinstance(row, _COLLECTIONS) for row in rows):
        return list(map(_label, rows)), 0
    if len(rows[0] if isinstance(rows[0], list) else ()) > 1 and _are_indicators(rows):
        return _from_indicators(np.array(rows)), len(rows[0])
    return list(map(_label_list, rows)), 0


def merge_labels(labels: list[Any], texts: list[str], exact: bool | None) -> list[Any]:
    """Give each class one spelling, by the rule for files. No row may lack its label.

    The spelling is one of the caller's own and no type changes, since scikit-learn's scorers
    compare predictions with the labels as they were given.
    """
    rows = [row if isinstance(row, list) else [row] for row in labels]
    pairs = [
        (label, text)
        for row, text in zip(rows, texts, strict=True)
        for label in row
        if isinstance(label, str)
    ]
    names, owners = [label for label, _ in pairs], [text for _, text in pairs]
    switches = "exact_labels=True", "exact_labels=False"
    spellings: dict[Any, Any] = merge_spellings(names, owners, exact, "y", switches)[0]
    if any(name != chosen for name, chosen in spellings.items()):
        log.warning("scikit-learn's scorers count the other spellings as errors; `score` does not.")
    merged = [list(dict.fromkeys(spellings.get(label, label) for label in row)) for row in rows]
    return [
        new if isinstance(old, list) else new[0] for old, new in zip(labels, merged, strict=True)
    ]


def _as_list(values: Any, name: str) -> list[Any]:
    if isinstance(values, str | bytes):
        raise InputError(f"Expected a list of {name}, not one string. Put it in a list: [value].")
    if isinstance(values, Mapping | set) or not isinstance(values, Iterable):
        raise InputError(
            f"Expected a list, array or Series of {name}, not {type(values).__name__}."
        )
    shape: tuple[int, ...] = getattr(values, "shape", (0,))
    if len(shape) != 1:
        if len(shape) != 2 or shape[1] != 1:
            raise InputError(f"Expected one column of {name}, not a table of shape {shape}.")
        values = np.asarray(values)[:, 0]
    return values.tolist() if hasattr(values, "tolist") else list(values)


def _is_missing(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return value is None or (pandas is not None and value is pandas.NA) or value != value


def _text(value: Any, position: int) -> str:
    if isinstance(value, str):
        return str(value)
    if not isinstance(value, _COLLECTIONS) and _is_missing(value):
        return ""
    raise InputError(f"Expected texts, but item {position} is of type {type(value).__name__}.")


def _label(value: Any) -> Label | None:
    value = value.item() if isinstance(value, np.generic) else value
    if _is_missing(value) or (isinstance(value, str) and not value.strip()):
        return None
    if not isinstance(value, Label):
        raise InputError(f"A label must be a string or a number, not {type(value).__name__}.")
    return value


def _label_list(row: Any) -> list[Label] | None:
    if not isinstance(row, _COLLECTIONS) and _label(row) is None:
        return None
    labels = map(_label, row if isinstance(row, _COLLECTIONS) else [row])
    return [label for label in labels if label is not None]


def _are_indicators(rows: list[Any]) -> bool:
    return all(isinstance(r, list) and len(r) == len(rows[0]) and set(r) <= {0, 1} for r in rows)


def _from_indicators(matrix: np.ndarray) -> list[list[int]]:
    if not np.isin(matrix, (0, 1)).all():
        raise InputError("A table of labels must hold only 0 and 1. Or pass a list for each row.")
    return [np.flatnonzero(row).tolist() for row in matrix]
