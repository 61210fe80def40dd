"""Loops whose steps run inside one TensorFlow graph."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import tensorflow as tf

from docsort.models.parts.cnn.graphs import stock_model
from docsort.models.parts.cnn.loop import Loop
from docsort.models.parts.cnn.network import Network
from docsort.models.parts.cnn.objective import keras_optimizer

# Each loop traces its steps once. TensorFlow takes several loops for one function gone wrong.
tf.get_logger().addFilter(lambda record: "GraphLoop._repeat" not in record.getMessage())


class GraphLoop(Loop):
    def _take_steps(self, batches: Iterator, steps: int) -> float:
        return float(self._compiled(batches, tf.constant(steps)))

    @abstractmethod
    def _step(self, inputs: Any, indicators: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        """Gives the batch's summed loss."""

    @cached_property
    def _compiled(self) -> Any:
        return tf.function(self._repeat, autograph=False)

    def _repeat(self, batches: Iterator, steps: tf.Tensor) -> tf.Tensor:
        def step(done: tf.Tensor, total: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            inputs, indicators, weights = next(batches)
            return done + 1, total + self._step(inputs, indicators, weights)

        return tf.while_loop(lambda done, _: done < steps, step, (0, 0.0), parallel_iterations=1)[1]

    def _start_optimizer(self) -> None:
        self.optimizer = keras_optimizer(self.batches.schedule, dense_gradients=True)

    def _descend(
        self, inputs: Any, indicators: tf.Tensor, weights: tf.Tensor, size: tf.Tensor, replicas: int
    ) -> tf.Tensor:
        """One replica's step on its share of a batch of `size` rows."""
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(
                weights * self._loss(indicators, self.model(inputs, training=True))
            )
            objective = loss / tf.cast(size, tf.float32) + sum(self.model.losses) / replicas
        variables = self.model.trainable_variables
        gradients = [tf.convert_to_tensor(g) for g in tape.gradient(objective, variables)]
        self.optimizer.apply(gradients, variables)
        return loss


class DistributedLoop(GraphLoop):
    """The stock graph under a strategy. Keras' own step fails on several machines."""

    def _build(self, network: Network, seed: int) -> None:
        with self.hardware.strategy.scope():
            self.model = stock_model(network, None, seed, self.hardware.precision)
            self._start_optimizer()
            self.optimizer.build(self.model.trainable_variables)

    def _step(self, inputs: Any, indicators: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        strategy = self.hardware.strategy
        losses = strategy.run(self._replica_step, (inputs, indicators, weights))
        return strategy.reduce("SUM", losses, axis=None)

    def _replica_step(self, ids: tf.Tensor, indicators: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        """Every replica is handed the whole batch, and takes its own share of the rows."""
        size, replica = tf.shape(weights)[0], tf.distribute.get_replica_context()
        replicas, number = replica.num_replicas_in_sync, replica.replica_id_in_sync_group
        # Conv1D fails on no rows, so a replica without a share runs one that weighs nothing.
        share = tf.range(tf.minimum(number, size - 1), size, replicas)
        weights = tf.gather(weights, share) * tf.cast(number < size, tf.float32)
        ids, indicators = tf.gather(ids, share), tf.gather(indicators, share)
        return self._descend(ids, indicators, weights, size, replicas)
