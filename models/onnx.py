"""A whole classifier as one graph of standard ONNX operators, which scores one text."""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any

import numpy as np

from docsort.features.onnx.arrays import search
from docsort.features.onnx.graph import Shape, Value
from docsort.features.onnx.tokens import OnnxText
from docsort.models.blend import Blend
from docsort.models.classifier import Classifier
from docsort.models.lexicon import Lexicon
from docsort.models.novelty import Novelty
from docsort.models.parts.base import OnnxPart
from docsort.models.policy import Policy

_STEPS = 1e4  # Familiarity is compared to four decimals.


def classifier_outputs(
    classifier: Classifier, text: OnnxText
) -> dict[str, tuple[Value, Any, Shape]]:
    """It mirrors `Classifier.score`, and the columns that `predict` makes of that."""
    op, policy, classes = text.op, classifier.policy, len(classifier.labels)
    parts = [part.onnx(text) for part in classifier.parts]
    known = reduce(or_, (part.known for part in parts))
    coverage = _coverage(classifier.lexicon, text) if classifier.lexicon else op.constant(0.0)
    logits, familiarity = _forward(classifier, parts, coverage)
    novelty = _rank(classifier.novelty, familiarity) if classifier.novelty else op.constant(np.nan)
    probabilities, chosen, confidence = _decide(policy, logits, classes)
    out_of_scope = novelty > float(policy.max_novelty)
    unsure = confidence < float(policy.min_confidence or 0)
    answered = known & ~(out_of_scope | unsure) if policy.min_confidence else known
    status = (~known).where(0, out_of_scope.where(1, unsure.where(2, 3)))
    statuses = np.array(["no_known_text", "out_of_scope", "unsure", "ok"], object)
    names = np.array(list(map(str, classifier.labels)), object)
    given = chosen.places.compress(chosen & answered)
    return {
        "labels": (op.constant(names)[given], object, ["given"]),
        "classes": (given, np.int64, ["given"]),
        "answered": (answered, bool, []),
        "confidence": (known.where(confidence, np.nan), np.float32, []),
        "status": (op.constant(statuses)[status], object, []),
        "novelty": (known.where(novelty, np.nan), np.float32, []),
        "probabilities": (probabilities, np.float32, [classes]),
    }


def to_probabilities(logits: Value, multilabel: bool) -> Value:
    return logits.op("Sigmoid" if multilabel else "Softmax", logits)


def _forward(classifier: Classifier, parts: list[OnnxPart], coverage: Value) -> list[Value]:
    """The logits, and the familiarity of `Novelty`."""
    cascade, op = classifier.cascade, coverage.op
    by_part = [part.forward()[0] for part in parts[:-1]]

    def familiarity(*evidence: Value | None) -> Value:
        total = op.constant(0.0)
        if scale := classifier.novelty:
            for sign, mean, weight in zip(evidence, scale.means, scale.weights, strict=True):
                total = total if sign is None else total + (sign - float(mean)) * float(weight)
        return total

    def whole() -> list[Value]:
        own, *nearness = parts[-1].forward()
        logits = _blend(classifier.blend, [*by_part, own])
        return [logits, familiarity(_lead(logits), None, coverage, next(iter(nearness), None))]

    if not (classifier.parts[-1].costly and cascade and classifier.lexicon):
        return whole()
    quick = _blend(cascade.blend, by_part)
    chances = to_probabilities(quick, classifier.multilabel)
    if classifier.multilabel:
        certainty = chances.maximum(1.0 - chances).reduce("Prod")
    else:
        certainty = chances.reduce("Max")
    opens = (certainty >= float(cascade.gate.certainty)) & (
        coverage >= float(cascade.gate.coverage)
    )
    return op.either(opens, lambda: [quick, familiarity(None, _lead(quick), coverage, None)], whole)


def _blend(blend: Blend, by_part: Sequence[Value]) -> Value:
    terms = [logits * gain for gain, logits in zip(blend.gains, by_part, strict=True)]
    return terms[0].op("Sum", blend.shifts, *terms)


def _lead(logits: Value) -> Value:
    return logits.reduce("Max") - logits.reduce("Mean")


def _coverage(lexicon: Lexicon, text: OnnxText) -> Value:
    words = text.tokens(lexicon.tokenizer).words
    held = words & text.look_up(lexicon.tokenizer, lexicon.vocabulary)[1]
    return held.count().astype(np.float32) / words.count().maximum(1).astype(np.float32)


def _rank(novelty: Novelty, familiarity: Value) -> Value:
    references = np.rint(np.array(novelty.references) * _STEPS).astype(np.int64)
    steps = familiarity.op("Round", familiarity * _STEPS).astype(np.int64)
    below = search(references, steps.reshape(1))[0]
    return (len(references) - below).astype(np.float32) / float(len(references) + 1)


def _decide(policy: Policy, logits: Value, classes: int) -> tuple[Value, Value, Value]:
    """The probabilities, which classes are chosen, and the confidence."""
    calibrated = probabilities = to_probabilities(logits, policy.multilabel)
    if policy.logit_adjustment:
        unadjusted = logits - np.array(policy.logit_adjustment, np.float32)
        calibrated = to_probabilities(unadjusted, policy.multilabel)
    best = logits.op("ArgMax", logits, keepdims=0)
    likeliest = best.equals(np.arange(classes))
    if policy.thresholds is None:
        return probabilities, likeliest, calibrated[best]
    chosen = probabilities >= np.array(policy.thresholds, np.float32)
    if policy.at_least_one:
        chosen |= likeliest & ~chosen.any()
    return probabilities, chosen, chosen.where(calibrated, 1.0 - calibrated).reduce("Prod")
