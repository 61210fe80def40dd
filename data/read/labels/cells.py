"""Turn the cells of the label columns into classes."""

from collections.abc import Sequence
from typing import Any

from docsort.common.errors import InputError
from docsort.common.messages import listing, log
from docsort.data.labels import WHOLE_NUMBER, Label, label_key, tidy
from docsort.data.read.inputs import Input
from docsort.data.read.labels.annotations import answers
from docsort.data.read.labels.lists import find_separator, is_missing, split_lists
from docsort.data.read.labels.objects import from_indicators, unlisted
from docsort.data.read.labels.verdicts import after_verdicts
from docsort.data.read.request import Request
from docsort.data.spellings import merge_spellings


def label_cells(
    inputs: Sequence[Input], request: Request, source: str
) -> tuple[list[list[Any]], str | None]:
    """For each input, each row's label, list of labels or None; and what separates the labels."""
    options, prefer = request.options, request.prefer
    separator = options.label_separator or prefer.label_separator
    columns = [{n: _column(table, n) for n in table.columns.label_columns} for table in inputs]
    cells = [_cells(*pair, separator) for pair in zip(inputs, columns, strict=True)]
    if not (separator or options.exact_labels or prefer.label_columns):
        joined = [cell for part in cells for cell in part]
        if separator := find_separator(joined, source):
            cells = [_cells(*pair, separator) for pair in zip(inputs, columns, strict=True)]
    for name, classes in inputs[0].chunks[0].class_names.items():
        if name in columns[0] and not request.test:
            log.info(f"The classes keep their numbers, which from 0 stand for {listing(classes)}.")
    return after_verdicts(inputs, cells), separator


def as_classes(
    cells: list[Any], texts: list[str], source: str, *, typed: bool, exact: bool | None
) -> tuple[list[Any], bool | None]:
    """The rows' classes, all as lists if any is, and whether the spellings were kept exact."""
    if list not in map(type, cells):
        return unify(cells, texts, source, typed=typed, exact=exact)
    cells = list(map(as_list, cells))
    texts = [text for text, cell in zip(texts, cells, strict=True) for _ in cell]
    items = [label for cell in cells for label in cell]
    labels, exact = unify(items, texts, source, typed=typed, exact=exact)
    flat = iter(labels)
    lists = [[next(flat) for _ in cell] for cell in cells]
    if _are_indicators(lists):
        log.info(f"{source}: each list of zeros and ones gives the classes by position, from 0.")
        return [[place for place, mark in enumerate(row) if mark] for row in lists], exact
    return [list(dict.fromkeys(row)) for row in lists], exact


def _column(table: Input, name: str) -> list[Any]:
    cells = answers(table, name)
    if name in table.chunks[0].class_names:  # There, -1 is no label.
        return [None if cell == -1 else cell for cell in cells]
    return cells


def _cells(table: Input, columns: dict[str, list[Any]], separator: str | None) -> list[Any]:
    if len(columns) > 1 and (lists := from_indicators(columns, table.source)):
        return lists if separator else unlisted(lists)
    split = [split_lists(cells, separator, table.source) for cells in columns.values()]
    if len(split) == 1 and not separator:
        return split[0]
    return [as_list(*cells) for _, *cells in zip(table.texts, *split, strict=True)]


def as_list(*cells: Any) -> list[Any] | None:
    """The labels in a row's cells, each a label or a list. None if every cell is missing."""
    if all(cell is None for cell in cells):
        return None
    items = [item for cell in cells for item in (cell if isinstance(cell, list) else [cell])]
    return [item for item in items if not is_missing(item)]


def unify(
    labels: Sequence[Any], texts: Sequence[str], source: str, *, typed: bool, exact: bool | None
) -> tuple[list[Label], bool | None]:
    """Give the labels one type and each class one spelling, and say whether they are exact."""
    types = set(map(type, labels))
    if types & {dict, list, bytes}:
        raise InputError(
            f"{source}: the labels are nested or binary values, not names or numbers. "
            "Name another column with --label-column."
        )
    if types in ({int}, {float}, {bool}):
        return list(labels), exact
    if types == {int, float}:
        return [float(label) for label in labels], exact
    names = list(map(str, labels))
    spellings, exact = merge_spellings(names, texts, exact, source)
    classes: dict[str, Any] = {k: v if exact else tidy(v) for k, v in spellings.items()}
    if (not typed or int in types) and all(map(WHOLE_NUMBER.fullmatch, classes.values())):
        numbers = {name: int(label_key(name)) for name in classes}
        if not exact or all(str(number) == name for name, number in numbers.items()):
            classes = numbers
    return [classes[name] for name in names], exact


def _are_indicators(lists: Sequence[Sequence[Any]]) -> bool:
    """Whether the rows are such as [0, 1, 0], whose classes are positions, as in Python's `fit`."""
    lengths = set(map(len, lists))
    return len(lengths) == 1 and min(lengths) > 1 and all(set(row) <= {0, 1} for row in lists)
