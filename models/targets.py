"""What a model is trained to predict."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Targets:
    """`members[d, c]` says whether document `d` has class `c`."""

    members: np.ndarray
    multilabel: bool = False
    balanced: bool = False  # Whether rare classes weigh as much in training as common ones.

    def __len__(self) -> int:
        return len(self.members)

    @property
    def classes(self) -> int:
        return self.members.shape[1]

    @property
    def class_weights(self) -> np.ndarray:
        """What a document's membership of each class weighs in the loss."""
        if not self.balanced:
            return np.ones(self.classes)
        sizes = np.maximum(self.members.sum(axis=0), 1)
        if self.multilabel:
            return np.maximum(len(self) - sizes, 1) / sizes
        return len(self) / (self.classes * sizes)

    def take(self, rows: np.ndarray) -> "Targets":
        return replace(self, members=self.members[rows])
