"""Find the label columns of some inputs, of which any may have none."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import polars as pl

from docsort.common.errors import InputError
from docsort.common.messages import log
from docsort.data.labels import label_key
from docsort.data.read.columns import called, described, matches, only, preferred, without
from docsort.data.read.inputs import Input
from docsort.data.read.names import LABEL_NAMES, OTHER_LABEL_NAMES, is_bookkeeping
from docsort.data.read.own_output import own_columns
from docsort.data.read.request import Request
from docsort.data.write.cells import cell_text

_USUAL = LABEL_NAMES | OTHER_LABEL_NAMES


def choose_labels(
    inputs: Sequence[Input], request: Request, classes: Iterable[object], *, needed: bool
) -> None:
    """Fill in each input's label columns. `classes` are known from elsewhere.

    The input whose labels are plainest goes first, and the others must fit it.
    """
    prefer, keys = request.prefer.label_columns, set(map(label_key, map(str, classes)))
    passed_over: list[str] = []
    for table in sorted(inputs, key=_plainness, reverse=True):
        names: Sequence[str] = table.columns.label_columns
        if not (names or request.options.label_columns):
            names = _find(table, prefer, keys, passed_over, needed=needed)
            table.columns = replace(table.columns, label_columns=tuple(names))
        if names and len(inputs) > 1:
            passed_over = passed_over or without(table.head, names).columns
            prefer = prefer or tuple(names)
            keys.update(*(_keys(table.head[name]) for name in names))
    for table in inputs:
        if table.head.width > 1:
            lack = "" if table.columns.label_columns else ", and no column of labels"
            log.info(f"{table.source}: {described(table.columns)}{lack}.")
    if needed and not request.test and not any(table.columns.label_columns for table in inputs):
        only([], inputs[0].head, inputs[0].source, "label")


def _plainness(table: Input) -> tuple[bool, ...]:
    asked = own_columns(table.head).asked
    return bool(asked), bool(called(table.head, LABEL_NAMES)), bool(called(table.head, _USUAL))


def _find(
    table: Input,
    prefer: Sequence[str],
    classes: set[str],
    passed_over: Collection[str],
    *,
    needed: bool,
) -> Sequence[str]:
    """`passed_over` are columns that another input has beside its labels."""
    head, own = table.head, own_columns(table.head)
    others = without(head, [*table.columns.named_columns, *own.all])
    if own.asked:
        return [own.asked]
    if names := preferred(others, prefer, own):
        return names
    if own.predicted:
        found = _beside_predictions(others, head[own.predicted[0]], table.source, needed=needed)
    else:
        unused = [name for other in passed_over for name in matches(others, other)]
        others = without(others, [n for n in unused if classes.isdisjoint(_keys(head[n]))])
        found = called(others, LABEL_NAMES) or called(others, OTHER_LABEL_NAMES)
        found = found or _by_content(others, classes, needed=needed)
    return [only(found, head, table.source, "label")] if found else []


def _by_content(sample: pl.DataFrame, classes: set[str], *, needed: bool) -> list[str]:
    """The only other column, or those whose values repeat."""
    values = {
        column.name: cells
        for column in sample
        if not (column.dtype.is_temporal() or is_bookkeeping(column.name))
        and (cells := _values(column))
    }
    found = [name for name, cells in values.items() if len(set(cells)) < 0.8 * len(cells)]
    if len(values) == 1 and (needed or classes):
        found = list(values)
    if classes:
        if _are_flags(classes) and sample.width > 1:
            return []
        return [name for name in found if not classes.isdisjoint(_keys(sample[name]))]
    if needed:
        return found
    # Where rows are still to be labelled, a full column holds something else.
    found = [name for name in found if len(values[name]) < sample.height]
    return found if len(found) == 1 else []


def _beside_predictions(
    sample: pl.DataFrame, predicted: pl.Series, source: str, *, needed: bool
) -> list[str]:
    """The columns with a label's name or with mostly the predicted classes."""
    classes = set(map(label_key, _values(predicted)))
    values = {c.name: _values(c) for c in sample if not is_bookkeeping(c.name)}
    alike = [
        name
        for name, cells in values.items()
        if sum(label_key(cell[:200]) in classes for cell in cells) * 2 > len(cells)
    ]
    named = [n for n in called(sample, _USUAL | {"inputlabel", "inputlabels"}) if values[n]]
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


def _are_flags(classes: set[str]) -> bool:
    """Any column of counts or flags holds classes such as 0 and 1, so these prove nothing."""
    return all(key.isdigit() or key in ("true", "false", "yes", "no") for key in classes)


def _keys(column: pl.Series) -> set[str]:
    """The classes that a column may hold, whether its cells are single or lists."""
    cells = {cell[:200] for cell in _values(column)}
    parts = cells.union(*(re.split(r"""[][|;#,"']""", cell) for cell in cells))
    return set(map(label_key, parts)) - {""}


def _values(column: pl.Series) -> list[str]:
    return [text for cell in column.to_list() if (text := cell_text(cell))]
