"""From logits to probabilities, labels and statuses."""

from dataclasses import dataclass, fields
from typing import Any, Literal

import numpy as np

Status = Literal["ok", "unsure", "no_known_text"]


@dataclass(frozen=True)
class Scores:
    """A row for each text."""

    logits: np.ndarray  # (texts, classes)
    probabilities: np.ndarray  # Of the same shape.
    calibrated: np.ndarray  # The same without any logit adjustment: how likely each class is.
    chosen: np.ndarray  # The predicted classes, as a boolean matrix of the same shape.
    confidence: np.ndarray  # The probability that `chosen` is exactly right.
    known: np.ndarray  # Whether the text has any feature that the model knows.

    def take(self, rows: np.ndarray) -> "Scores":
        return Scores(**{field.name: getattr(self, field.name)[rows] for field in fields(self)})

    def answered(self, min_confidence: float) -> np.ndarray:
        """Which texts get a label."""
        return self.known & (self.confidence >= min_confidence)

    def statuses(self, min_confidence: float = 0.0) -> list[Status]:
        rows = zip(self.answered(min_confidence).tolist(), self.known.tolist(), strict=True)
        return ["ok" if sure else "unsure" if known else "no_known_text" for sure, known in rows]


@dataclass(frozen=True)
class Policy:
    """Takes the likeliest class or, with `thresholds`, every label that reaches its own."""

    thresholds: list[float] | None = None
    at_least_one: bool = True  # Whether to take the likeliest label when none reaches its own.
    # What training added to each logit to favour its class. Confidence is given without it.
    logit_adjustment: list[float] | None = None

    @property
    def multilabel(self) -> bool:
        return self.thresholds is not None

    @classmethod
    def from_json(cls, values: dict[str, Any], classes: int) -> "Policy":
        policy = cls(**values)
        for name in "thresholds", "logit_adjustment":
            if values.get(name) is not None and np.array(values[name], float).shape != (classes,):
                raise ValueError(f"the {name} and the labels do not match")
        return policy

    def choose(self, probabilities: np.ndarray) -> np.ndarray:
        if self.thresholds is None:
            return one_hot(probabilities.argmax(axis=1), probabilities.shape[1])
        chosen = probabilities >= np.array(self.thresholds)
        if self.at_least_one:
            empty = np.flatnonzero(~chosen.any(axis=1))
            chosen[empty, probabilities[empty].argmax(axis=1)] = True
        return chosen

    def apply(self, logits: np.ndarray, known: np.ndarray) -> Scores:
        probabilities = to_probabilities(logits, self.multilabel)
        chosen, calibrated = self.choose(probabilities), probabilities
        if self.logit_adjustment:
            calibrated = to_probabilities(logits - np.array(self.logit_adjustment), self.multilabel)
        if self.multilabel:
            confidence = np.where(chosen, calibrated, 1 - calibrated).prod(axis=1)
        else:
            confidence = calibrated[chosen]
        return Scores(logits, probabilities, calibrated, chosen, confidence, known)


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
