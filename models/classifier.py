"""A whole trained model as arrays: raw text in, probabilities out, without TensorFlow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import starmap
from typing import TypeVar

import numpy as np

from docsort.data.labels import Label
from docsort.features.documents import Documents
from docsort.features.kernels.native import in_parallel, threads_for
from docsort.features.kernels.ragged import even_sections, offsets_of
from docsort.models.blend import Blend
from docsort.models.parts.base import Activations, Part
from docsort.models.policy import Policy, Scores
from docsort.models.record import TrainingRecord

Result = TypeVar("Result")

_CHUNK_CHARACTERS = 1 << 21
_WORTH_A_THREAD = 1 << 15  # Characters.
_ROW_CHARACTERS = 100  # What a row's own arrays are worth, however short its text.


@dataclass
class Classifier:
    parts: list[Part]
    blend: Blend
    policy: Policy
    labels: list[Label]
    record: TrainingRecord

    @property
    def multilabel(self) -> bool:
        return self.policy.multilabel

    def score(self, texts: Sequence[str]) -> Scores:
        chunks = in_chunks(lambda rows: self._score_chunk(texts[rows]), texts)
        logits, known = map(np.concatenate, zip(*chunks, strict=True))
        return self.policy.apply(logits, known)

    def forward(self, documents: Documents) -> tuple[np.ndarray, list[Activations]]:
        """The model's logits, and each part's activations."""
        activations = [part.forward(documents) for part in self.parts]
        return self.blend.logits([own.logits for own in activations]), activations

    def known(self, documents: Documents) -> np.ndarray:
        """Whether any part knows anything in each document."""
        known = np.zeros(len(documents), bool)
        for part in self.parts:
            if len(rest := np.flatnonzero(~known)):
                known[rest] = part.featurizer.known(documents, rest)
        return known

    def _score_chunk(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        documents = Documents(texts)
        return self.forward(documents)[0], self.known(documents)


def in_chunks(function: Callable[[slice], Result], texts: Sequence[str]) -> list[Result]:
    """Call `function` on runs of rows that share the cores and bound the memory."""
    offsets = offsets_of(map(len, texts)) + _ROW_CHARACTERS * np.arange(len(texts) + 1)
    threads = threads_for(offsets[-1], _WORTH_A_THREAD)
    rounds = offsets[-1] // (threads * _CHUNK_CHARACTERS) + 1
    return in_parallel(function, starmap(slice, even_sections(offsets, threads * rounds)))
