"""What every part of a model trains from."""

from dataclasses import dataclass

import numpy as np

from docsort.features.documents import Documents
from docsort.features.tokens import Tokenizer, Tokens
from docsort.models.settings import Settings
from docsort.models.targets import Targets
from docsort.models.training.validation import Validation


@dataclass(frozen=True)
class Job:
    settings: Settings
    documents: Documents  # A document for each row of `targets`, and then the unlabelled ones.
    targets: Targets
    group_ids: np.ndarray  # Rows that share one stay on one side of any split.
    validation: Validation

    @property
    def training_rows(self) -> np.ndarray:
        """The rows that a finished part may have learned from."""
        return np.arange(len(self.targets))

    def tokens(self, tokenizer: Tokenizer, rows: np.ndarray) -> Tokens:
        return self.documents.tokens(tokenizer).take(rows)

    def with_unlabelled(self, rows: np.ndarray) -> np.ndarray:
        return np.concatenate([rows, np.arange(len(self.targets), len(self.documents))])
