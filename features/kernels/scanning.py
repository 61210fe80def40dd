"""Find the tokens in an array of code points."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import types

from docsort.features.kernels.hashing import SPREAD, number_keys
from docsort.features.kernels.lanes import load_vector
from docsort.features.kernels.native import intrinsic, kernel, prefetch, spread
from docsort.features.kernels.ragged import Ragged

# A token is a run of LETTERs, one UNSPACED letter, or a run of one SYMBOL. Each takes in the MARKs
# and INVISIBLEs that follow. The order matters to the kernels.
GAP, SYMBOL, UNSPACED, LETTER, MARK, INVISIBLE = range(1, 7)

# Each code point's kind. Python's own tables grow with Unicode, and would change a model's tokens.
# Characters added since are GAPs, and Unicode never changes how the older ones normalise or fold.
_RUNS = np.loadtxt(
    Path(__file__).with_name("character_kinds.txt").read_text().splitlines(), np.int32
)
KINDS = np.repeat(_RUNS[:, 0].astype(np.uint8), _RUNS[:, 1])

STRIDE = 8  # Code points hashed at once. So many must follow the last text.
# That hash only finds a batch's repeats. With fixed factors, a text could be written to collide.
_FACTORS = np.random.default_rng().integers(1 << 64, size=STRIDE, dtype=np.uint64)
_LOOK_AHEAD = 16  # Tokens.
_NEWLINE = ord("\n")


class Scan(NamedTuple):
    """Tokens as they are written, not yet folded."""

    ids: Ragged  # Each text, as the numbers of its tokens. Tokens that are written alike share one.
    spans: np.ndarray  # (tokens, 2): where each starts and ends in all the code points.
    lines: tuple[str, str]  # A line for each number: first those in ASCII, then the others.
    line_numbers: np.ndarray  # The line of each number, counted through both.


def scan(texts: Ragged, keep_symbols: bool) -> Scan:
    """`texts` are rows of code points."""
    codes, bounds = texts.values, texts.offsets
    edges = np.empty(2 * bounds[-1] + 2, np.int32)
    offsets = np.zeros(len(bounds), np.int64)
    _find_edges(codes, bounds, KINDS, _edge_counts(keep_symbols), edges, offsets)
    spans, keys = edges[: 2 * offsets[-1]].reshape(-1, 2), np.empty(offsets[-1], np.uint64)
    _hash_spans(codes, spans, _FACTORS, keys)
    ids, firsts = number_keys(keys)
    distinct = spans.take(firsts, axis=0)
    room = np.empty((2, (distinct[:, 1] - distinct[:, 0]).sum() + len(distinct)), np.uint32)
    line_numbers = np.empty(len(distinct), np.int32)
    plain, other = _spell(codes, distinct, KINDS, room, line_numbers)
    lines = str(room[0, :plain].data, "utf-32-le"), str(room[1, :other].data, "utf-32-le")
    return Scan(Ragged(ids, offsets), spans, lines, line_numbers)


@cache
def _edge_counts(keep_symbols: bool) -> np.ndarray:
    """How many tokens end or start between two characters, by their kinds and whether equal."""
    before, kind, equal = np.indices((MARK, MARK, 2))
    joined = (before == kind) & ((kind == LETTER) | ((kind == SYMBOL) & (equal == 1)))
    least = SYMBOL if keep_symbols else UNSPACED
    return np.where(joined, 0, np.add(before >= least, kind >= least, dtype=np.uint8)).ravel()


@kernel
def _find_edges(
    codes: np.ndarray,
    bounds: np.ndarray,
    kinds: np.ndarray,
    counts: np.ndarray,
    edges: np.ndarray,
    offsets: np.ndarray,
) -> None:
    """Write each token's start and end in `edges`, and each text's last token in `offsets`.

    Where a word ends cannot be predicted, so every place is written, and kept if it is an edge.
    Places are unsigned, which spares each access a check for negative ones.
    """
    size = np.uint64(0)
    for text in range(len(bounds) - 1):
        before, last = np.int64(GAP), np.uint32(0)
        for at in range(np.uint64(bounds[text]), np.uint64(bounds[text + 1])):
            code = codes[at]
            kind = np.int64(kinds[code])
            if kind < MARK:
                edges[size] = edges[size + np.uint64(1)] = at
                size += counts[np.uint64((before * MARK + kind) * 2 + (code == last))]
                before, last = kind, code
        edges[size] = bounds[text + 1]
        size += size & np.uint64(1)
        offsets[text + 1] = size >> np.uint64(1)


@kernel
def _hash_spans(
    codes: np.ndarray, spans: np.ndarray, factors: np.ndarray, keys: np.ndarray
) -> None:
    """The sum of each code point times its place's factor, a `STRIDE` at a time."""
    for token in range(len(keys)):
        at, stop, key = spans[token, 0], spans[token, 1], np.uint64(0)
        while at < stop:
            key = (key ^ (key >> np.uint64(32))) * SPREAD + _dot(codes, at, factors, stop - at)
            at += STRIDE
        keys[token] = key


@intrinsic
def _dot(_: Any, codes: Any, start: Any, factors: Any, count: Any) -> Any:
    """codes[start:][:STRIDE][:count] @ factors[:count], with no branch."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = load_vector(context, builder, codes, arguments[0], arguments[1], STRIDE)
        wide = load_vector(context, builder, factors, arguments[2], arguments[1].type(0), STRIDE)
        wanted = builder.icmp_signed(
            "<", values.type(list(range(STRIDE))), spread(builder, arguments[3], STRIDE)
        )
        values = builder.zext(builder.select(wanted, values, values.type(None)), wide.type)
        shape = ir.FunctionType(ir.IntType(64), [wide.type])
        total = builder.module.declare_intrinsic(f"llvm.vector.reduce.add.v{STRIDE}i64", (), shape)
        return builder.call(total, [builder.mul(values, wide)])

    return types.uint64(codes, types.int64, factors, types.int32), emit


@kernel
def _spell(
    codes: np.ndarray, spans: np.ndarray, kinds: np.ndarray, room: np.ndarray, numbers: np.ndarray
) -> tuple[int, int]:
    """Write each span as a line, in row 0 of `room` if it is ASCII. Gives both rows' lengths.

    A line has no INVISIBLEs, and only the first of a run of one SYMBOL.
    """
    plain = other = plain_lines = 0
    for token in range(len(spans)):
        start, stop = np.uint64(spans[token, 0]), np.uint64(spans[token, 1])
        if token + _LOOK_AHEAD < len(spans):
            prefetch(codes, spans[token + _LOOK_AHEAD, 0])
        first, size, bits = codes[start], 0, 0
        repeats = kinds[first] == SYMBOL
        for at in range(start, stop):
            code = codes[at]
            room[0, plain + size] = room[1, other + size] = code
            size += kinds[code] != INVISIBLE and not (repeats and size > 0 and code == first)
            bits |= code
        room[0, plain + size] = room[1, other + size] = _NEWLINE
        if bits < 128:
            numbers[token], plain, plain_lines = plain_lines, plain + size + 1, plain_lines + 1
        else:
            numbers[token], other = ~(token - plain_lines), other + size + 1
    for token in range(len(spans)):
        if numbers[token] < 0:
            numbers[token] = plain_lines + ~numbers[token]
    return plain, other
