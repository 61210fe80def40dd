"""Scores as the columns that `predict` and the service give."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from docsort.data.labels import Label
from docsort.models.classifier import Classifier
from docsort.models.policy import Scores


def prediction_rows(
    classifier: Classifier, texts: Sequence[str], top: int = 0
) -> list[dict[str, Any]]:
    columns = predict_columns(classifier, texts, top=top)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def predict_columns(
    classifier: Classifier, texts: Sequence[str], top: int = 0
) -> dict[str, list[Any]]:
    return score_columns(classifier, classifier.score(texts), top)


def score_columns(classifier: Classifier, scores: Scores, top: int = 0) -> dict[str, list[Any]]:
    """`label`, `confidence`, `status`, `novelty` and, if asked for, the `top` likeliest labels."""
    min_confidence = classifier.policy.min_confidence or 0.0
    known = scores.known.tolist()
    sure = scores.answered(min_confidence).tolist()
    columns: dict[str, list[Any]] = {
        "label": _where(
            sure, chosen_labels(classifier.labels, scores.chosen, classifier.multilabel)
        ),
        "confidence": _where(known, scores.confidence.tolist()),
        "status": scores.statuses(min_confidence),
        "novelty": _where(
            (scores.known & ~np.isnan(scores.novelty)).tolist(), scores.novelty.tolist()
        ),
    }
    if top:
        order = np.argsort(-scores.probabilities, axis=1, kind="stable")[:, :top]
        chances = np.take_along_axis(scores.calibrated, order, axis=1)
        ranked = [
            [{"label": classifier.labels[i], "confidence": p} for i, p in zip(*row, strict=True)]
            for row in zip(order.tolist(), chances.tolist(), strict=True)
        ]
        columns["top"] = _where(known, ranked)
    return columns


def chosen_labels(classes: list[Label], chosen: np.ndarray, multilabel: bool) -> list[Any]:
    """A label for each row of `chosen`, or a list of them for a multi-label model."""
    labels = [classes[i] for i in np.nonzero(chosen)[1].tolist()]
    if not multilabel:
        return labels
    ends = np.cumsum(chosen.sum(axis=1)).tolist()
    return [labels[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def _where(conditions: list[bool], values: list[Any]) -> list[Any]:
    return [value if holds else None for holds, value in zip(conditions, values, strict=True)]
