"""How much each row counts in training."""

import math
from collections.abc import Iterable
from typing import Any

from docsort.common.errors import InputError


def as_weights(cells: Iterable[Any], places: Iterable[object], where: str) -> list[float]:
    """Each cell as a number of at least 0. A message gives `where` and the cell's place."""
    weights = []
    for cell, place in zip(cells, places, strict=True):
        try:
            weights.append(float(cell))
        except TypeError, ValueError:
            weights.append(math.nan)
        if not 0 <= weights[-1] < math.inf:
            raise InputError(
                f"{where} {place}: a weight must be a number of at least 0, such as 1.5, "
                f"not {cell!r}."
            )
    return weights
