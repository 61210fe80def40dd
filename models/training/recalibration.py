"""Calibrate a finished model on rows that it has not learned from."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from docsort.common.errors import InputError
from docsort.common.messages import counted, log
from docsort.features.copies import copy_keys
from docsort.features.documents import Documents
from docsort.models.blend import Blend
from docsort.models.classifier import Classifier
from docsort.models.parts.base import OutOfFold
from docsort.models.targets import Targets, match_rows
from docsort.models.training.blending import fit_blend
from docsort.models.training.decisions import tune_thresholds
from docsort.models.training.validation import Validation


def recalibrate(classifier: Classifier, texts: Sequence[str], labels: Sequence[Any]) -> Classifier:
    """Scale the logits by a temperature. A multi-label model also gets shifts and thresholds."""
    record, policy, size = classifier.record, classifier.policy, len(classifier.labels)
    truth = match_rows(classifier.labels, labels, classifier.multilabel)[1]
    usable = truth[:, size:].sum(axis=1) == 0
    if record.fingerprints:
        usable &= ~record.fingerprints.holds(texts, None)
    reason = "that the model was trained on, or whose labels it does not have"
    if not usable.any():
        raise InputError(f"Cannot calibrate on rows {reason}. Give other rows.")
    if not usable.all():
        log.warning(f"Left out of calibration: {counted(int((~usable).sum()), 'row')} {reason}.")
    targets = Targets.of(truth[:, :size], policy.multilabel)
    validation = Validation(targets, [usable], shifting=policy.multilabel)
    adjustment = np.array(policy.logit_adjustment or np.zeros(size), np.float32)
    logits = classifier.score(texts, novelty=False).logits[usable] - adjustment
    fit = fit_blend(validation, [OutOfFold(logits, prior_gain=1.0)])

    def rescaled(blend: Blend) -> Blend:
        shifts = fit.blend.logits([blend.shifts - adjustment]) + adjustment
        return Blend(fit.blend.gains * blend.gains, shifts)

    if policy.multilabel:
        weighted = replace(validation, targets=replace(targets, class_weights=np.exp(adjustment)))
        tuned = tune_thresholds(weighted, fit.logits, record.settings["metric"])
        policy = replace(policy, thresholds=tuned.thresholds)
    fingerprints = record.fingerprints and record.fingerprints.including(copy_keys(texts))
    record = replace(record, calibrated=True, fingerprints=fingerprints)
    if policy.target_accuracy:
        log.warning("Confidence has changed, so the guaranteed threshold is dropped.")
    calibrated = replace(
        classifier, blend=rescaled(classifier.blend), policy=policy.unproven(), record=record
    )
    if cascade := classifier.cascade:
        calibrated.cascade = replace(cascade, blend=rescaled(cascade.blend))
    if classifier.novelty:
        documents = Documents(list(compress(texts, usable)))
        evidence = calibrated.evidence(documents, calibrated.forward(documents))
        calibrated.novelty = classifier.novelty.ranking_among(evidence)
    return calibrated
