"""Find what is wrong with a labelled file."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from docsort.common.messages import log
from docsort.data.corpus import Corpus
from docsort.data.splits import folds, group_ids
from docsort.evaluation.label_noise import doubts
from docsort.evaluation.neighbours import neighbours_vote
from docsort.features.copies import Fingerprints, copy_keys
from docsort.features.documents import Documents
from docsort.models.metrics import exactly_right
from docsort.models.parts.base import OutOfFold, PartSpec
from docsort.models.parts.encoder.spec import EncoderSpec
from docsort.models.policy import Policy, to_probabilities
from docsort.models.recipes import CHARACTER_SVM, WORD_SVM
from docsort.models.settings import Settings
from docsort.models.targets import encode_labels, match_labels
from docsort.models.training.blending import fit_blend
from docsort.models.training.fitting import cross_validate
from docsort.models.training.job import Job
from docsort.models.training.validation import Validation
from docsort.predictions import chosen_labels

_PROBABLY_WRONG = 0.5
_PERCENTILES = {"shortest": 0, "median": 50, "95th_percentile": 95, "longest": 100}
_COST = 0.25  # Low, so that wrong labels are not learned by heart.
_MOST_TEXT_FOR_CHARACTERS = 5_000_000  # With more, their n-grams take most time and add little.
_BLEND_SHARE = 3.0  # Beside the neighbours' 1.


@dataclass(frozen=True)
class Audit:
    summary: dict[str, Any]
    rows: dict[str, list[Any]]  # Columns of every usable row, the most doubtful first.
    order: list[int]  # The place of each of those in the corpus.


def audit(rows: Corpus, test: Corpus | None, settings: Settings) -> Audit:
    classes, targets = encode_labels(rows.labels)
    documents = Documents(rows.texts)
    indicators, keys = targets.indicators, copy_keys(documents)
    copies, ids = group_ids(keys.tolist()), group_ids(keys.tolist(), rows.groups)
    tested = Fingerprints.of(copy_keys(test.texts if test else []), test.groups if test else None)
    validation = Validation(targets, folds(indicators, ids, 5, settings.seed), shifting=True)
    doubt, suggested = _judge(Job(settings, documents, targets, ids, validation, classes=classes))
    agreed = exactly_right(indicators, suggested)
    problems = {
        "probably_mislabelled": (doubt >= _PROBABLY_WRONG) & ~agreed,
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
        "agreement": float(agreed[validation.rows].mean()) if validation.folds else None,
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
    order = np.lexsort([-doubt, ~problems["probably_mislabelled"]]).tolist()
    ordered = {name: [cells[i] for i in order] for name, cells in columns.items()}
    return Audit(summary, ordered, order)


def _judge(job: Job) -> tuple[np.ndarray, np.ndarray]:
    """Each row's doubt and best answer, from models that saw neither it nor a row of its group.

    A row that cannot be held out without losing its class is taken at its word.
    """
    targets, validation = job.targets, job.validation
    doubt, suggested = np.zeros(len(targets)), targets.indicators.copy()
    if validation.folds:
        blend = OutOfFold(cross_validate(_parts(job), job)[2].logits, 1.0, _BLEND_SHARE)
        logits = fit_blend(validation, [blend, neighbours_vote(job)]).logits
        thresholds = [0.5] * targets.classes if targets.multilabel else None
        policy = Policy(thresholds, at_least_one=bool(targets.indicators.any(axis=1).all()))
        doubt[validation.rows] = doubts(logits, validation.truth, targets.multilabel)
        suggested[validation.rows] = policy.choose(to_probabilities(logits, targets.multilabel))
    return doubt, suggested


def _parts(job: Job) -> list[PartSpec]:
    linear = [replace(WORD_SVM, ngrams=replace(WORD_SVM.ngrams, longest=2))]
    if sum(map(len, job.documents.texts)) <= _MOST_TEXT_FOR_CHARACTERS:
        linear.append(CHARACTER_SVM)
    encoder = EncoderSpec().with_options(job.settings.for_parts())
    if obstacle := encoder.obstacle(job):
        log.info(f"The encoder is left out: {obstacle}.")
    return [*(replace(spec, cost=_COST) for spec in linear), encoder]


def _new_labels(classes: list[Any], test: Corpus) -> list[Any]:
    cells: list[Any] = test.labels
    labels = [label for cell in cells for label in cell] if test.multilabel else cells
    return match_labels(classes, labels)[0][len(classes) :]
