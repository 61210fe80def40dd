"""What a network minimises, and how. Runs on any Keras backend."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from keras import ops

from docsort.models.parts.cnn.graphs import stock_model
from docsort.models.parts.cnn.network import Network
from docsort.models.parts.cnn.spec import Schedule
from docsort.models.targets import Targets

# On TensorFlow, Keras' optimizers square an embedding's gradient before they sum it over repeated
# ids. Clipping by global norm sums it first, and this norm is never reached.
_SUM_FIRST = 2.0**60


def keras_optimizer(
    schedule: Schedule, dense_gradients: bool = False
) -> keras.optimizers.Optimizer:
    clipping = {} if dense_gradients else {"global_clipnorm": _SUM_FIRST}
    if schedule.optimizer == "adadelta":
        return keras.optimizers.Adadelta(schedule.learning_rate, 0.95, 1e-6, **clipping)
    return keras.optimizers.RMSprop(schedule.learning_rate, **clipping)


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


def compiled_model(
    network: Network, schedule: Schedule, multilabel: bool, seed: int
) -> keras.Model:
    """The stock graph as a Keras user expects it: probabilities out, and a stock loss."""
    model = stock_model(network, multilabel, seed)
    model.compile(
        keras_optimizer(schedule),
        "binary_crossentropy" if multilabel else "categorical_crossentropy",
        loss_weights=float(network.classes) if multilabel else None,  # A sum, where Keras averages.
        metrics=["binary_accuracy" if multilabel else "accuracy"],
    )
    return model
