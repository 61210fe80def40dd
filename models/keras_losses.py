"""The loss that every network minimises, on any Keras backend."""

from collections.abc import Callable
from typing import Any

import numpy as np
from keras import ops

from docsort.models.targets import Targets


def log_loss(targets: Targets) -> Callable[[Any, Any], Any]:
    """A Keras loss on logits: each row's log loss, under the class weights."""
    class_weights = targets.class_weights.astype(np.float32)

    def by_row(indicators: Any, logits: Any) -> Any:
        indicators = ops.cast(indicators, "float32")
        if not targets.multilabel:
            return -ops.sum(indicators * class_weights * ops.log_softmax(logits), axis=-1)
        missed = indicators * class_weights * ops.softplus(-logits)
        return ops.sum(missed + (1 - indicators) * ops.softplus(logits), axis=-1)

    return by_row
