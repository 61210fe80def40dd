"""One network in training, an epoch at a time."""

from collections.abc import Callable

import numpy as np

from docsort.models.parts.cnn.loop import Loop
from docsort.models.parts.cnn.network import Network

_STRIDE = 16  # Steps between reports of progress, and between samples of the average.
_AVERAGE_POWER = 3


class Run:
    """If `averaged`, its network is the mean of the loop's, in which step t counts about t³."""

    def __init__(self, loop: Loop, averaged: bool) -> None:
        self.loop, self._samples = loop, 0
        self._average = loop.network() if averaged else None

    @property
    def steps(self) -> int:
        """In an epoch."""
        return len(self.loop.batches)

    def network(self) -> Network:
        return self._average or self.loop.network()

    def load(self, network: Network) -> None:
        self.loop.load(network)
        self._average = self._average and network

    def epoch(
        self, after_steps: Callable[[int, float], bool | None], every_step: bool = False
    ) -> float:
        """Gives the mean loss. `after_steps` gets their number and that loss; True stops it."""
        batches, steps = self.loop.batches, self.steps
        stride, done, total, mean = max(_STRIDE, steps // _STRIDE), 0, 0.0, 0.0
        for taken, loss in self.loop.epoch(1 if every_step else stride):
            done, total = done + taken, total + loss
            mean = total / (len(batches.rows) * done / steps)
            if self._average and (done % stride == 0 or done == steps):
                self._sample(self._average)
            if after_steps(taken, mean):
                break
        return mean

    def _sample(self, average: Network) -> None:
        self._samples += 1
        share = np.float32((_AVERAGE_POWER + 1) / (self._samples + _AVERAGE_POWER))
        old, new = average.weights, self.loop.network().weights
        mean = {
            name: [a + share * (b - a) for a, b in zip(old[name], new[name], strict=True)]
            for name in old
        }
        self._average = Network(average.architecture, mean)
