"""How to train an encoder part."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from docsort.common.messages import log
from docsort.data.labels import Label
from docsort.models.devices import uses_a_gpu
from docsort.models.parts.base import Part, PartSpec, PartTrainer
from docsort.models.settings import Settings

if TYPE_CHECKING:
    from docsort.models.training.job import Job

WINDOW = 128  # Tokens.
_BYTES_A_TOKEN = 4


@dataclass(frozen=True)
class Budget:
    """In tokens, so that the same rows and seed give the same model on any machine's clock."""

    labelled: float  # With more in the labelled rows, `auto` does without an encoder.
    unlabelled: int  # A sample of this size is read.
    tuning: float  # In all the epochs of one run.
    tuning_on_a_gpu: float
    fewest_epochs: int  # Rows are left out of tuning to afford these.
    most_windows: int  # Of one document.
    trials: int  # The most runs of tuning whose held-out rows judge it.
    good_enough: float  # The accuracy at which a frozen encoder has too little to gain by tuning.
    good_enough_with_few_rows: float


BUDGETS = {
    "normal": Budget(
        labelled=600_000,
        unlabelled=150_000,
        tuning=50_000,
        tuning_on_a_gpu=50_000,
        fewest_epochs=2,
        most_windows=4,
        trials=2,
        good_enough=0.9,
        good_enough_with_few_rows=0.7,
    ),
    "high": Budget(
        labelled=math.inf,
        unlabelled=2_000_000,
        tuning=600_000,
        tuning_on_a_gpu=math.inf,
        fewest_epochs=1,
        most_windows=8,
        trials=5,
        good_enough=math.inf,
        good_enough_with_few_rows=math.inf,
    ),
}


@dataclass(frozen=True)
class EncoderSpec(PartSpec):
    encoder: str | Path = Settings.encoder
    effort: str = Settings.effort
    classes: Mapping[Label, str] | None = None  # Their descriptions.
    device: str = Settings.device
    strip_replies: bool = False

    @property
    def budget(self) -> Budget:
        return BUDGETS[self.effort]

    @property
    def tuning_tokens(self) -> float:
        budget = self.budget
        if budget.tuning == budget.tuning_on_a_gpu:
            return budget.tuning
        return budget.tuning_on_a_gpu if uses_a_gpu(self.device) else budget.tuning

    def trainer(self, job: Job) -> PartTrainer | None:
        if self.encoder == "none":
            return None
        from docsort.models.parts.encoder.hub import UnavailableError, load_encoder
        from docsort.models.parts.encoder.names import class_texts
        from docsort.models.parts.encoder.trainer import EncoderTrainer

        names = class_texts(job.classes, self.classes or {}, needed=not len(job.targets))
        try:
            checkpoint = load_encoder(self.encoder, job.documents.texts or names)
        except UnavailableError as error:
            if self.encoder != "auto" or not len(job.targets):
                raise
            log.warning(f"{error} Going on without it, which is less accurate with few labels.")
            return None
        trainer = EncoderTrainer(self, job, checkpoint, names)
        if not (trainer.learned.any() or any(names)):
            log.warning("The encoder is left out: it needs two rows of a class, or names in words.")
            return None
        return trainer

    def obstacle(self, job: Job) -> str | None:
        """Tokens are estimated, so that nothing is downloaded only to be left unused."""
        if self.encoder != "auto":
            return None
        longest = self.budget.most_windows * WINDOW * _BYTES_A_TOKEN
        texts = job.documents.texts[: len(job.targets)]
        sizes = (min(len(text[:longest].encode(errors="replace")), longest) for text in texts)
        if (tokens := sum(sizes) // _BYTES_A_TOKEN) > self.budget.labelled:
            return (
                f"the rows hold about {tokens:,} tokens, and an encoder reads more than "
                f"{self.budget.labelled:,} only if it is named, or with --effort high"
            )
        return None

    def sized_as(self, part: Part) -> EncoderSpec | None:
        return self if part.kind == "encoder" else None

    def reads(self) -> set[str]:
        return {"encoder"} if self.encoder == "none" else super().reads() | {"unlabelled"}
