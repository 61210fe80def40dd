"""Find the label columns of some inputs, of which any may have none."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from docsort.common.messages import counted, listing, log
from docsort.data.labels import label_key
from docsort.data.read.columns import described
from docsort.data.read.heads import called, filled_cells, only, preferred, spill, tiers, without
from docsort.data.read.inputs import Input
from docsort.data.read.labels.annotations import question_columns
from docsort.data.read.labels.guesses import beside_predictions, by_content, classes_in
from docsort.data.read.labels.objects import is_indicator
from docsort.data.read.names import (
    ALL_LABEL_NAMES,
    LABEL_NAMES,
    OTHER_LABEL_NAMES,
    leaf_key,
    name_key,
)
from docsort.data.read.own_output import own_columns
from docsort.data.read.request import Request


def choose_labels(
    inputs: Sequence[Input], request: Request, labels: Sequence[object], *, needed: bool
) -> None:
    """Fill in each input's label columns. `labels` are known from elsewhere.

    The input whose labels are plainest goes first, and the others must fit it.
    """
    prefer, classes = request.prefer.label_columns, class_keys(labels)
    passed_over: list[str] = []  # The other columns of that input.
    for table in sorted(inputs, key=_plainness, reverse=True):
        names: Sequence[str] = table.columns.label_columns
        if not names and (asked := own_columns(table.head).asked):
            names = [asked]
        elif not (names or request.options.label_columns):
            doubted = table.head.columns if labels and prefer else passed_over
            names = _find(table, prefer, classes, doubted, needed=needed)
        names = tuple(dict.fromkeys(n for name in names for n in (name, *_repeats(table, name))))
        table.columns = replace(table.columns, label_columns=names)
        if names and len(inputs) > 1:
            passed_over = passed_over or without(table.head, names).columns
            prefer = prefer or names
            classes.update(*(classes_in(c) for c in table.head if c.name in names))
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
    return (
        bool(asked),
        bool(called(table.head, LABEL_NAMES)),
        bool(called(table.head, ALL_LABEL_NAMES)),
    )


def _find(
    table: Input,
    prefer: Sequence[str],
    classes: set[str],
    doubted: Collection[str],
    *,
    needed: bool,
) -> Sequence[str]:
    """A `doubted` column, which other rows may have beside their labels, must hold some class."""
    head, own = table.head, own_columns(table.head)
    others = without(head, [*table.columns.named_columns, *own.all, *spill(head)])
    questions = question_columns(table)
    if questions and prefer and set(prefer).issubset(questions):
        return prefer
    if names := preferred(others, prefer, own):
        return names
    if own.predicted:
        found = beside_predictions(others, head[own.predicted[0]], table.source, needed=needed)
        return [only(found, head, table.source, "label")] if found else []
    unused = called(others, {*map(name_key, doubted)} - LABEL_NAMES)
    others = without(
        others, [name for name in unused if classes.isdisjoint(classes_in(head[name]))]
    )
    columns, fields = tiers(others, table.chunks[0].frame)
    found = [name for name in called(columns, LABEL_NAMES) if name not in (questions or ())]
    if questions is not None and (questions == ["accept"] or not found):
        found = [name for name in questions if leaf_key(name) in LABEL_NAMES] or questions
    else:
        found = (
            found or called(columns, OTHER_LABEL_NAMES) or called(fields, ALL_LABEL_NAMES, leaf_key)
        )
        roots = {name.partition(".")[0] for name in table.columns.text_columns}
        for sample in without(columns, roots), fields:
            found = found or by_content(sample, classes, needed=needed)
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
