"""A whole trained model as arrays: raw text in, probabilities out, without TensorFlow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress, starmap
from typing import Any, NamedTuple

import numpy as np

from docsort.common.errors import InputError
from docsort.data.labels import Label
from docsort.features.documents import Documents
from docsort.features.kernels.native import in_parallel, threads_for
from docsort.features.kernels.ragged import even_sections, offsets_of
from docsort.models.blend import Blend
from docsort.models.cascade import Cascade
from docsort.models.lexicon import Lexicon
from docsort.models.novelty import Evidence, Novelty
from docsort.models.parts.base import Activations, Part
from docsort.models.policy import Policy, Scores
from docsort.models.record import TrainingRecord

_CHUNK_CHARACTERS = 1 << 21
_KEPT_BYTES = 31 << 20
_WORTH_A_THREAD = 1 << 15  # Characters.
_ROW_CHARACTERS = 100  # What a row's own arrays are worth, however short its text.
_NEAR_A_TIE = 0.2  # In logits. Within it, rounding could give another label than Keras does.


class Forward(NamedTuple):
    logits: np.ndarray
    activations: list[Activations]  # Each part's.
    early: np.ndarray  # Whether the cascade answered each document.


@dataclass
class Classifier:
    parts: list[Part]
    blend: Blend
    policy: Policy
    labels: list[Label]
    record: TrainingRecord
    lexicon: Lexicon | None = None  # The two below need it.
    novelty: Novelty | None = None
    cascade: Cascade | None = None

    @property
    def multilabel(self) -> bool:
        return self.policy.multilabel

    def limited(
        self, min_confidence: float | None = None, max_novelty: float | None = None
    ) -> Classifier:
        """With these limits in place of its own. A guarantee was for those."""
        given: dict[str, Any] = {"min_confidence": min_confidence, "max_novelty": max_novelty}
        for name, value in given.items():
            if value is not None and not 0 <= value <= 1:
                raise InputError(f"{name} must be from 0 to 1, such as 0.8, not {value}.")
        changed = {k: v for k, v in given.items() if v not in (None, getattr(self.policy, k))}
        if not changed:
            return self
        return replace(self, policy=replace(self.policy, target_accuracy=None, **changed))

    def score(self, texts: Sequence[str], novelty: bool = True) -> Scores:
        """It is a little quicker without `novelty`."""

        def run(rows: slice) -> tuple[np.ndarray, ...]:
            documents = Documents(texts[rows])
            return self._readings(documents, self.forward(documents), novelty)

        return self.policy.apply(*map(np.concatenate, zip(*in_chunks(run, texts), strict=True)))

    def scores_of(self, documents: Documents, forward: Forward) -> Scores:
        return self.policy.apply(*self._readings(documents, forward, novelty=True))

    def forward(self, documents: Documents) -> Forward:
        *first, last = self.parts
        activations = [part.forward(documents) for part in first]
        by_part, early = [own.logits for own in activations], np.zeros(len(documents), bool)
        if not last.costly:
            own = last.forward(documents)
            return Forward(self.blend.logits([*by_part, own.logits]), [*activations, own], early)
        quick = np.zeros((len(documents), len(self.labels)), np.float32)
        own = Activations(quick.copy(), None, np.zeros(len(documents)))
        if self.cascade and self.lexicon:
            quick = self.cascade.blend.logits(by_part)
            early = self.cascade.gate.opens(
                quick, self.lexicon.coverage(documents), self.multilabel
            )
        _fill(own, last, documents, ~early)
        if precise := last.precise:
            margins = self.policy.margins(self.blend.logits([*by_part, own.logits]))
            _fill(own, precise, documents, ~early & (margins < _NEAR_A_TIE))
        logits = np.where(early[:, None], quick, self.blend.logits([*by_part, own.logits]))
        return Forward(logits, [*activations, own], early)

    def gains(self, forward: Forward) -> np.ndarray:
        """(parts, documents, 1): what each part's logits were multiplied by."""
        quick = np.append(self.cascade.blend.gains, np.float32(0)) if self.cascade else 0
        return np.where(forward.early[:, None], quick, self.blend.gains).T[:, :, None]

    def evidence(self, documents: Documents, forward: Forward) -> Evidence:
        assert self.lexicon
        coverage, nearness = self.lexicon.coverage(documents), forward.activations[-1].nearness
        found = Evidence.of(forward.logits, coverage, nearness)
        return found._replace(early_lead=found.lead).exiting(forward.early)

    def known(self, documents: Documents) -> np.ndarray:
        """Whether any part knows anything in each document."""
        known = np.zeros(len(documents), bool)
        for part in self.parts:
            if len(rest := np.flatnonzero(~known)):
                known[rest] = part.featurizer.known(documents, rest)
        return known

    def _readings(
        self, documents: Documents, forward: Forward, novelty: bool
    ) -> tuple[np.ndarray, ...]:
        """The arguments of `Policy.apply`."""
        found = forward.logits, self.known(documents)
        if novelty and self.novelty:
            return *found, self.novelty(self.evidence(documents, forward))
        return found


def _fill(whole: Activations, part: Part, documents: Documents, wanted: np.ndarray) -> None:
    if wanted.any():
        own = part.forward(Documents(list(compress(documents.texts, wanted))))
        assert whole.nearness is not None
        whole.logits[wanted], whole.nearness[wanted] = own.logits, own.nearness


def in_chunks[Result](function: Callable[[slice], Result], texts: Sequence[str]) -> list[Result]:
    """Call `function` on runs of rows that share the cores and bound the memory."""
    offsets = offsets_of(map(len, texts)) + _ROW_CHARACTERS * np.arange(len(texts) + 1)
    threads = threads_for(offsets[-1], _WORTH_A_THREAD)
    rounds = offsets[-1] // (threads * _CHUNK_CHARACTERS) + 1
    # glibc keeps twice the largest block ever freed. With less, every chunk needs fresh pages.
    np.empty(_KEPT_BYTES, np.uint8)
    return in_parallel(function, starmap(slice, even_sections(offsets, threads * rounds)))
