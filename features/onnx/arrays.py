"""Searches and ragged rows, for which ONNX has no operator. Every vector is of int64."""

from typing import Any

import numpy as np

from docsort.features.onnx.graph import Graph, Value

_FAN_OUT = 16
_WORTH_PACKING = 1000  # Keys.
_LIMITS = np.iinfo(np.int64)


def search(keys: np.ndarray, queries: Value) -> Value:
    """How many of the sorted `keys` are at most each query."""
    return _descend(keys, queries)[0]


def find(keys: np.ndarray, queries: Value) -> tuple[Value, Value]:
    """Which queries are among the sorted `keys`, and the positions there of those that are."""
    counts, table = _descend(keys, queries)
    found = table[counts].equals(queries)
    return found, counts.compress(found) - 1


def look_up(keys: np.ndarray, values: np.ndarray, queries: Value, default: Any) -> Value:
    """The value of the key that equals each query. The keys may be in any order."""
    order = np.argsort(keys, kind="stable")
    counts, table = _descend(keys[order], queries)
    held = queries.op.integers(np.append(0, values[order]))[counts]
    return table[counts].equals(queries).where(held, default)


def gather_runs(table: np.ndarray, positions: Value) -> Value:
    """`table[positions]`, for a table that has long runs of one value. It is 0 outside."""
    padded = np.pad(table.astype(np.int32), 1)
    starts = np.flatnonzero(np.diff(padded))
    return positions.op.integers(np.append(0, padded[starts + 1]))[search(starts, positions)]


def ranges(starts: Value, lengths: Value) -> tuple[Value, Value]:
    """The ranges one after another, and for each of their numbers, which range it is from."""
    ends = lengths.cumsum()
    size = lengths.reduce("Sum", keep=True)
    owners = add_at(size + 1, ends, starts.op("Expand", 1, ends.length), 0).cumsum()[:-1]
    return owners.places + (starts + lengths - ends)[owners], owners


def rewritten(codes: Value, entries: Value, forms: list[str]) -> Value:
    """Each code becomes the form that its entry numbers from 1, or stays if that is 0.

    In a form, a null stands for the code itself.
    """
    op, forms = codes.op, ["\0", *forms]
    sizes = op.integers(np.array(list(map(len, forms))))
    places, owners = ranges((sizes.cumsum() - sizes)[entries], sizes[entries])
    written = op.integers(np.array(list(map(ord, "".join(forms)))))[places]
    return (written > 0).where(written, codes[owners])


def add_at(size: Any, positions: Value, amounts: Value, zero: float = 0.0) -> Value:
    """A vector with the sum of the amounts at each position. `zero` has their type."""
    op = positions.op
    return op("ScatterElements", op("Expand", zero, size), positions, amounts, reduction="add")


def join(*vectors: Any) -> Value:
    return next(x.op for x in vectors if isinstance(x, Value))("Concat", *vectors, axis=0)


def previous(values: Value, first: int = -1) -> Value:
    return join([first], values)[:-1]


def following(values: Value, last: int = -1) -> Value:
    return join(values, [last])[1:]


def _ascending(op: Graph, keys: np.ndarray) -> Value:
    """Sorted keys, which the file holds as the steps between them, in parts of 16 bits.

    Every shape is fixed, so that a runtime works them out once, as it loads the graph.
    """
    if len(keys) < _WORTH_PACKING:
        return op.integers(keys)
    steps = np.diff(keys.astype(np.int64), prepend=0).astype("<i8").view("<u2").reshape(-1, 4)
    total = op.constant(steps[:, 0]).astype(np.int64)
    for place, part in enumerate(steps.T[1:], 1):
        if len(used := np.flatnonzero(part)) * 3 > len(part):
            total += op.constant(part).astype(np.int64) * (1 << 16 * place)
        elif len(used):
            amounts = op.integers(part[used]) * (1 << 16 * place)
            places = op.integers(np.diff(used, prepend=0)).cumsum()
            total = op("ScatterElements", total, places, amounts, reduction="add")
    return total.cumsum()


def _descend(keys: np.ndarray, queries: Value) -> tuple[Value, Value]:
    """`search` in a B-tree, and the keys from position 1 on. A level is every 16th of the next."""
    op, size = queries.op, len(keys) + 1
    table = join([_LIMITS.min], _ascending(op, keys), np.full(_FAN_OUT, _LIMITS.max))
    strides = [1]
    while strides[0] * _FAN_OUT < size:
        strides.insert(0, strides[0] * _FAN_OUT)
    column, rows = queries.unsqueeze(1), None
    for stride in strides:
        level = join(op("Slice", table, [0], [size], [0], [stride]), table[-_FAN_OUT:])
        nodes = level[: -(-size // (stride * _FAN_OUT)) * _FAN_OUT].reshape(-1, _FAN_OUT)
        if rows is None:
            rows = (nodes <= column).count(1) - 1
        else:
            rows = rows * _FAN_OUT + (nodes[rows] <= column).count(1) - 1
    assert rows is not None
    return rows, table
