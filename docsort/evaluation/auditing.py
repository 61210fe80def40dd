"""Find what is wrong with a labelled file."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from docsort.data.corpus import Corpus
from docsort.data.splits import related_rows
from docsort.evaluation.origin import occur_in
from docsort.evaluation.scoring import match_labels
from docsort.models.classifier import Decision, one_hot
from docsort.models.fitting import out_of_fold
from docsort.models.targets import encode_labels
from docsort.predictions import chosen_labels

_PROBABLY_WRONG = 0.8  # Of the two, the other label's share of the probability.
_PERCENTILES = {"shortest": 0, "median": 50, "95th_percentile": 95, "longest": 100}


@dataclass(frozen=True)
class Audit:
    summary: dict[str, Any]
    rows: dict[str, list[Any]]  # Columns of every usable row, the most doubtful first.


def audit(rows: Corpus, test: Corpus | None, seed: int = 0) -> Audit:
    classes, targets = encode_labels(rows.labels)
    members, copies = targets.members, related_rows(rows.texts)
    related = related_rows(rows.texts, rows.groups) if rows.groups else copies
    doubt, suggested = _doubts(
        out_of_fold(rows.texts, targets, related, seed), members, rows.multilabel
    )
    problems = {
        "probably_mislabelled": doubt >= _PROBABLY_WRONG,
        "conflicting_labels": np.isin(copies, copies[(members != members[copies]).any(axis=1)]),
        "duplicate": copies != np.arange(len(rows)),
        "also_in_test": occur_in(rows.texts, test.texts if test else []),
    }
    sizes, lengths = members.sum(axis=0).tolist(), list(map(len, rows.texts))
    summary = {
        "rows": len(rows),
        "classes": [
            {"label": label, "rows": size, "share": size / len(rows)}
            for label, size in sorted(zip(classes, sizes, strict=True), key=lambda pair: -pair[1])
        ],
        "characters": {name: int(np.percentile(lengths, p)) for name, p in _PERCENTILES.items()},
        "problems": {f"no_{name}": rows.left_out.get(name, []) for name in ("text", "label")}
        | {name: np.array(rows.rows)[found].tolist() for name, found in problems.items()},
        "only_in_test": _new_labels(classes, test) if test else [],
    }
    columns: dict[str, list[Any]] = {
        "row": rows.rows,
        "text": rows.texts,
        **({"group": rows.groups} if rows.groups else {}),
        "label": rows.labels,
        "suggestion": chosen_labels(classes, suggested, rows.multilabel),
        "doubt": doubt.round(4).tolist(),
        "problems": [
            " ".join(name for name, holds in zip(problems, row, strict=True) if holds)
            for row in np.column_stack(list(problems.values())).tolist()
        ],
    }
    order = np.argsort(-doubt, kind="stable").tolist()
    return Audit(summary, {name: [cells[i] for i in order] for name, cells in columns.items()})


def _doubts(
    found: np.ndarray, members: np.ndarray, multilabel: bool
) -> tuple[np.ndarray, np.ndarray]:
    """How much likelier another answer is than the given one, from 0 to 1, and the best answer."""
    found = np.where(np.isnan(found), members, found)
    if multilabel:
        decision = Decision([0.5] * members.shape[1], bool(members.any(axis=1).all()))
        return np.abs(found - members).max(axis=1), decision.choose(found)
    other = np.where(members, 0, found).max(axis=1)
    return other / (other + found[members]), one_hot(found.argmax(axis=1), members.shape[1])


def _new_labels(classes: list[Any], test: Corpus) -> list[Any]:
    cells: list[Any] = test.labels
    labels = [label for cell in cells for label in cell] if test.multilabel else cells
    return match_labels(classes, labels)[0][len(classes) :]
