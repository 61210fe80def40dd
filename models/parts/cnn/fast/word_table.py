"""Each word's terms in a channel's convolutions, for prediction."""

import threading

import numpy as np

from docsort.features.kernels.dense import dense_times_panels, empty_product, multiply, panels_of

_GRID_BITS = 10  # A grid with more gives products that are too large.
_BLOCK = 256  # Words that are projected at once, and then narrowed.


class WordTable:
    """`embedding @ kernel.T` over `unit`, computed as words are met, so a short job starts at once.

    Weights on a coarse grid give small whole numbers. Those are exact as int16, which pools in
    under half the time of float32.
    """

    def __init__(self, embedding: np.ndarray, kernel: np.ndarray, window: int) -> None:
        unit = _whole_unit(embedding, kernel, np.iinfo(np.int16).max // window)
        self.unit = unit or 1.0
        self._embedding, self._panels = embedding, panels_of(kernel.T / np.float32(self.unit))
        self._rows = empty_product(len(embedding), self._panels, np.int16 if unit else np.float32)
        self._missing = np.ones(len(embedding), bool)
        self._lock = threading.Lock()

    def holding(self, ids: np.ndarray) -> np.ndarray:
        """The table, in which at least the rows `ids` are filled."""
        if len(wanted := ids[self._missing.take(ids)]):
            with self._lock:
                words = np.unique(wanted[self._missing[wanted]])
                self._fill(words)
                self._missing[words] = False
        return self._rows

    def _fill(self, words: np.ndarray) -> None:
        if self._rows.dtype == np.float32:
            multiply(self._embedding, words, self._panels, self._rows, words)
            return
        width = len(self._panels) * self._panels.shape[2]
        for block in np.array_split(words, len(words) // _BLOCK + 1):
            self._rows[block, :width] = dense_times_panels(self._embedding[block], self._panels)[
                :, :width
            ]


def _whole_unit(embedding: np.ndarray, kernel: np.ndarray, limit: int) -> float | None:
    """A number of which every product is a whole multiple, up to `limit`, if there is one."""
    if not (unit := _grid_step(kernel)) or not (unit := unit * _grid_step(embedding)):
        return None
    # No product is larger than its two lengths', so few need to be worked out.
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
