"""What every part of a model trains from."""

from dataclasses import dataclass

import numpy as np

from docsort.features.kernels.ragged import Ragged
from docsort.features.tokens import Tokens
from docsort.models.settings import Settings
from docsort.models.targets import Targets
from docsort.models.validation import Validation


@dataclass(frozen=True)
class Job:
    settings: Settings
    tokens: Tokens  # The labelled rows.
    targets: Targets
    related: np.ndarray  # From `related_rows`.
    validation: Validation
    unlabelled: Ragged  # More documents, over the spellings of `tokens`.

    @classmethod
    def of(
        cls,
        settings: Settings,
        tokens: Tokens,
        targets: Targets,
        related: np.ndarray,
        validation: Validation,
    ) -> "Job":
        """The documents of `tokens` beyond those of `targets` are unlabelled."""
        own, rest = (
            tokens.ids.section(0, len(targets)),
            tokens.ids.section(len(targets), len(tokens)),
        )
        return cls(settings, Tokens(tokens.spellings, own), targets, related, validation, rest)

    def reading_matter(self, rows: np.ndarray) -> Tokens:
        """What words and their vectors are learned from: `rows`, and the unlabelled documents."""
        ids = Ragged.concatenate([self.tokens.ids.take(rows), self.unlabelled])
        return Tokens(self.tokens.spellings, ids)
