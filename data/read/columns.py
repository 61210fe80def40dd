"""Find the text, label and group columns of a table, and get the texts out."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from docsort.common.errors import InputError
from docsort.common.messages import listing, log
from docsort.data.labels import label_key
from docsort.data.options import ReadOptions

_OTHER_TEXT_NAMES = frozenset(
    {"texts", "body", "content", "document", "message", "review", "comment", "description"}
    | {"sentence", "tweet", "utterance", "feedback", "abstract", "article"}
)
_LABEL_NAMES = frozenset({"label", "labels"})
_OTHER_LABEL_NAMES = frozenset(
    {"class", "classes", "category", "categories", "target", "topic", "topics", "tag", "tags"}
    | {"intent", "sentiment"}
)
USUAL_NAMES = frozenset({"text"}) | _OTHER_TEXT_NAMES | _LABEL_NAMES | _OTHER_LABEL_NAMES
_SAMPLE_ROWS = 2_000


def name_key(name: str) -> str:
    """A column's name without case, spaces, underscores, hyphens or a repeat's "(2)"."""
    return re.sub(r" \(\d+\)$|[ _-]", "", label_key(name))


def named_columns(options: ReadOptions) -> list[str]:
    """Every column that the options name."""
    names = (*options.text_columns, options.label_column, options.group_column)
    return [name for name in names if name]


def choose_columns(
    frame: pl.DataFrame, source: str, options: ReadOptions, prefer: ReadOptions, *, labelled: bool
) -> ReadOptions:
    """Fill in the columns: the user's, else the preferred ones, else those that are evident."""

    def resolve(given: Sequence[str | None], preferred: Sequence[str | None], flag: str) -> list:
        if any(given):
            return [_require(frame, source, name, flag) for name in given if name]
        found = [_matches(frame, name) for name in preferred if name]
        return [names[0] for names in found] if all(len(names) == 1 for names in found) else []

    texts = resolve(options.text_columns, prefer.text_columns, "--text-column")
    labels, groups = [], []
    if labelled:
        labels = resolve([options.label_column], [prefer.label_column], "--label-column")
        groups = resolve([options.group_column], [prefer.group_column], "--group-column")
    if not texts:
        found = _text_candidates(_sample(frame, labels + groups))
        texts = [_only(found, frame, source, "text")]
    if labelled and not labels:
        labels = [_only(_label_candidates(_sample(frame, texts + groups)), frame, source, "label")]
    if labels and labels[0] in texts:
        raise InputError(
            f"{source}: column {labels[0]!r} cannot be both text and label. "
            "Change --text-column or --label-column."
        )
    if frame.width > 1:
        label_note = f", labels from {labels[0]!r}" if labels else ""
        log.info(f"{source}: text from {listing(texts)}{label_note}.")
    return replace(
        options,
        text_columns=tuple(texts),
        label_column=next(iter(labels), None),
        group_column=next(iter(groups), None),
    )


def texts_of(frame: pl.DataFrame, source: str, columns: Sequence[str]) -> list[str]:
    """One document for each row: its filled text cells, joined with a newline."""
    parts = [
        [cell if type(cell) is str else _as_text(cell, source, name) for cell in frame[name]]
        for name in columns
    ]
    if len(parts) == 1:
        return parts[0]
    return ["\n".join(filter(None, cells)) for cells in zip(*parts, strict=True)]


def _as_text(cell: Any, source: str, column: str) -> str:
    if cell is None or (isinstance(cell, float) and cell != cell):
        return ""
    if isinstance(cell, list | pl.Series):
        return " ".join(_as_text(part, source, column) for part in cell)
    if isinstance(cell, dict | bytes):
        raise InputError(
            f"{source}: column {column!r} holds {'bytes' if isinstance(cell, bytes) else 'objects'}"
            ", not text. Name a column of text with --text-column."
        )
    return str(cell)


def _sample(frame: pl.DataFrame, without: list[str]) -> pl.DataFrame:
    """The first rows of the other columns. `drop` would take a name such as "*" for a pattern."""
    head = frame.head(_SAMPLE_ROWS)
    return pl.DataFrame({column.name: column for column in head if column.name not in without})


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
    labels = _called(sample, _LABEL_NAMES | _OTHER_LABEL_NAMES)
    strings = {
        column.name: column.rename("cells")  # Series methods also take some names for patterns.
        for column in sample
        if column.dtype == pl.String and column.name not in labels
    }
    prose = [name for name, column in strings.items() if _is_prose(column)]
    named = _called(sample, _OTHER_TEXT_NAMES)
    words = [name for name, column in strings.items() if column.str.contains(r"^\D+$").any()]
    # A column called "document" may hold file names, so a name alone loses to running text.
    return [name for name in named if name in prose] or prose or named or words


def _is_prose(column: pl.Series) -> bool:
    """Whether cells average three words, counting each character of an unspaced script as one."""
    words = column.str.head(200).str.count_matches(r"[\p{Han}\p{Hiragana}\p{Thai}]|\p{L}{2,}\s")
    filled = (column.str.len_bytes() > 0).sum()
    return words.sum() >= 2 * filled > 0


def _label_candidates(sample: pl.DataFrame) -> list[str]:
    if named := _called(sample, _LABEL_NAMES) or _called(sample, _OTHER_LABEL_NAMES):
        return named
    values = {
        column.name: [str(cell) for cell in column.to_list() if cell not in (None, "")]
        for column in sample
        if not column.dtype.is_temporal()
    }
    filled = [name for name, cells in values.items() if cells]
    if len(filled) == 1:
        return filled
    return [name for name in filled if len(set(values[name])) < 0.8 * len(values[name])]
