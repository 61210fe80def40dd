"""Find the label columns of some inputs, of which any may have none."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import polars as pl

from docsort.common.errors import InputError
from docsort.common.messages import counted, listing, log
from docsort.data.labels import label_key
from docsort.data.read.annotations import question_columns
from docsort.data.read.columns import described
from docsort.data.read.heads import (
    called,
    filled_cells,
    matches,
    only,
    preferred,
    spill,
    tiers,
    without,
)
from docsort.data.read.inputs import Input
from docsort.data.read.label_objects import is_indicator
from docsort.data.read.names import LABEL_NAMES, OTHER_LABEL_NAMES, is_bookkeeping, leaf_key
from docsort.data.read.own_output import own_columns
from docsort.data.read.request import Request

_USUAL = LABEL_NAMES | OTHER_LABEL_NAMES


def choose_labels(
    inputs: Sequence[Input], request: Request, labels: Iterable[object], *, needed: bool
) -> None:
    """Fill in each input's label columns. `labels` are known from elsewhere.

    The input whose labels are plainest goes first, and the others must fit it.
    """
    prefer, classes = request.prefer.label_columns, class_keys(labels)
    passed_over: list[str] = []
    for table in sorted(inputs, key=_plainness, reverse=True):
        names: Sequence[str] = table.columns.label_columns
        if not (names or request.options.label_columns):
            names = _find(table, prefer, classes, passed_over, needed=needed)
        names = tuple(dict.fromkeys(n for name in names for n in (name, *_repeats(table, name))))
        table.columns = replace(table.columns, label_columns=names)
        if names and len(inputs) > 1:
            passed_over = passed_over or without(table.head, names).columns
            prefer = prefer or names
            classes.update(*(_keys(c) for c in table.head if c.name in names))
    if needed and not request.test and not any(table.columns.label_columns for table in inputs):
        only([], inputs[0].head, inputs[0].source, "label")
    _report(inputs)


def class_keys(labels: Iterable[object]) -> set[str]:
    names = {str(item) for own in labels for item in (own if isinstance(own, list) else [own])}
    return set(map(label_key, names))


def _report(inputs: Sequence[Input]) -> None:
    sources = defaultdict[str, list[str]](list)
    for table in inputs:
        if table.head.width > 1 and (table.columns.file_column or not table.chunks[0].documents):
            lack = "" if table.columns.label_columns else ", and no column of labels"
            sources[described(table.columns) + lack].append(table.source)
        for name in sorted(set(spill(table.head)) - set(table.columns.named_columns))[:1]:
            if rows := [r for r, c in zip(table.rows, table.values(name), strict=True) if c]:
                log.warning(
                    f"{table.source}: the cells past the last named column are not read "
                    f"({counted(len(rows), 'row')}: {listing(rows)}). If they are the end of a "
                    "text, put all of it in quotes."
                )
    for note, (first, *more) in sources.items():
        log.info(f"{first}{f' and {len(more):,} more' if more else ''}: {note}.")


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
    others = without(head, [*table.columns.named_columns, *own.all, *spill(head)])
    questions = question_columns(table)
    if own.asked:
        return [own.asked]
    if questions and prefer and set(prefer).issubset(questions):
        return prefer
    if names := preferred(others, prefer, own):
        return names
    if own.predicted:
        found = _beside_predictions(others, head[own.predicted[0]], table.source, needed=needed)
        return [only(found, head, table.source, "label")] if found else []
    unused = [name for other in passed_over for name in matches(others, other)]
    others = without(others, [name for name in unused if classes.isdisjoint(_keys(head[name]))])
    columns, fields = tiers(others, table.chunks[0].frame)
    found = [name for name in called(columns, LABEL_NAMES) if name not in (questions or ())]
    if questions is not None and (questions == ["accept"] or not found):
        found = [name for name in questions if leaf_key(name) in LABEL_NAMES] or questions
    else:
        found = found or called(columns, OTHER_LABEL_NAMES) or called(fields, _USUAL, leaf_key)
        roots = {name.partition(".")[0] for name in table.columns.text_columns}
        for sample in without(columns, roots), fields:
            found = found or _by_content(sample, classes, needed=needed)
        if len(found) > 1 and all(is_indicator(head[name].to_list()) for name in found):
            return found
    repeats = [repeat for name in found for repeat in _repeats(table, name)]
    found = [name for name in found if name not in repeats]
    return [only(found, head, table.source, "label")] if found else []


def _repeats(table: Input, name: str) -> list[str]:
    """Jira repeats a column as often as any row has labels. Full repeats may be other things."""
    again = re.compile(rf"{re.escape(name)}( \(\d+\)|\.\d+)")
    found = [column for column in table.head if again.fullmatch(column.name)]
    has_gaps = any(len(filled_cells(column)) < len(column) for column in found)
    return [column.name for column in found if has_gaps]


def _by_content(sample: pl.DataFrame, classes: set[str], *, needed: bool) -> list[str]:
    """The only other column, or those whose values repeat."""
    values = {
        column.name: cells
        for column in sample
        if not (column.dtype.is_temporal() or is_bookkeeping(column.name))
        and (cells := filled_cells(column))
    }
    found = [name for name, cells in values.items() if len(set(cells)) < 0.8 * len(cells)]
    if len(values) == 1 and (needed or classes):
        found = list(values)
    if classes:
        if _are_flags(classes) and sum(name != "id" for name in sample.columns) > 1:
            return []
        return [name for name in found if not classes.isdisjoint(_keys(sample[name]))]
    if needed:
        return [name for name in found if leaf_key(name) in ("choice", "choices")] or found
    # Where rows are still to be labelled, a full column holds something else.
    found = [name for name in found if len(values[name]) < sample.height]
    return found if len(found) == 1 or all(is_indicator(values[name]) for name in found) else []


def _beside_predictions(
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
    cells = {cell[:200] for cell in filled_cells(column)}
    parts = cells.union(*(re.split(r"""[][|;#,"']""", cell) for cell in cells))
    return set(map(label_key, parts)) - {""}
