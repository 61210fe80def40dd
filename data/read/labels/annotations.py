"""What labelling tools export: each annotator's answers to questions, and verdicts on labels."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from docsort.common.messages import counted, listing, log
from docsort.data.read.inputs import Input
from docsort.data.read.labels.objects import (
    is_object,
    is_span,
    labels_in,
    parsed,
    unlisted,
    with_objects,
)
from docsort.data.read.nested import is_nested
from docsort.data.read.own_output import own_columns

Vote = dict[str, Any]  # An annotator's "value", with the tool's notes on it.

_TASKS = ("annotations", "completions")  # Label Studio's columns.
_CLASS_KINDS = {"choices", "taxonomy", "rating"}
_ANNOTATOR = ("user_id", "user", "annotator_id")
_UNFINISHED = ("discarded", "draft")
_VERDICTS = {"accept", "reject", "ignore"}


def question_columns(table: Input) -> list[str] | None:
    """The columns or paths of annotators' answers. None if the table is not a tool's export."""
    names = table.head.columns
    if "accept" in names and _has_verdicts(table):
        return ["accept"]
    if "cats" in names and any(map(is_object, with_objects(table.head["cats"].to_list()))):
        return ["cats"]
    if {"annotation", "annotation_agent"}.issubset(names):
        return ["annotation"]
    for name in set(_TASKS).intersection(names):
        annotations = [a for cell in table.values(name) for a in _annotations(cell)]
        if annotations or ("data" in names and is_nested(table.head["data"])):
            asked = (question for annotation in annotations for question in _results(annotation))
            return [f"{name}.{question}" for question in dict.fromkeys(asked)]
    if "responses" in names and "fields" in names:
        cells = [cell for cell in table.values("responses") if isinstance(cell, dict)]
        return [f"responses.{key}" for key in dict.fromkeys(key for c in cells for key in c)]
    voted = [c.name for c in filter(is_nested, table.head) if any(map(_are_votes, c.to_list()))]
    return [name for name in names if name.endswith(".responses")] or voted or None


def answers(table: Input, name: str) -> list[Any]:
    """A label column's cells, with votes counted and objects read."""
    where = f"{table.source}, column {name!r}"
    cells = with_objects(_cells(table, name))
    if {dict, list}.isdisjoint(map(type, cells)):
        return cells
    if any(map(_are_votes, cells)):
        votes = [_finished(cell, where) if _are_votes(cell) else [] for cell in cells]
        cells = list(map(_majority, votes))
        torn = [bool(cast) and cell is None for cast, cell in zip(votes, cells, strict=True)]
        _warn(table, torn, "on which the annotators disagree")
    elif name == "accept" and any(type(cell) is list and len(cell) > 1 for cell in cells):
        return cells  # Where several may be ticked, so may none.
    elif name == "accept" or _is_doccano(table):
        cells = [None if cell == [] else cell for cell in cells]  # Not annotated yet.
    elif any(map(is_object, cells)):
        cells = [labels_in(cell, where) for cell in cells]
    else:
        return cells
    return unlisted(cells)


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
        _warn(table, lost, "that the annotator rejected or skipped")
        kept.append(own)
    return kept


def _cells(table: Input, name: str) -> list[Any]:
    """The answers of Label Studio and of Argilla's flat tables, as lists of votes."""
    root, _, question = name.partition(".")
    if root in _TASKS and root in table.head.columns:
        tasks = list(map(_annotations, table.values(root)))
        votes = [[_vote(a, question) for a in task] for task in tasks]
        if any(vote["value"] for task in votes for vote in task):
            return votes
    if name.endswith(".responses"):
        values, notes = (map(parsed, table.values(name + end)) for end in ("", ".status"))
        return [
            [
                {"user": user, "value": value, "status": status and status[user]}
                for user, value in enumerate(given if isinstance(given, list) else [])
            ]
            for given, status in zip(values, notes, strict=True)
        ]
    return table.values(name)


def _annotations(cell: Any) -> list[dict[str, Any]]:
    found = [item for item in cell if isinstance(item, dict)] if isinstance(cell, list) else []
    return [item for item in found if isinstance(item.get("result"), list)]


def _results(annotation: dict[str, Any]) -> dict[str, Any]:
    """What it says of the whole text, and not of a span, by question."""
    return {
        result.get("from_name") or "choices": value
        for result in annotation["result"]
        if isinstance(result, dict) and isinstance(value := result.get("value"), dict)
        if _CLASS_KINDS & value.keys() and not is_span(value)
    }


def _vote(annotation: dict[str, Any], question: str) -> Vote:
    results = {} if annotation.get("was_cancelled") else _results(annotation)
    value = results.get(question) if question or len(results) != 1 else [*results.values()]
    return {"user": id(annotation), "value": value, "sure": annotation.get("ground_truth")}


def _are_votes(cell: Any) -> bool:
    first = cell[0] if type(cell) is list and cell else None
    return type(first) is dict and any(key in first for key in _ANNOTATOR) and _has_answer(first)


def _has_answer(vote: Vote) -> bool:
    return ("value" in vote or "label" in vote) and not is_span(vote)


def _finished(votes: list[Any], where: str) -> list[tuple[Any, ...]]:
    """Each annotator's labels. Those marked as the ground truth outweigh the rest."""
    votes = [v for v in votes if isinstance(v, dict) and v.get("status") not in _UNFINISHED]
    cast = defaultdict[str, list[Any]](list)
    for place, vote in enumerate([vote for vote in votes if vote.get("sure")] or votes):
        if (labels := labels_in(vote.get("value", vote.get("label")), where)) is not None:
            user = next((vote[key] for key in _ANNOTATOR if vote.get(key) is not None), (place,))
            cast[repr(user)] += labels
    return [tuple(sorted(set(labels), key=str)) for labels in cast.values()]


def _majority(cast: list[tuple[Any, ...]]) -> list[Any] | None:
    leaders = Counter(cast).most_common(2)
    is_clear = len(leaders) == 1 or (len(leaders) == 2 and leaders[0][1] > leaders[1][1])
    return list(leaders[0][0]) if is_clear else None


def _is_doccano(table: Input) -> bool:
    """It writes a list even where a text can have only one label."""
    names = table.head.columns
    has_comments = "Comments" in names and is_nested(table.head["Comments"])
    return has_comments or set(names) == {"id", "data", "label"}


def _has_verdicts(table: Input) -> bool:
    said = set(map(str, table.values("answer"))) - {"None", ""}
    return bool(said) and said <= _VERDICTS


def _verdicts(table: Input) -> list[Any]:
    """Prodigy's answer, or Argilla's status, for each row. Empty if the table has neither."""
    labels = () if own_columns(table.head).asked else table.columns.label_columns
    if labels in (("label",), ("accept",)) and _has_verdicts(table):
        return [answer or "accept" for answer in table.values("answer")]
    if labels == ("annotation",):
        return ["ignore" if cell == "Discarded" else "accept" for cell in table.values("status")]
    return []


def _warn(table: Input, lost: Sequence[bool], cause: str) -> None:
    if rows := [row for row, is_lost in zip(table.rows, lost, strict=True) if is_lost]:
        log.warning(
            f"{table.source}: left out the labels of {counted(len(rows), 'row')} {cause} "
            f"(row {listing(rows)})."
        )
