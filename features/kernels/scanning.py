"""Find the tokens in an array of code points."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from docsort.features.kernels.hashing import extend_key, number_keys
from docsort.features.kernels.native import kernel
from docsort.features.kernels.ragged import Ragged, offsets_of
from docsort.features.words import code_points

# A token is a run of LETTERs, one UNSPACED letter, or a run of one SYMBOL. Each takes in the MARKs
# and INVISIBLEs that follow. The order matters to `_scan`.
GAP, SYMBOL, UNSPACED, LETTER, MARK, INVISIBLE = range(1, 7)

# Each code point's kind. Python's own tables grow with Unicode, and would change a model's tokens.
# Characters added since are GAPs, and Unicode never changes how the older ones normalise or fold.
_RUNS = np.loadtxt(
    Path(__file__).with_name("character_kinds.txt").read_text().splitlines(), np.int32
)
KINDS = np.repeat(_RUNS[:, 0].astype(np.uint8), _RUNS[:, 1])


def scan(texts: Sequence[str], keep_symbols: bool) -> tuple[str, Ragged, np.ndarray]:
    """The distinct spellings (a line each), each text as indices into them, and (n, 2) spans."""
    codes, bounds = code_points("".join(texts)), offsets_of(map(len, texts))
    lines, line_offsets, keys, offsets, spans = _scan(codes, bounds, KINDS, keep_symbols)
    ids, firsts = number_keys(keys)
    spellings = Ragged(lines, line_offsets).take(firsts).values
    return spellings.tobytes().decode("utf-32-le"), Ragged(ids, offsets), spans


@kernel
def _scan(
    codes: np.ndarray, bounds: np.ndarray, kinds: np.ndarray, keep_symbols: bool
) -> tuple[np.ndarray, ...]:
    """Every token as a line, the lines' offsets and hashes, the texts' offsets, and the spans.

    Places are unsigned, which spares each access a check for negative ones.
    """
    lines, keys = np.empty(2 * len(codes), np.int32), np.empty(len(codes), np.uint64)
    line_offsets, offsets = np.empty(len(codes) + 1, np.int64), np.zeros(len(bounds), np.int64)
    spans, one = np.empty((len(codes), 2), np.int32), np.uint64(1)
    written = tokens = line_offsets[0] = np.uint64(0)
    for text in range(len(bounds) - 1):
        origin, end = np.uint64(bounds[text]), np.uint64(bounds[text + 1])
        at = origin
        while at < end:
            start, first = at, codes[at]
            kind = kinds[first]
            at += one
            if kind > LETTER or kind < (SYMBOL if keep_symbols else UNSPACED):
                continue
            lines[written], key = first, extend_key(np.uint64(0), first)
            written += one
            joins = LETTER if kind == LETTER else MARK
            while at < end:
                code = codes[at]
                if joins <= kinds[code] < INVISIBLE:
                    lines[written], key = code, extend_key(key, code)
                    written += one
                elif kinds[code] != INVISIBLE and not (kind == SYMBOL and code == first):
                    break
                at += one
            lines[written], keys[tokens] = ord("\n"), max(key, one)
            spans[tokens, 0], spans[tokens, 1] = start - origin, at - origin
            written, tokens = written + one, tokens + one
            line_offsets[tokens] = written
        offsets[text + 1] = tokens
    return lines[:written], line_offsets[: tokens + one], keys[:tokens], offsets, spans[:tokens]
