"""How a network is optimised."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Schedule:
    optimizer: Literal["adadelta", "rmsprop"]
    rate: float
    epochs: int
    batch_size: int = 50
    decay: bool = False  # Whether the rate falls linearly to 0.
