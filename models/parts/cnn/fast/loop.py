"""Train on the CPU: the kernels update each channel, and Keras the rest."""

from typing import Any

import tensorflow as tf

from docsort.models.keras_weights import get_weights, set_weights
from docsort.models.parts.cnn.fast.channel_optimizer import ChannelOptimizer
from docsort.models.parts.cnn.fast.graph import fast_model
from docsort.models.parts.cnn.network import Network
from docsort.models.parts.cnn.tf_loops import GraphLoop


class FastLoop(GraphLoop):
    def network(self) -> Network:
        weights = get_weights(self.model)
        for name, channel in self._channels.items():
            weights[name] = [channel.embedding.copy(), channel.kernel.copy(), weights[name][-1]]
        return Network(self.architecture, weights)

    def load(self, network: Network) -> None:
        set_weights(self.model, network.weights)
        for name, channel in self._channels.items():
            channel.embedding[:], channel.kernel[:], _ = network.weights[name]

    def _build(self, network: Network, seed: int) -> None:
        self.model, self._channels = fast_model(network, seed), {}
        self._start_optimizer()
        for name in self.architecture.channel_names:
            layer, (embedding, kernel, _) = self.model.get_layer(name), network.weights[name]
            layer.embedding.trainable = layer.kernel.trainable = False
            channel = ChannelOptimizer(self.architecture, embedding, kernel, self.optimizer)
            layer.channel_optimizer = self._channels[name] = channel
        self.optimizer.build(self.model.trainable_variables)

    def _step(self, inputs: Any, indicators: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        return self._descend(list(inputs), indicators, weights, tf.shape(weights)[0], replicas=1)
