"""Recognise the columns that docsort adds to a table, so that none is taken for the truth."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from docsort.data.extract.document import FAILURES
from docsort.data.read.names import name_key

_STATUSES = {"ok", "unsure", "no_known_text", "out_of_scope", *FAILURES}
_PREDICT = {"confidence", "status"}
_AUDIT = {"suggestion", "doubt"}
_PICKS = {"random", "chosen", "given"}
PICKED, SUGGESTED = "picked", "suggested_label"
_LABEL_WORDS = 3  # A column with longer cells is the text.
_MODELS_NUMBER = re.compile(r"0[.,]\d{6,}")  # People give confidences too, but not to six places.


@dataclass(frozen=True)
class OwnColumns:
    predicted: list[str]  # The columns of predicted labels, the latest first.
    all: set[str]
    asked: str | None = None  # The column that `suggest` or `label` left for a person's answers.


def is_own_header(names: Sequence[str]) -> bool:
    return any(own.issubset(names) for own in (_PREDICT, _AUDIT, {PICKED}))


def own_columns(head: pl.DataFrame) -> OwnColumns:
    """What docsort wrote among a table's first rows, even after a person has edited them."""

    def family(field: str) -> list[str]:
        """Each run of `predict` keeps a clashing column under one more "input_" than the last."""
        names = [n for n in head.columns if re.fullmatch(f"(input)*{field}", name_key(n))]
        return sorted(names, key=lambda name: (name != field, name_key(name) != field, -len(name)))

    def cells(name: str) -> list[str]:
        return [
            str(cell).strip().lower() for cell in head[name].to_list() if cell not in (None, "")
        ]

    def is_status(name: str) -> bool:
        """Beside a confidence, a person may have changed some."""
        values = cells(name)
        known = sum(value in _STATUSES for value in values)
        return known * 2 > len(values) if confidences else known == len(values) > 0

    labels, confidences = family("label"), family("confidence")
    statuses = list(filter(is_status, family("status"))) if labels or confidences else []
    scores = [name for name in confidences if any(map(_MODELS_NUMBER.match, cells(name)))]
    in_order = "\0label\0confidence\0status\0" in "\0".join(["", *head.columns, ""])
    renamed = bool(confidences) and "inputlabel" in map(name_key, labels)
    # How often the file was predicted, by whichever trace of it the edits have left.
    runs = max(len(statuses), len(scores), in_order, renamed)
    audit = {"row", "problems", *_AUDIT} if _AUDIT.issubset(head.columns) else set()
    picks = cells(PICKED) if PICKED in head.columns[1:] else []
    if sum(pick in _PICKS for pick in picks) * 2 > len(picks):
        theirs = [name for name in head.columns[: head.columns.index(PICKED)] if name != SUGGESTED]
        asked = "label" if "label" in theirs else theirs[-1]
        return OwnColumns([], {PICKED, SUGGESTED, *audit}, asked)
    if not runs:
        return OwnColumns([], {SUGGESTED, *audit})
    latest = [name for name in labels if name_key(name) == "label"][:1]
    earlier = [name for name in labels if name_key(name) != "label"][: runs - 1]
    if not latest and statuses and "confidence" in head.columns[1:]:
        before = head.columns[head.columns.index("confidence") - 1]  # The label, under a new name.
        if before not in labels and all(cell.count(" ") < _LABEL_WORDS for cell in cells(before)):
            latest = [before]
    added = [*statuses, *confidences[:runs], *["status"] * in_order]
    added += [*family("novelty")[:runs], *family("top")[:runs], *family(r"top\d+(confidence)?")]
    return OwnColumns(latest + earlier, {*latest, *earlier, *added, *audit})
