"""A whole trained model as arrays: raw text in, probabilities out, without TensorFlow."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from docsort.data.labels import Label
from docsort.features.featuriser import Featuriser
from docsort.features.native import core_count, in_parallel
from docsort.features.tokens import Tokens, text_chunks
from docsort.models.linear import LinearModel
from docsort.models.network import Network

_CHUNK_CHARACTERS = 1 << 20


@dataclass(frozen=True)
class Scores:
    """A row for each text."""

    probabilities: np.ndarray  # (texts, classes)
    chosen: np.ndarray  # The predicted classes, as a boolean matrix of the same shape.
    confidence: np.ndarray  # The probability that `chosen` is exactly right.
    known: np.ndarray  # Whether the text has any feature that the model knows.


@dataclass(frozen=True)
class Decision:
    """How a multi-label model turns probabilities into labels."""

    thresholds: list[float]
    at_least_one: bool  # Whether to take the likeliest label when none reaches its threshold.

    def choose(self, probabilities: np.ndarray) -> np.ndarray:
        chosen = probabilities >= np.array(self.thresholds)
        if self.at_least_one:
            empty = np.flatnonzero(~chosen.any(axis=1))
            chosen[empty, probabilities[empty].argmax(axis=1)] = True
        return chosen


@dataclass
class Classifier:
    """The logits are the sum of those of its parts: any number of `linears`, and a `network`."""

    featuriser: Featuriser
    linears: list[LinearModel]  # One for each of the featuriser's `ngrams`.
    network: Network | None
    labels: list[Label]
    decision: Decision | None = None  # None for a single-label model.
    record: dict[str, Any] = field(default_factory=dict)  # How it was trained, as JSON values.

    @property
    def multilabel(self) -> bool:
        return self.decision is not None

    @property
    def label_type(self) -> type:
        types = set(map(type, self.labels))
        return types.pop() if len(types) == 1 else float

    def score(self, texts: Sequence[str]) -> Scores:
        share = max(sum(map(len, texts)) // core_count() + 1, _CHUNK_CHARACTERS // 32)
        chunks = in_parallel(self._score_chunk, text_chunks(texts, min(share, _CHUNK_CHARACTERS)))
        logits, known = map(np.concatenate, zip(*chunks, strict=True))
        return self.decide(logits, known)

    def decide(self, logits: np.ndarray, known: np.ndarray) -> Scores:
        found = probabilities(logits, self.multilabel)
        if self.decision is None:
            chosen = found.argmax(axis=1)[:, None] == np.arange(len(self.labels))
            return Scores(found, chosen, found[chosen], known)
        chosen = self.decision.choose(found)
        return Scores(found, chosen, np.where(chosen, found, 1 - found).prod(axis=1), known)

    def logits(self, tokens: Tokens) -> np.ndarray:
        logits = np.zeros((len(tokens), len(self.labels)), np.float32)
        for ngrams, linear in zip(self.featuriser.ngrams, self.linears, strict=True):
            logits += linear.logits(ngrams.transform(tokens))
        if self.network:
            logits += self.network.logits(self.featuriser.vocabulary.encode(tokens))
        return logits

    def _score_chunk(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        tokens = self.featuriser.tokenizer(texts)
        return self.logits(tokens), self.featuriser.known(tokens)


def probabilities(logits: np.ndarray, multilabel: bool) -> np.ndarray:
    """Sigmoid or softmax, in float64."""
    logits = logits.astype(np.float64)
    if multilabel:
        return np.exp(-np.logaddexp(0, -logits))
    exponents = np.exp(logits - logits.max(axis=1, keepdims=True))
    return exponents / exponents.sum(axis=1, keepdims=True)
