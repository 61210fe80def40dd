"""What every part of a model trains from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from docsort.data.labels import Label
from docsort.features.documents import Documents
from docsort.features.rare_words import conceal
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
    # Each document's `copy_keys`. None for a model that is never saved, and so conceals nothing.
    copy_keys: np.ndarray | None = None
    callbacks: Sequence[Any] = ()
    classes: Sequence[Label] = ()  # For a part that reads their names.

    @property
    def training_rows(self) -> np.ndarray:
        """The rows that a finished part may have learned from."""
        return np.arange(len(self.targets) - self.validation.given)

    def training_rows_without(self, held: np.ndarray) -> np.ndarray:
        return self.training_rows[~held[self.training_rows]]

    def with_unlabelled(self, rows: np.ndarray) -> np.ndarray:
        return np.concatenate([rows, np.arange(len(self.targets), len(self.documents))])

    def distinct(self, rows: np.ndarray) -> np.ndarray:
        """The places in `rows` of those that are not copies of an earlier one."""
        if self.copy_keys is None:
            return np.arange(len(rows))
        return np.sort(np.unique(self.copy_keys[rows], return_index=True)[1])

    def tokens(self, tokenizer: Tokenizer, rows: np.ndarray) -> Tokens:
        return self.documents.tokens(tokenizer).take(rows)

    def words(self, tokenizer: Tokenizer, rows: np.ndarray, hashed: bool) -> Tokens:
        """`tokens`, fit to take a vocabulary from. Rare words are `hashed`, or else left out.

        Unlabelled rows, which come last, keep none of theirs.
        """
        tokens = self.tokens(tokenizer, rows)
        if self.copy_keys is None:
            return tokens
        labelled = rows[rows < len(self.targets)] if hashed else rows[:0]
        return conceal(tokens, self.distinct(rows), [self.documents.texts[i] for i in labelled])
