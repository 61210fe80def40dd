"""Each word's terms in a channel's convolutions, for prediction."""

import threading
from itertools import pairwise

import numpy as np

from docsort.features.kernels.dense import dense_times_panels, empty_rows, panels_of
from docsort.features.kernels.lanes import lanes_of
from docsort.features.kernels.native import in_parallel
from docsort.features.kernels.ragged import offsets_of
from docsort.models.parts.cnn.architecture import Architecture
from docsort.models.parts.cnn.fast.pooling import Terms, strips_of

_GRID_BITS = 10  # A grid with more gives products that are too large.
_BLOCK = 256  # Words that are projected at once.


class WordTable:
    """`embedding @ kernel.T`, computed as words are met, so that a short job starts at once.

    Each strip of filters has a matrix of its own, in which the common words lie close together.
    Weights on a coarse grid give small whole multiples of one number. Those are exact as int16,
    which pools in half the time of float32.
    """

    def __init__(
        self, architecture: Architecture, embedding: np.ndarray, kernel: np.ndarray
    ) -> None:
        unit = _whole_unit(embedding, kernel, np.iinfo(np.int16).max // architecture.windows[0])
        dtype = np.int16 if unit else np.float32
        lanes, words = lanes_of(np.dtype(dtype).itemsize), len(embedding)
        windows, firsts = strips_of(architecture, lanes)
        strips = zip(windows, firsts, strict=True)
        taps = [
            level + first for size, first in strips for level in architecture.level_starts[:size]
        ]
        # Spare lanes get other rows of the kernel, whose sums `pool` overwrites or cuts off.
        in_order = kernel.take(np.add.outer(taps, np.arange(lanes)).ravel(), axis=0, mode="clip")
        self._panels = panels_of(in_order.T / np.float32(unit or 1))
        self._bounds = offsets_of(windows * lanes)  # Of each strip's columns.
        values = empty_rows(words, self._bounds[-1], dtype).ravel()
        levels = tuple(range(0, windows[0] * lanes, lanes))
        self._terms = Terms(values, self._bounds[:-1] * words, windows * lanes, levels, unit or 1.0)
        self._embedding, self._missing = embedding, np.ones(len(embedding), bool)
        self._lock = threading.Lock()

    def holding(self, ids: np.ndarray) -> Terms:
        """The terms, of which at least those of the words `ids` are filled."""
        if len(wanted := ids[self._missing.take(ids)]):
            with self._lock:
                words = np.unique(wanted[self._missing[wanted]])
                in_parallel(self._fill, np.array_split(words, len(words) // _BLOCK + 1))
                self._missing[words] = False
        return self._terms

    def _fill(self, words: np.ndarray) -> None:
        products = dense_times_panels(self._embedding[words], self._panels)
        size = len(self._embedding)
        for start, stop in pairwise(self._bounds.tolist()):
            strip = self._terms.values[start * size : stop * size].reshape(size, stop - start)
            strip[words] = products[:, start:stop]


def _whole_unit(embedding: np.ndarray, kernel: np.ndarray, limit: int) -> float | None:
    """A number of which every product is a whole multiple, up to `limit`, if there is one."""
    if not (unit := _grid_step(kernel)) or not (unit := unit * _grid_step(embedding)):
        return None
    # No product is larger than the product of its two lengths, so few need to be worked out.
    lengths = np.sqrt(np.einsum("ij,ij->i", embedding, embedding))
    long = lengths * np.linalg.norm(kernel, axis=1).max() > limit * unit
    return unit if np.abs(embedding[long] @ kernel.T).max(initial=0) <= limit * unit else None


def _grid_step(array: np.ndarray) -> float:
    """The largest power of two that divides every entry, or 0 unless each is a small multiple."""
    step = np.ldexp(np.float32(1), np.frexp(np.abs(array).max(initial=0))[1] - _GRID_BITS)
    multiples = array / step
    whole = multiples.astype(np.int16)
    bits = int(np.bitwise_or.reduce(whole, axis=None))
    return float(step) * (bits & -bits) if (whole == multiples).all() else 0.0
