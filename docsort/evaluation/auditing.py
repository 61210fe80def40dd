"""Find what is wrong with a labelled file."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from docsort.data.corpus import Corpus
from docsort.data.splits import folds, group_ids
from docsort.features.copies import Fingerprints, copy_keys
from docsort.features.documents import Documents
from docsort.models.policy import Policy, to_probabilities
from docsort.models.recipes import RECIPES
from docsort.models.settings import Settings
from docsort.models.targets import Targets, encode_labels, match_labels
from docsort.models.training.fitting import cross_validate
from docsort.models.training.job import Job
from docsort.models.training.validation import Validation
from docsort.predictions import chosen_labels

_PROBABLY_WRONG = 0.8  # Of the two, the other label's share of the probability.
_PERCENTILES = {"shortest": 0, "median": 50, "95th_percentile": 95, "longest": 100}


@dataclass(frozen=True)
class Audit:
    summary: dict[str, Any]
    rows: dict[str, list[Any]]  # Columns of every usable row, the most doubtful first.


def audit(rows: Corpus, test: Corpus | None, seed: int = 0) -> Audit:
    classes, targets = encode_labels(rows.labels)
    documents = Documents(rows.texts)
    indicators, keys = targets.indicators, copy_keys(documents)
    copies, ids = group_ids(keys.tolist()), group_ids(keys.tolist(), rows.groups)
    tested = Fingerprints.of(copy_keys(test.texts if test else []), test.groups if test else None)
    doubt, suggested = _doubts(
        _out_of_fold(documents, targets, ids, seed), indicators, rows.multilabel
    )
    problems = {
        "probably_mislabelled": doubt >= _PROBABLY_WRONG,
        "conflicting_labels": np.isin(
            copies, copies[(indicators != indicators[copies]).any(axis=1)]
        ),
        "duplicate": copies != np.arange(len(rows)),
        "also_in_test": tested.holds(documents, rows.groups),
    }
    sizes, lengths = indicators.sum(axis=0).tolist(), list(map(len, rows.texts))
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


def _out_of_fold(documents: Documents, targets: Targets, ids: np.ndarray, seed: int) -> np.ndarray:
    """Each row's probabilities under an `nbsvm` that saw neither it nor a row of its group.

    A row that cannot be held out without losing its class is taken at its word.
    """
    validation = Validation(targets, folds(targets.indicators, ids, 5, seed), shifting=True)
    job = Job(Settings("nbsvm", seed=seed), documents, targets, ids, validation)
    _, _, fit = cross_validate(RECIPES["nbsvm"].parts, job)
    probabilities = targets.indicators.astype(float)
    probabilities[validation.rows] = to_probabilities(fit.logits, targets.multilabel)
    return probabilities


def _doubts(
    probabilities: np.ndarray, indicators: np.ndarray, multilabel: bool
) -> tuple[np.ndarray, np.ndarray]:
    """How much likelier another answer is than the given one, from 0 to 1, and the best answer."""
    if multilabel:
        policy = Policy([0.5] * indicators.shape[1], bool(indicators.any(axis=1).all()))
        return np.abs(probabilities - indicators).max(axis=1), policy.choose(probabilities)
    other = np.where(indicators, 0, probabilities).max(axis=1)
    return other / (other + probabilities[indicators]), Policy().choose(probabilities)


def _new_labels(classes: list[Any], test: Corpus) -> list[Any]:
    cells: list[Any] = test.labels
    labels = [label for cell in cells for label in cell] if test.multilabel else cells
    return match_labels(classes, labels)[0][len(classes) :]
