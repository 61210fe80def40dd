"""What every part of a model trains from."""

from dataclasses import dataclass

import numpy as np

from docsort.features.tokens import Tokens
from docsort.models.settings import Settings
from docsort.models.targets import Targets
from docsort.models.validation import Validation


@dataclass(frozen=True)
class Job:
    settings: Settings
    tokens: Tokens
    targets: Targets
    related: np.ndarray  # From `related_rows`.
    validation: Validation
