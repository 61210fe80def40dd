"""How a network is optimised."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Schedule:
    optimizer: Literal["adadelta", "rmsprop"]
    rate: float
    batch_size: int = 50
    word_dropout: float = 0.0  # The share of words removed, afresh, from each batch.
