"""Tell a column of labels by its content."""

import re

import polars as pl

from docsort.common.errors import InputError
from docsort.data.labels import label_key
from docsort.data.read.heads import called, filled_cells
from docsort.data.read.labels.objects import is_indicator
from docsort.data.read.names import ALL_LABEL_NAMES, is_bookkeeping, leaf_key

_FEW_ROWS = 5


def by_content(sample: pl.DataFrame, classes: set[str], *, needed: bool) -> list[str]:
    """The only other column, or those whose values repeat."""
    values = {
        column.name: cells
        for column in sample
        if not (column.dtype.is_temporal() or is_bookkeeping(column.name))
        and (cells := filled_cells(column))
    }
    found = [name for name, cells in values.items() if len(set(cells)) < 0.8 * len(cells)]
    if len(values) == 1 and (needed or classes):
        found = [name for name, cells in values.items() if not _are_serials(cells)]
    if classes:
        if _are_flags(classes) and sample.width > 1:
            return []
        return [name for name in found if not classes.isdisjoint(classes_in(sample[name]))]
    if needed:
        return [name for name in found if leaf_key(name) in ("choice", "choices")] or found
    # Where rows are still to be labelled, a full column holds something else.
    found = [name for name in found if len(values[name]) < sample.height]
    return found if len(found) == 1 or all(is_indicator(values[name]) for name in found) else []


def beside_predictions(
    sample: pl.DataFrame, predicted: pl.Series, source: str, *, needed: bool
) -> list[str]:
    """The columns with a label's name or with mostly the predicted classes."""
    classes = set(map(label_key, filled_cells(predicted)))
    values = {c.name: filled_cells(c) for c in sample if not is_bookkeeping(c.name)}
    alike = [
        name
        for name, cells in values.items()
        if sum(label_key(cell[:200]) in classes for cell in cells) * 2 > len(cells)
    ]
    named = [
        n for n in called(sample, ALL_LABEL_NAMES | {"inputlabel", "inputlabels"}) if values[n]
    ]
    if _are_flags(classes):
        alike = [name for name in alike if name in named]
    elif "input_label" in named and "input_label" not in alike:
        alike.append("input_label")
    if needed and not (alike or named):
        raise InputError(
            f"{source}: the column {predicted.name!r} holds docsort's own predictions. Name the "
            f"column of true labels with --label-column; if you have corrected {predicted.name!r} "
            f"itself, pass --label-column {predicted.name}."
        )
    return alike or named


def _are_serials(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells) > _FEW_ROWS and all(map(str.isdigit, cells))


def _are_flags(classes: set[str]) -> bool:
    """Any column of counts or flags holds classes such as 0 and 1, so these prove nothing."""
    return all(key.isdigit() or key in ("true", "false", "yes", "no") for key in classes)


def classes_in(column: pl.Series) -> set[str]:
    """The classes that a column may hold, whether its cells are single or lists."""
    cells = {cell[:200] for cell in filled_cells(column)}
    parts = cells.union(*(re.split(r"""[][|;#,"']""", cell) for cell in cells))
    return set(map(label_key, parts)) - {""}
