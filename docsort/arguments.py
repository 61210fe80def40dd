"""Python callers' lists, arrays and Series as plain rows."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from docsort.common.errors import InputError
from docsort.common.messages import counted, listing, log
from docsort.data.corpus import Corpus
from docsort.data.labels import Label
from docsort.data.limits import check_texts
from docsort.data.options import ReadOptions
from docsort.data.spellings import merge_spellings
from docsort.data.weights import as_weights
from docsort.models.training.data import TrainingData

_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


def training_data(
    X: Any,
    y: Any,
    groups: Any = None,
    weights: Any = None,
    validation_data: Any = None,
    unlabelled: Any = (),
    exact: bool | None = None,
) -> TrainingData:
    """The arguments of `fit`."""
    columns = _column_names(X)
    data = labelled_rows(as_texts(X, columns), y, groups, weights)
    if validation_data is not None:
        if not (isinstance(validation_data, tuple | list) and len(validation_data) == 2):
            raise InputError("validation_data must be a pair: (texts, labels).")
        texts, labels = validation_data
        data = _with_validation(data, labelled_rows(as_texts(texts, columns), labels))
    return replace(
        data,
        labels=merge_labels(list(data.labels), list(data.texts), exact),
        unlabelled=as_texts(unlabelled, columns),
        text_columns=columns or None,
    )


def labelled_rows(
    texts: list[str], y: Any, groups: Any = None, weights: Any = None, need_text: bool = True
) -> TrainingData:
    """Leaves out rows with no label, with weight 0 or, if they `need_text`, with no text."""
    labels, width = as_labels(y)
    given = {"text": texts, "label": labels, "group": groups, "weight": weights}
    columns = {
        noun: _as_list(cells, f"{noun}s") for noun, cells in given.items() if cells is not None
    }
    if len(set(map(len, columns.values()))) > 1:
        found = " and ".join(counted(len(cells), noun) for noun, cells in columns.items())
        raise InputError(f"Expected one of each for every row, but got {found}.")
    usable = np.array([label is not None for label in labels], bool)
    if need_text:
        usable &= np.array([bool(text) and not text.isspace() for text in texts], bool)
    if gaps := np.flatnonzero(~usable).tolist():
        log.warning(
            f"Left out {counted(len(gaps), 'row')} with no text or no label "
            f"(index {listing(gaps)})."
        )
    if weights is not None:
        columns["weight"] = as_weights(columns["weight"], range(len(texts)), "sample_weight, index")
        usable &= np.array(columns["weight"]) > 0
    if groups is not None:
        columns["group"] = [None if _is_missing(group) else group for group in columns["group"]]
    kept = {noun: list(compress(cells, usable.tolist())) for noun, cells in columns.items()}
    classes: Any = list(range(width)) or None
    return TrainingData(kept["text"], kept["label"], kept.get("group"), kept.get("weight"), classes)


def as_corpus(rows: TrainingData) -> Corpus:
    """Rows are known by their index."""
    if not rows.texts:
        raise InputError("No row has a label.")
    labels = list(rows.labels)
    keys = [None if group is None else str(group) for group in rows.groups or ()] or None
    multilabel, places = isinstance(labels[0], list), range(len(labels))
    return Corpus(list(rows.texts), labels, multilabel, keys, list(places), ReadOptions())


def as_texts(values: Any, columns: Sequence[str] = ()) -> list[str]:
    """A missing value is an empty text. A DataFrame's `columns` are joined with a newline."""
    if columns and (names := _column_names(values)):
        if missing := [name for name in columns if name not in names]:
            raise InputError(
                f"The model reads {listing(columns)}, but there is no {listing(missing)}."
            )
        keys = dict(zip(names, values.columns, strict=True))
        cells = zip(*(_texts(values[keys[name]], f" of {name!r}") for name in columns), strict=True)
        texts = ["\n".join(filter(None, row)) for row in cells]
    else:
        texts = _texts(values)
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


def _with_validation(data: TrainingData, more: TrainingData) -> TrainingData:
    if not more.texts:
        raise InputError("validation_data has no row with both a text and a label.")
    forms = {isinstance(label, list) for label in (*data.labels[:1], more.labels[0])}
    if more.classes != data.classes or len(forms) > 1:
        raise InputError("The labels of validation_data must have the same form as y.")
    return data.with_validation(more.texts, more.labels)


def _column_names(values: Any) -> list[str]:
    """Those of a DataFrame that has several."""
    names = list(map(str, getattr(values, "columns", ())))
    return names if len(names) > 1 else []


def _texts(values: Any, where: str = "") -> list[str]:
    texts = _as_list(values, "texts")
    if set(map(type, texts)) <= {str}:
        return texts
    return [_text(value, f"{position}{where}") for position, value in enumerate(texts)]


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


def _text(value: Any, position: str) -> str:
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
