"""Find the text, label, group and weight columns of a table."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import polars as pl

from docsort.common.errors import InputError
from docsort.common.messages import listing, log
from docsort.data.labels import label_key
from docsort.data.options import ReadOptions
from docsort.data.read.names import LABEL_NAMES, OTHER_LABEL_NAMES, OTHER_TEXT_NAMES, name_key
from docsort.data.read.own_output import OwnColumns, own_columns
from docsort.data.read.request import Request
from docsort.data.write.cells import cell_text

_SAMPLE_ROWS = 2_000
_NEVER_LABELS = {"confidence", "suggestion"}


def choose_columns(frame: pl.DataFrame, source: str, request: Request) -> ReadOptions:
    """Fill in the columns: the user's, else the preferred ones, else those that are evident."""
    options, prefer, head = request.options, request.prefer, _head(frame)
    own = own_columns(head)

    def resolve(given: Sequence[str], preferred: Sequence[str], flag: str) -> list[str]:
        if request.partial:
            present = [name for name in given if _matches(frame, name)]
            given = present or (() if flag == "--group-column" else given)
        if given:
            return list(dict.fromkeys(_require(frame, source, name, flag) for name in given))
        found = [_users_column(frame, name, own) for name in preferred]
        return [names[0] for names in found] if all(len(names) == 1 for names in found) else []

    texts = resolve(options.text_columns, prefer.text_columns, "--text-column")
    labels, groups, weights = [], [], []
    if request.labelled:
        labels = resolve(options.label_columns, prefer.label_columns, "--label-column")
        groups = resolve(_one(options.group_column), _one(prefer.group_column), "--group-column")
        weights = resolve(_one(options.weight_column), [], "--weight-column")
    if not texts:
        found = _text_candidates(_without(head, [*labels, *groups, *weights, *own.all]))
        texts = [_only(found, frame, source, "text")]
    if request.labelled and not labels:
        others = _without(head, [*texts, *groups, *weights, *own.all])
        if own.predicted:
            found = _truth_candidates(others, head[own.predicted[0]], source)
        else:
            found = _label_candidates(others)
        labels = [_only(found, frame, source, "label")]
    if both := [name for name in labels if name in texts]:
        raise InputError(
            f"{source}: column {both[0]!r} cannot be both text and label. "
            "Change --text-column or --label-column."
        )
    if frame.width > 1:
        label_note = f", labels from {listing(labels)}" if labels else ""
        log.info(f"{source}: text from {listing(texts)}{label_note}.")
    return replace(
        options,
        text_columns=tuple(texts),
        label_columns=tuple(labels),
        group_column=next(iter(groups), None),
        weight_column=next(iter(weights), None),
    )


def _one(name: str | None) -> list[str]:
    return [name] if name else []


def _head(frame: pl.DataFrame) -> pl.DataFrame:
    """The first rows, with a column of mixed values as text if most of them are."""
    columns = frame.head(_SAMPLE_ROWS).to_dict()
    for name, column in columns.items():
        cells = column.to_list() if column.dtype == pl.Object else []
        if sum(isinstance(cell, str | None) for cell in cells) * 2 > len(cells):
            columns[name] = pl.Series(list(map(cell_text, cells)), dtype=pl.String)
    return pl.DataFrame(columns)


def _without(frame: pl.DataFrame, names: Collection[str]) -> pl.DataFrame:
    """`drop` would take a name such as "*" for a pattern."""
    return pl.DataFrame({column.name: column for column in frame if column.name not in names})


def _users_column(frame: pl.DataFrame, name: str, own: OwnColumns) -> list[str]:
    """Where docsort's output has taken a column's name, the column has "input_" before it."""
    found = _matches(frame, name)
    if found and all(column in own.all for column in found):
        found = _matches(frame, f"input_{name}")
    return [column for column in found if column not in own.all]


def _matches(frame: pl.DataFrame, name: str) -> list[str]:
    return [name] if name in frame.columns else _called(frame, {name_key(name)})


def _called(frame: pl.DataFrame, keys: set[str] | frozenset[str]) -> list[str]:
    return [column for column in frame.columns if name_key(column) in keys]


def _require(frame: pl.DataFrame, source: str, name: str, flag: str) -> str:
    found = _matches(frame, name)
    if len(found) != 1:
        raise InputError(
            f"{source} has {'more than one' if found else 'no'} column {name!r}. "
            f"Pass {flag} with one of: {listing(found or frame.columns, 30)}."
        )
    return found[0]


def _only(found: list[str], frame: pl.DataFrame, source: str, role: str) -> str:
    if len(found) == 1:
        return found[0]
    cause = f"could be {listing(found)}" if found else "is not evident"
    raise InputError(
        f"{source}: the {role} column {cause}. Name it with --{role}-column; "
        f"the columns are {listing(frame.columns, 30)}."
    )


def _text_candidates(sample: pl.DataFrame) -> list[str]:
    if plain := _called(sample, {"text"}):
        return plain
    labels = _called(sample, LABEL_NAMES | OTHER_LABEL_NAMES)
    strings = {
        column.name: column.rename("cells")  # Series methods also take some names for patterns.
        for column in sample
        if column.dtype == pl.String and column.name not in labels
    }
    prose = [name for name, column in strings.items() if _is_prose(column)]
    named = _called(sample, OTHER_TEXT_NAMES)
    words = [name for name, column in strings.items() if column.str.contains(r"^\D+$").any()]
    # A column called "document" may hold file names, so a name alone loses to running text.
    return [name for name in named if name in prose] or prose or named or words


def _is_prose(column: pl.Series) -> bool:
    """Whether cells average three words, counting each character of an unspaced script as one."""
    words = column.str.head(200).str.count_matches(r"[\p{Han}\p{Hiragana}\p{Thai}]|\p{L}{2,}\s")
    filled = (column.str.len_bytes() > 0).sum()
    return words.sum() >= 2 * filled > 0


def _label_candidates(sample: pl.DataFrame) -> list[str]:
    if named := _called(sample, LABEL_NAMES) or _called(sample, OTHER_LABEL_NAMES):
        return named
    values = {column.name: _values(column) for column in sample if not column.dtype.is_temporal()}
    filled = [
        name for name, cells in values.items() if cells and name_key(name) not in _NEVER_LABELS
    ]
    if len(filled) == 1:
        return filled
    return [name for name in filled if len(set(values[name])) < 0.8 * len(values[name])]


def _truth_candidates(sample: pl.DataFrame, predicted: pl.Series, source: str) -> list[str]:
    """Beside predictions, the columns with a label's name or with mostly the predicted classes."""
    classes = set(map(label_key, _values(predicted)))
    values = {c.name: _values(c) for c in sample if name_key(c.name) not in _NEVER_LABELS}
    alike = [
        name
        for name, cells in values.items()
        if sum(label_key(cell[:200]) in classes for cell in cells) * 2 > len(cells)
    ]
    usual = _called(sample, LABEL_NAMES | OTHER_LABEL_NAMES | {"inputlabel", "inputlabels"})
    named = [name for name in usual if values[name]]
    # Any column of counts or flags holds classes such as 0 and 1, so these need the name too.
    if all(key.isdigit() or key in ("true", "false", "yes", "no") for key in classes):
        alike = [name for name in alike if name in named]
    elif "input_label" in named and "input_label" not in alike:
        alike.append("input_label")
    if not (alike or named):
        raise InputError(
            f"{source}: the column {predicted.name!r} holds docsort's own predictions. Name the "
            f"column of true labels with --label-column; if you have corrected {predicted.name!r} "
            f"itself, pass --label-column {predicted.name}."
        )
    return alike or named


def _values(column: pl.Series) -> list[str]:
    return [text for cell in column.to_list() if (text := cell_text(cell))]
