"""How to train a convolutional part."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from docsort.common.defaults import NDM_ZERO_RATE
from docsort.features.tokens import Tokenizer
from docsort.models.parts.base import Part, PartSpec, PartTrainer
from docsort.models.parts.cnn.architecture import Architecture
from docsort.models.parts.cnn.part import CnnPart

if TYPE_CHECKING:
    from docsort.models.training.job import Job

_FEWEST_DOCUMENTS_TO_TUNE = 200  # With fewer, a network makes a blend worse.


@dataclass(frozen=True)
class Schedule:
    optimizer: Literal["adadelta", "rmsprop"]
    learning_rate: float
    batch_size: int = 50
    word_dropout: float = 0.0  # The share of words removed, afresh, from each batch.


@dataclass(frozen=True)
class NdmSpec:
    ndm_k: int | None = None  # None takes enough to leave the rows their words.
    ndm_zero_rate: float = NDM_ZERO_RATE


@dataclass(frozen=True)
class CnnSpec(PartSpec):
    tokenizer: Tokenizer
    architecture: Architecture
    schedule: Schedule
    epochs: int | None  # None lets the validation rows decide.
    max_words: int | None = None
    rare_words: bool = True  # Whether words that only one document holds are kept, as hashes.
    ndm: NdmSpec | None = None  # If set, NDM selects the words.
    vectors: str | Path | None = None  # None is LSA: nothing is downloaded unasked.
    paper_vectors: str = "lsa"  # What the paper starts from.
    context_vectors: bool = False  # Whether half of an LSA vector is from the word's neighbours.
    tuned: bool = False  # Whether its weights are averaged, and it ends by training on every row.
    coarse: bool = False  # Whether its weights are rounded at the end, for a smaller file.
    device: str = "auto"
    mixed_precision: bool = False
    tensorboard: Path | None = None

    def trainer(self, job: Job) -> PartTrainer | None:
        from docsort.models.parts.cnn.trainer import FixedTrainer, TunedTrainer  # Imports Keras.

        trainer = (TunedTrainer if self.tuned else FixedTrainer)(self, job)
        return trainer if len(trainer.words.vocabulary) else None

    def obstacle(self, job: Job) -> str | None:
        if self.tuned and len(job.documents) < _FEWEST_DOCUMENTS_TO_TUNE:
            return f"it has no network with fewer than {_FEWEST_DOCUMENTS_TO_TUNE} documents"
        if self.tuned and not job.validation.folds:
            return "it has no network without validation rows"
        return None

    def sized_as(self, part: Part) -> CnnSpec | None:
        if not isinstance(part, CnnPart):
            return None
        return replace(self, max_words=part.network.words, coarse=True)

    def reads(self) -> set[str]:
        names = super().reads() | {"callbacks"}
        if self.vectors in (None, "lsa"):
            return names | {"unlabelled"}
        return names if self.vectors == "random" else names - {"dimensions"}
