"""Find the tokens in an array of code points."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from docsort.features.kernels.hashing import extend_key, number_keys
from docsort.features.kernels.native import kernel
from docsort.features.kernels.ragged import Ragged, offsets_of
from docsort.features.words import code_points

# A token is a run of LETTERs, one UNSPACED letter, or a run of one SYMBOL. Each takes in the MARKs
# and INVISIBLEs that follow. The order matters to `_scan`.
UNSEEN, GAP, SYMBOL, UNSPACED, LETTER, MARK, INVISIBLE = range(7)

_UNSPACED_SCRIPTS = (
    *("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA"),
    *("THAI", "LAO", "KHMER", "MYANMAR"),
)


def kind_of(character: str) -> int:
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if name.startswith("VARIATION SELECTOR") or (category == "Cf" and character != "\u200b"):
        return INVISIBLE
    if category[0] == "M" or name.endswith("VOICED SOUND MARK"):
        return MARK
    if category[0] == "L" and name.startswith(_UNSPACED_SCRIPTS):
        return UNSPACED
    return {"L": LETTER, "N": LETTER, "P": SYMBOL, "S": SYMBOL}.get(category[0], GAP)


# Filled as characters are met: classifying all of Unicode would add a second to every start.
_KINDS = np.zeros(0x110000, np.uint8)
_KINDS[:128] = [kind_of(chr(code)) for code in range(128)]


def scan(texts: Sequence[str], keep_symbols: bool) -> tuple[str, Ragged, np.ndarray]:
    """The distinct spellings (a line each), each text as indices into them, and (n, 2) spans."""
    codes, bounds = code_points("".join(texts)), offsets_of(map(len, texts))
    rare = codes[codes > 127]
    for code in set(rare[_KINDS[rare] == UNSEEN].tolist()):
        _KINDS[code] = kind_of(chr(code))
    lines, line_offsets, keys, offsets, spans = _scan(codes, bounds, _KINDS, keep_symbols)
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
