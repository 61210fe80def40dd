"""What a model is trained on."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from docsort.data.labels import Label


@dataclass(frozen=True)
class TrainingData:
    texts: Sequence[str]
    labels: Sequence[Any]  # A label, or a list of them, for each text.
    groups: Sequence[Hashable] | None = None
    weights: Sequence[float] | None = None
    classes: list[Label] | None = None  # The column numbers, if the labels came as a 0/1 matrix.
    validation_rows: int = 0  # This many of the last rows are only for validation.
    unlabelled: Sequence[str] = ()
    text_columns: list[str] | None = None  # If the texts came as several columns of a DataFrame.
    dates: Sequence[float] | None = None  # With these, the latest rows validate.

    def with_validation(self, texts: Sequence[str], labels: Sequence[Any]) -> TrainingData:
        size = len(texts)
        return replace(
            self,
            texts=[*self.texts, *texts],
            labels=[*self.labels, *labels],
            groups=self.groups and [*self.groups, *[None] * size],
            weights=self.weights and [*self.weights, *[fmean(self.weights)] * size],
            validation_rows=size,
        )
