"""Labels that an annotator was shown, and accepted or rejected."""

from collections.abc import Sequence
from typing import Any

from docsort.common.messages import counted, listing, log
from docsort.data.read.inputs import Input
from docsort.data.read.own_output import own_columns

_VERDICTS = {"accept", "reject", "ignore"}


def after_verdicts(inputs: Sequence[Input], parts: list[list[Any]]) -> list[list[Any]]:
    """Drop the labels that were not accepted. If there is only one, a rejection is a class."""
    verdicts = list(map(_verdicts, inputs))
    if not any(verdicts):
        return parts
    asked = {str(cell) for part in parts for cell in part if cell is not None}
    kept = []
    for table, cells, said in zip(inputs, parts, verdicts, strict=True):
        meaning = {"reject": f"not {min(asked)}"} if len(asked) == 1 else {}
        if meaning and "reject" in said:
            log.info(f"{table.source}: rejected rows are the class {meaning['reject']!r}.")
        pairs = list(zip(cells, said or ["accept"] * len(cells), strict=True))
        own = [c if c is None or v == "accept" else meaning.get(v) for c, v in pairs]
        lost = [old is not None and new is None for old, new in zip(cells, own, strict=True)]
        warn_of_lost(table, lost, "that the annotator rejected or skipped")
        kept.append(own)
    return kept


def has_verdicts(table: Input) -> bool:
    said = set(map(str, table.values("answer"))) - {"None", ""}
    return bool(said) and said <= _VERDICTS


def _verdicts(table: Input) -> list[Any]:
    """Prodigy's answer, or Argilla's status, for each row. Empty if the table has neither."""
    own, labels = own_columns(table.head), table.columns.label_columns
    if own.asked or not own.all.isdisjoint(labels):  # These came after the verdicts.
        return []
    if labels in (("label",), ("input_label",), ("accept",)) and has_verdicts(table):
        return [answer or "accept" for answer in table.values("answer")]
    if labels == ("annotation",):
        return ["ignore" if cell == "Discarded" else "accept" for cell in table.values("status")]
    return []


def warn_of_lost(table: Input, lost: Sequence[bool], cause: str) -> None:
    if rows := [row for row, is_lost in zip(table.rows, lost, strict=True) if is_lost]:
        log.warning(
            f"{table.source}: left out the labels of {counted(len(rows), 'row')} {cause} "
            f"(row {listing(rows)})."
        )
