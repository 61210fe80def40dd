"""A whole trained model as arrays: raw text in, probabilities out, without TensorFlow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import starmap
from typing import Any, TypeVar

import numpy as np

from docsort.data.labels import Label
from docsort.features.featuriser import Featuriser
from docsort.features.kernels.native import in_parallel, threads_for
from docsort.features.kernels.ragged import even_sections, offsets_of
from docsort.features.ngrams import SparseRows
from docsort.features.tokens import Tokens
from docsort.models.linear import LinearModel
from docsort.models.network import Network

Result = TypeVar("Result")

_CHUNK_CHARACTERS = 1 << 21
_WORTH_A_THREAD = 1 << 15  # Characters.
_ROW_CHARACTERS = 100  # What a row's own arrays are worth, however short its text.


@dataclass(frozen=True)
class Reading:
    """Documents' logits, and the features that they came from."""

    logits: np.ndarray
    rows: list[SparseRows]  # For each linear part.
    pooled: tuple[np.ndarray, np.ndarray] | None  # From `Network.pool`.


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

    def score(self, texts: Sequence[str]) -> Scores:
        chunks = in_chunks(lambda rows: self._score_chunk(texts[rows]), texts)
        logits, known = map(np.concatenate, zip(*chunks, strict=True))
        return self.decide(logits, known)

    def decide(self, logits: np.ndarray, known: np.ndarray) -> Scores:
        found = probabilities(logits, self.multilabel)
        if self.decision is None:
            chosen = one_hot(found.argmax(axis=1), len(self.labels))
            return Scores(found, chosen, found[chosen], known)
        chosen = self.decision.choose(found)
        return Scores(found, chosen, np.where(chosen, found, 1 - found).prod(axis=1), known)

    def read(self, tokens: Tokens) -> Reading:
        rows = [ngrams.transform(tokens) for ngrams in self.featuriser.ngrams]
        logits = np.zeros((len(tokens), len(self.labels)), np.float32)
        for linear, block in zip(self.linears, rows, strict=True):
            logits += linear.logits(block)
        if not self.network:
            return Reading(logits, rows, None)
        pooled = self.network.pool(self.featuriser.vocabulary.encode(tokens))
        return Reading(logits + self.network.head(pooled[0]), rows, pooled)

    def _score_chunk(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        tokens = self.featuriser.tokenizer(texts)
        return self.read(tokens).logits, self.featuriser.known(tokens)


def in_chunks(function: Callable[[slice], Result], texts: Sequence[str]) -> list[Result]:
    """Call `function` on runs of rows that share the cores and bound the memory."""
    offsets = offsets_of(map(len, texts)) + _ROW_CHARACTERS * np.arange(len(texts) + 1)
    threads = threads_for(offsets[-1], _WORTH_A_THREAD)
    rounds = offsets[-1] // (threads * _CHUNK_CHARACTERS) + 1
    return in_parallel(function, starmap(slice, even_sections(offsets, threads * rounds)))


def one_hot(classes: np.ndarray, size: int) -> np.ndarray:
    """A boolean row for each of `classes`."""
    return classes[:, None] == np.arange(size)


def probabilities(logits: np.ndarray, multilabel: bool) -> np.ndarray:
    """Sigmoid or softmax, in float64."""
    logits = logits.astype(np.float64)
    if multilabel:
        return np.exp(-np.logaddexp(0, -logits))
    exponents = np.exp(logits - logits.max(axis=1, keepdims=True))
    return exponents / exponents.sum(axis=1, keepdims=True)
