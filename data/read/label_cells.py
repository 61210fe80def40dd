"""Turn the cells of the label columns into classes."""

from collections.abc import Sequence
from typing import Any

from docsort.common.errors import InputError
from docsort.common.messages import listing
from docsort.data.labels import WHOLE_NUMBER, Label, label_key, tidy
from docsort.data.read.inputs import Input
from docsort.data.read.label_lists import find_separator, is_missing, split_lists
from docsort.data.read.request import Request
from docsort.data.spellings import merge_spellings


def label_cells(
    inputs: Sequence[Input], request: Request, source: str
) -> tuple[list[list[Any]], str | None]:
    """For each input, each row's label, list of labels or None; and what separates the labels."""
    options, prefer = request.options, request.prefer
    separator = options.label_separator or prefer.label_separator
    cells = [_cells(table, separator) for table in inputs]
    if not (separator or options.exact_labels or prefer.label_columns):
        joined = [cell for part in cells for cell in part]
        if separator := find_separator(joined, source):
            cells = [_cells(table, separator) for table in inputs]
    return cells, separator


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
    check_not_indicators(lists, source)
    return [list(dict.fromkeys(row)) for row in lists], exact


def _cells(table: Input, separator: str | None) -> list[Any]:
    names = table.columns.label_columns or [None]
    columns = [split_lists(table.values(name), separator, table.source) for name in names]
    if len(columns) == 1 and not separator:
        return columns[0]
    return [as_list(*cells) for cells in zip(*columns, strict=True)]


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


def check_not_indicators(lists: Sequence[Sequence[Label]], source: str) -> None:
    """Refuse rows such as [0, 1, 0], which would otherwise be read as the classes 0 and 1."""
    lengths = set(map(len, lists))
    if len(lengths) == 1 and min(lengths) > 1 and all(set(row) <= {0, 1} for row in lists):
        raise InputError(
            f"{source}: the labels are rows of zeros and ones, such as {listing([lists[0]])}. "
            "List the names of each row's classes instead."
        )
