"""From logits to probabilities, labels and statuses."""

from dataclasses import dataclass, fields, replace
from typing import Any, Literal

import numpy as np

from docsort.common.defaults import MAX_NOVELTY
from docsort.common.messages import log

Status = Literal["ok", "unsure", "out_of_scope", "no_known_text"]


@dataclass(frozen=True)
class Scores:
    """A row for each text."""

    logits: np.ndarray  # (texts, classes)
    probabilities: np.ndarray  # Of the same shape.
    calibrated: np.ndarray  # The same without any logit adjustment: how likely each class is.
    chosen: np.ndarray  # The predicted classes, as a boolean matrix of the same shape.
    confidence: np.ndarray  # The probability that `chosen` is exactly right.
    known: np.ndarray  # Whether the text has any feature that the model knows.
    novelty: np.ndarray  # From 0 to 1, or NaN if it was not measured.
    in_scope: np.ndarray  # Whether that is within the policy's limit.

    def take(self, rows: np.ndarray) -> Scores:
        return Scores(**{field.name: getattr(self, field.name)[rows] for field in fields(self)})

    @property
    def eligible(self) -> np.ndarray:
        """The texts that a threshold may accept."""
        return self.known & self.in_scope

    def answered(self, min_confidence: float) -> np.ndarray:
        """Which texts get a label. A threshold of 0 is none, and keeps those out of scope too."""
        return self.eligible & (self.confidence >= min_confidence) if min_confidence else self.known

    def statuses(self, min_confidence: float = 0.0) -> list[Status]:
        causes = [~self.known, ~self.in_scope, self.confidence < min_confidence]
        names: list[Status] = ["no_known_text", "out_of_scope", "unsure", "ok"]
        return [names[i] for i in np.select(causes, range(len(causes)), len(causes)).tolist()]


@dataclass(frozen=True)
class Policy:
    """Takes the likeliest class or, with `thresholds`, every label that reaches its own."""

    thresholds: list[float] | None = None
    at_least_one: bool = True  # Whether to take the likeliest label when none reaches its own.
    # What training added to each logit to favour its class. Confidence is given without it.
    logit_adjustment: list[float] | None = None
    min_confidence: float | None = None  # Below it, `predict` and `serve` give no label.
    target_accuracy: float | None = None  # What that guarantees, or could not if there is none.
    max_novelty: float = MAX_NOVELTY

    @property
    def multilabel(self) -> bool:
        return self.thresholds is not None

    @classmethod
    def from_json(cls, values: dict[str, Any], classes: int) -> Policy:
        policy = cls(**values)
        for name in "thresholds", "logit_adjustment":
            if values.get(name) is not None and np.array(values[name], float).shape != (classes,):
                raise ValueError(f"the {name} and the labels do not match")
        limits = policy.min_confidence, policy.target_accuracy, policy.max_novelty
        if not all(limit is None or 0 <= limit <= 1 for limit in limits):
            raise ValueError("its limits are not from 0 to 1")
        return policy

    def unproven(self) -> Policy:
        """For a model whose confidence has changed, so that a guarantee no longer holds."""
        return replace(self, min_confidence=None) if self.target_accuracy else self

    def warn_if_unproven(self) -> None:
        if self.target_accuracy and self.min_confidence is None:
            log.warning(
                f"This model was to guarantee an accuracy of {self.target_accuracy}, but has no "
                "threshold that does. Every text gets a label, and nothing is guaranteed."
            )

    def choose(self, probabilities: np.ndarray) -> np.ndarray:
        if self.thresholds is None:
            return one_hot(probabilities.argmax(axis=1), probabilities.shape[1])
        chosen = probabilities >= np.array(self.thresholds)
        if self.at_least_one:
            empty = np.flatnonzero(~chosen.any(axis=1))
            chosen[empty, probabilities[empty].argmax(axis=1)] = True
        return chosen

    def apply(
        self, logits: np.ndarray, known: np.ndarray, novelty: np.ndarray | None = None
    ) -> Scores:
        probabilities = to_probabilities(logits, self.multilabel)
        chosen, calibrated = self.choose(probabilities), probabilities
        if self.logit_adjustment:
            calibrated = to_probabilities(logits - np.array(self.logit_adjustment), self.multilabel)
        novelty = np.full(len(logits), np.nan) if novelty is None else novelty
        confidence, in_scope = self.confidence(calibrated, chosen), ~(novelty > self.max_novelty)
        return Scores(
            logits, probabilities, calibrated, chosen, confidence, known, novelty, in_scope
        )

    def confidence(self, calibrated: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """The probability that each row of `chosen` is exactly right."""
        if self.multilabel:
            return np.where(chosen, calibrated, 1 - calibrated).prod(axis=1)
        return calibrated[chosen]

    def margins(self, logits: np.ndarray) -> np.ndarray:
        """For each text, the least change of a logit that could change what is chosen."""
        leaders = np.sort(logits, axis=1)[:, -2:]
        gaps = leaders[:, -1] - leaders[:, 0]
        if self.thresholds is None:
            return gaps
        over = logits - np.log(np.divide(self.thresholds, np.subtract(1, self.thresholds)))
        by_default = self.at_least_one & (over < 0).all(axis=1)
        return np.minimum(np.abs(over).min(axis=1), np.where(by_default, gaps, np.inf))


def one_hot(classes: np.ndarray, size: int) -> np.ndarray:
    """A boolean row for each of `classes`."""
    return classes[:, None] == np.arange(size)


def to_log_probabilities(logits: np.ndarray, multilabel: bool) -> np.ndarray:
    """Finite even where the probability rounds to 0."""
    logits = logits.astype(np.float64)
    if multilabel:
        return -np.logaddexp(0, -logits)
    return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)


def to_probabilities(logits: np.ndarray, multilabel: bool) -> np.ndarray:
    """Sigmoid or softmax, in float64."""
    if multilabel:
        return np.exp(to_log_probabilities(logits, multilabel))
    logits = logits.astype(np.float64)
    exponents = np.exp(logits - logits.max(axis=1, keepdims=True))
    return exponents / exponents.sum(axis=1, keepdims=True)
