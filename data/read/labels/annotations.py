"""What labelling tools export: each annotator's answers to questions."""

import re
from collections import Counter, defaultdict
from itertools import zip_longest
from typing import Any

from docsort.data.read.inputs import Input
from docsort.data.read.labels.objects import (
    is_object,
    is_span,
    labels_in,
    parsed,
    unlisted,
    with_objects,
)
from docsort.data.read.labels.verdicts import has_verdicts, warn_of_lost
from docsort.data.read.nested import is_nested

Vote = dict[str, Any]  # An annotator's "value", with the tool's notes on it.

_TASKS = ("annotations", "completions")  # Label Studio's columns.
_CLASS_KINDS = {"choices", "taxonomy", "rating"}
_ANNOTATOR = ("user_id", "user", "annotator_id")
_UNFINISHED = ("discarded", "draft")


def question_columns(table: Input) -> list[str] | None:
    """The columns or paths of annotators' answers. None if the table is not a tool's export."""
    names = table.head.columns
    if "accept" in names and has_verdicts(table):
        return ["accept"]
    if "cats" in names and {dict, list} & {*map(type, map(parsed, table.head["cats"].to_list()))}:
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
        return _split(cells, table.head.columns)
    if any(map(_are_votes, cells)):
        votes = [_finished(cell, where) if _are_votes(cell) else [] for cell in cells]
        cells = list(map(_majority, votes))
        torn = [bool(cast) and cell is None for cast, cell in zip(votes, cells, strict=True)]
        warn_of_lost(table, torn, "on which the annotators disagree")
    elif any(map(is_object, cells)):
        cells = [labels_in(cell, where) for cell in cells]
    elif _lists_every_answer(table, name, cells):
        cells = [None if cell == [] else cell for cell in cells]
    else:
        return cells
    return unlisted(cells)


def _cells(table: Input, name: str) -> list[Any]:
    """The answers of Label Studio and of Argilla's flat tables, as lists of votes."""
    root, _, question = name.partition(".")
    if root in _TASKS and root in table.head.columns:
        tasks = list(map(_annotations, table.values(root)))
        votes = [[_vote(a, question) for a in task] for task in tasks]
        if any(vote["value"] for task in votes for vote in task):
            return votes
    if name.endswith(".responses"):
        values, notes = (map(_items, table.values(name + end)) for end in ("", ".status"))
        return [
            [{"user": None, "value": v, "status": s} for v, s in zip_longest(*row)] or None
            for row in zip(values, notes, strict=True)
        ]
    return table.values(name)


def _items(cell: Any) -> list[Any]:
    return items if isinstance(items := parsed(cell), list) else []


def _annotations(cell: Any) -> list[dict[str, Any]]:
    return [a for a in _items(cell) if isinstance(a, dict) and isinstance(a.get("result"), list)]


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


def _lists_every_answer(table: Input, name: str, cells: list[Any]) -> bool:
    """doccano and Prodigy write a list even for one label, and an empty one for no answer."""
    names = set(table.head.columns)
    if "Comments" in names and is_nested(table.head["Comments"]):
        return True
    is_export = name == "accept" or names in ({"id", "text", "label"}, {"id", "data", "label"})
    # Where several labels may be ticked, so may none.
    return is_export and not any(type(cell) is list and len(cell) > 1 for cell in cells)


def _split(cells: list[Any], names: list[str]) -> list[Any]:
    """Cells in which doccano or fastText has joined several labels, as lists."""
    is_doccano = {"id", "label", "Comments"}.issubset(names)
    joint = re.compile(r" (?=__label__)" + r"|(?<=\w)#(?=\w)" * is_doccano)
    lists = {c: parts for c in set(cells) if type(c) is str and len(parts := joint.split(c)) > 1}
    return [lists.get(cell, cell) for cell in cells] if lists else cells
