"""How to train a linear part."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from docsort.features.ngrams import NgramSpec
from docsort.features.tokens import Tokenizer
from docsort.models.parts.base import Part, PartSpec, PartTrainer
from docsort.models.parts.linear.part import LinearPart
from docsort.models.parts.linear.pruned import PrunedModel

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
    pruned: bool = True
    max_cells: int | None = None  # The weights that pruning leaves. None is those that matter.

    def sized_as(self, part: Part) -> LinearSpec | None:
        if not isinstance(part, LinearPart) or part.featurizer.ngrams.spec.unit != self.ngrams.unit:
            return None
        assert isinstance(part.model, PrunedModel)
        return replace(self, pruned=True, max_cells=len(part.model.cell_classes))

    def trainer(self, job: Job) -> PartTrainer | None:
        from docsort.models.parts.linear.trainer import LinearTrainer

        trainer = LinearTrainer(self, job)
        return trainer if len(trainer.ngrams) else None
