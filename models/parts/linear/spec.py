"""How to train a linear part."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from docsort.features.ngrams import NgramSpec
from docsort.features.tokens import Tokenizer
from docsort.models.parts.base import PartSpec, PartTrainer

if TYPE_CHECKING:
    from docsort.models.training.job import Job


@dataclass(frozen=True)
class LinearSpec(PartSpec):
    tokenizer: Tokenizer
    ngrams: NgramSpec
    loss: Literal["logistic", "svm"] = "svm"
    naive_bayes: bool = True  # Whether each class scales the columns by its log-ratios.
    cost: float | None = None  # LIBLINEAR's C. None lets the validation rows decide.
    tolerance: float = 0.03
    max_tokens: int | None = None  # With more text than this, learn from a sample of the rows.

    def trainer(self, job: "Job") -> PartTrainer | None:
        from docsort.models.parts.linear.trainer import LinearTrainer

        trainer = LinearTrainer(self, job)
        return trainer if len(trainer.ngrams) else None
