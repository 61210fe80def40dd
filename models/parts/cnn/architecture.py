"""The shape of a convolutional network, and the layout of its weights."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from docsort.common.defaults import LONGEST_WINDOW
from docsort.models.parts.base import Weights


@dataclass(frozen=True)
class Architecture:
    """Channels of embedding, parallel convolutions and max over time, then a dense head.

    All of a channel's convolutions share one kernel of shape (columns, dimensions). Its rows are
    grouped by *level*: level k holds the taps that read the word k places before a window's end,
    for each window longer than k. Windows are in descending order, so the filters that reach level
    k are always the first `widths[k]`.
    """

    windows: tuple[int, ...]
    filters: int = 128  # For each window.
    activation: Literal["relu", "tanh"] = "relu"
    wide: bool = False  # Whether windows also hang over both ends of the document.
    channels: int = 1
    dimensions: int = 300
    dropout: float = 0.0  # On the pooled features.
    l2: float = 0.0  # On the convolution kernels.
    hidden: int = 0  # Units of a ReLU layer on the L2-normalised features; 0 for none.

    def __post_init__(self) -> None:
        object.__setattr__(self, "windows", tuple(sorted(self.windows, reverse=True)))
        sizes = (*self.windows, self.filters, self.channels, self.dimensions, self.hidden + 1)
        if not (
            all(isinstance(size, int) and size > 0 for size in sizes)
            and 0 < len(set(self.windows)) == len(self.windows)
            and max(self.windows[0], self.channels) <= LONGEST_WINDOW
            and self.activation in ("relu", "tanh")
            and isinstance(self.wide, bool)
        ):
            raise ValueError("the network's shape is not valid")

    @cached_property
    def widths(self) -> np.ndarray:
        """The number of filters at each level, and a final 0."""
        levels = range(self.windows[0] + 1)
        return np.array([self.filters * sum(h > k for h in self.windows) for k in levels], np.int64)

    @cached_property
    def level_starts(self) -> np.ndarray:
        """The first kernel row of each level."""
        return np.cumsum(self.widths) - self.widths

    @property
    def channel_names(self) -> list[str]:
        return [f"channel_{i}" for i in range(self.channels)]

    def kernel_rows(self, window: int) -> np.ndarray:
        """The kernel rows of one convolution, as (taps from left to right, filters)."""
        filters = self.windows.index(window) * self.filters + np.arange(self.filters)
        return self.level_starts[:window][::-1, None] + filters

    def shapes(self, words: int, classes: int) -> dict[str, list[tuple[int, ...]]]:
        """The shapes of the network's packed weights."""
        pooled, columns = int(self.widths[0]), int(self.widths.sum())
        channel = [(words, self.dimensions), (columns, self.dimensions), (pooled,)]
        shapes = dict.fromkeys(self.channel_names, channel)
        features = pooled * self.channels
        if self.hidden:
            shapes["hidden"] = [(features, self.hidden), (self.hidden,)]
        shapes["logits"] = [(self.hidden or features, classes), (classes,)]
        return shapes


def initial_weights(
    architecture: Architecture, vectors: np.ndarray, classes: int, rng: np.random.Generator
) -> Weights:
    """Keras' defaults (Glorot kernels, zero biases), with `vectors` in the first channel."""

    def uniform(limit: float, shape: tuple[int, ...]) -> np.ndarray:
        return (2 * rng.random(shape, np.float32) - 1) * np.float32(limit)

    weights: Weights = {}
    for name, shapes in architecture.shapes(len(vectors), classes).items():
        if name in architecture.channel_names:
            kernel = np.empty(shapes[1], np.float32)
            for window in architecture.windows:
                fans = window * (architecture.dimensions + architecture.filters)
                rows = architecture.kernel_rows(window)
                kernel[rows] = uniform((6 / fans) ** 0.5, kernel[rows].shape)
            weights[name] = [uniform(0.05, shapes[0]) if weights else vectors.copy(), kernel]
        else:
            weights[name] = [uniform((6 / sum(shapes[0])) ** 0.5, shapes[0])]
        weights[name].append(np.zeros(shapes[-1], np.float32))
    return weights
