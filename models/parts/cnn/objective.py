"""What a network minimises, and how. Runs on any Keras backend."""

import keras

from docsort.models.parts.cnn.graphs import stock_model
from docsort.models.parts.cnn.network import Network
from docsort.models.parts.cnn.spec import Schedule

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
