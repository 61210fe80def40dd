"""Keep the weights of a linear model that move its logits most."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from docsort.models.parts.linear.minifloats import LARGEST, encode
from docsort.models.parts.linear.model import LinearModel
from docsort.models.parts.linear.pruned import PrunedModel, index_type

_LOST_SHARE = 0.003  # Of the cells' saliency.
_FEWEST_CELLS = 100_000  # With these a file is small enough.
_MOST_CELLS = 1_500_000
_FREQUENCY_POWER = 1.25  # A rare n-gram is rarer in new texts than in those where it was found.
_SPARE_BITS = 16  # A float's other bits give the bin of its saliency, to within 1%.
_TINY = 1e-30


@dataclass
class Pruner:
    """A cell's saliency is the mean square of what it adds to a logit, beyond its feature's mean.

    The IDF tells how often a feature occurs, so this needs no texts.
    """

    model: LinearModel
    idf: np.ndarray

    def enough_cells(self) -> int:
        """How many it takes to leave the answers all but unchanged."""
        counts, lower_edges = self._histogram
        lost = np.cumsum(counts * lower_edges)
        needed = counts[lost > _LOST_SHARE * lost[-1]].sum()
        return int(np.clip(needed, _FEWEST_CELLS, _MOST_CELLS))

    def pruned(self, cells: int | None = None) -> tuple[np.ndarray, PrunedModel]:
        """The features that are left, commonest first, and a model of them.

        It has `enough_cells`, or else about as many as `cells`, which are then a bit coarser.
        """
        kept = self._strongest(cells or self.enough_cells())
        features = np.flatnonzero(kept.any(axis=1))
        features = features[np.argsort(self.idf[features], kind="stable")]
        kept, energy, index = kept[features], self._energy[features], index_type(kept.shape[1])
        kernel, squares = self._kernel[features], self._squares(features)
        # Without the other features a document is shorter, which would make its logits larger.
        length = (energy @ squares + _TINY) / (self._energy @ self._squares(slice(None)) + _TINY)
        gain = self.model.gain * np.sqrt(length / _fill_range(squares)) * _fill_range(kernel)
        cell_weights, cell_squares = kernel[kept], squares[kept]
        kernel[kept] = squares[kept] = 0
        counts, bits = kept.sum(axis=1), 2 if cells else 3
        others = np.maximum(kept.shape[1] - counts, 1).astype(np.float32)
        by_feature = squares.sum(axis=1) / others
        by_class = (energy @ squares + _TINY) / ((energy * by_feature) @ ~kept + _TINY)
        return features, PrunedModel(
            gain=gain.astype(np.float32),
            bias=self.model.bias,
            class_squares=encode(np.clip(by_class, 1 / 16, 16)),
            feature_weights=encode(kernel.sum(axis=1) / others, bits - 1),
            feature_squares=np.maximum(encode(by_feature, bits - 1), 1),
            cell_counts=counts.astype(index),
            cell_classes=np.nonzero(kept)[1].astype(index),
            cell_weights=encode(cell_weights, bits),
            cell_squares=np.maximum(encode(cell_squares, bits - 1), 1),
        )

    def _strongest(self, cells: int) -> np.ndarray:
        """A mask. Cells that tie stay or go together, so a class's rare words stay alike."""
        weaker = np.cumsum(self._histogram[0])
        return self._bins >= min(np.searchsorted(weaker, weaker[-1] - cells) + 1, len(weaker) - 1)

    def _squares(self, features: np.ndarray | slice) -> np.ndarray:
        if self.model.squares is None:
            return np.ones_like(self._kernel[features])
        return self.model.squares[features].astype(np.float32)

    @cached_property
    def _kernel(self) -> np.ndarray:
        return self.model.kernel.astype(np.float32)

    @cached_property
    def _energy(self) -> np.ndarray:
        """Each feature's share of the squares of the documents' entries."""
        energy = np.exp(-_FREQUENCY_POWER * self.idf) * self.idf**2
        return energy / energy.sum()

    @cached_property
    def _bins(self) -> np.ndarray:
        kernel = self._kernel
        excess = kernel - kernel.mean(axis=1, keepdims=True) * (kernel.shape[1] > 1)
        excess *= excess
        excess *= self._energy[:, None]
        return (excess.view(np.uint32) >> _SPARE_BITS).astype(np.uint16)

    @cached_property
    def _histogram(self) -> tuple[np.ndarray, np.ndarray]:
        """How many cells each bin has, and the saliency at which it starts."""
        counts = np.bincount(self._bins.ravel())
        return counts, (np.arange(len(counts), dtype=np.uint32) << _SPARE_BITS).view(np.float32)


def _fill_range(table: np.ndarray) -> float:
    """Scale `table` in place to the range of the codes. Gives what it was divided by."""
    unit = float(np.abs(table).max() or 1) / LARGEST
    table /= unit
    return unit
