"""The one training loop, for every network and device."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from docsort.features.kernels.ragged import Ragged
from docsort.models.keras_weights import get_weights
from docsort.models.parts.cnn import graphs
from docsort.models.parts.cnn.batches import Batches
from docsort.models.parts.cnn.fast.channel_optimizer import ChannelOptimizer
from docsort.models.parts.cnn.fast.graph import fast_model
from docsort.models.parts.cnn.hardware import Hardware
from docsort.models.parts.cnn.layouts import pack
from docsort.models.parts.cnn.network import Network
from docsort.models.parts.cnn.spec import Schedule
from docsort.models.targets import Targets

# Each loop traces its steps once. TensorFlow takes several loops for one function gone wrong.
tf.get_logger().addFilter(lambda record: "Loop._take_steps" not in record.getMessage())


class TrainingLoop:
    """Trains one network on rows of `ids` and `targets`, starting from `weights`."""

    def __init__(
        self,
        network: Network,
        schedule: Schedule,
        ids: Ragged,
        targets: Targets,
        hardware: Hardware,
        seed: int,
    ) -> None:
        architecture, weights = network.architecture, network.weights
        self._architecture, self._hardware, self._targets = architecture, hardware, targets
        self._rng = np.random.default_rng(seed)
        self.batches = Batches(
            ids.values,
            ids.offsets,
            targets.indicators,
            schedule.batch_size,
            hardware.stock,
            schedule.word_dropout,
        )
        self._learners: dict[str, ChannelOptimizer] = {}
        with self._device(), hardware.strategy.scope():
            self._optimizer = keras_optimizer(schedule)
            if hardware.stock:
                self._model = graphs.stock_model(network, None, seed, hardware.precision)
            else:
                self._model = fast_model(network, seed)
                for name in architecture.channel_names:
                    self._attach_learner(name, *weights[name][:2])
            self._optimizer.build(self._model.trainable_variables)
        self._compiled = tf.function(self._take_steps, autograph=False)

    def epochs(
        self, rows: np.ndarray, passes: int = 1, stride: int = 16
    ) -> Iterator[tuple[int, float]]:
        """Shuffled passes over `rows`. Gives (steps, summed loss) after every `stride` steps."""
        dataset = self.batches.epochs(rows, self._rng, passes)
        batches = iter(dataset)
        for left in range(len(dataset), 0, -stride):
            steps = min(left, stride)
            with self._device():
                loss = self._compiled(batches, tf.constant(steps))
            yield steps, float(loss)

    def network(self) -> Network:
        """A copy of the network as it stands."""
        weights = get_weights(self._model)
        for name, learner in self._learners.items():
            weights[name] = [learner.embedding.copy(), learner.kernel.copy(), *weights[name][-1:]]
        if self._hardware.stock:
            weights = pack(self._architecture, weights)
        return Network(self._architecture, weights)

    def _device(self) -> AbstractContextManager[Any]:
        return nullcontext() if self._hardware.stock else tf.device("CPU")

    def _attach_learner(self, name: str, embedding: np.ndarray, kernel: np.ndarray) -> None:
        layer = self._model.get_layer(name)
        layer.embedding.trainable = layer.kernel.trainable = False
        layer.channel_optimizer = ChannelOptimizer(
            self._architecture, embedding, kernel, self._optimizer
        )
        self._learners[name] = layer.channel_optimizer

    def _take_steps(self, batches: Iterator[Any], steps: tf.Tensor) -> tf.Tensor:
        strategy = self._hardware.strategy

        def step(done: tf.Tensor, total: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            losses = strategy.run(self._step, next(batches))
            return done + 1, total + strategy.reduce("SUM", losses, axis=None)

        return tf.while_loop(lambda done, _: done < steps, step, (0, 0.0), parallel_iterations=1)[1]

    def _step(self, inputs: Any, indicators: tf.Tensor) -> tf.Tensor:
        """Every replica is handed the whole batch, and takes its own share of the rows."""
        size, replica = tf.shape(indicators)[0], tf.distribute.get_replica_context()
        replicas, number = replica.num_replicas_in_sync, replica.replica_id_in_sync_group
        if replicas > 1:
            # Conv1D fails on no rows, so a replica without a share runs one that does not count.
            share = tf.range(tf.minimum(number, size - 1), size, replicas)
            inputs, indicators = tf.gather(inputs, share), tf.gather(indicators, share)
        with tf.GradientTape() as tape:
            logits = self._model(inputs if self._hardware.stock else list(inputs), training=True)
            loss = self._loss(indicators, logits) * tf.cast(number < size, tf.float32)
            objective = loss / tf.cast(size, tf.float32) + sum(self._model.losses) / replicas
        variables = self._model.trainable_variables
        # Keras' optimizers square an embedding's slices before summing repeated ids. Dense is safe.
        gradients = [tf.convert_to_tensor(g) for g in tape.gradient(objective, variables)]
        self._optimizer.apply(gradients, variables)
        return loss

    def _loss(self, indicators: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
        weights = self._targets.class_weights.astype(np.float32)
        if self._targets.multilabel:
            return tf.reduce_sum(
                tf.nn.weighted_cross_entropy_with_logits(indicators, logits, weights)
            )
        return -tf.reduce_sum(indicators * weights * tf.nn.log_softmax(logits))


def keras_optimizer(schedule: Schedule) -> keras.optimizers.Optimizer:
    if schedule.optimizer == "adadelta":
        return keras.optimizers.Adadelta(schedule.learning_rate, rho=0.95, epsilon=1e-6)
    return keras.optimizers.RMSprop(schedule.learning_rate)
