"""Find the tokens in an array of code points."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from docsort.features.hashing import SPREAD, build_table, find_slot
from docsort.features.native import kernel
from docsort.features.ragged import Ragged, offsets_of

# A token is a run of LETTERs, one UNSPACED letter, or a run of one SYMBOL. Each takes in the MARKs
# and INVISIBLEs that follow. The order matters to `_scan`.
UNSEEN, GAP, SYMBOL, UNSPACED, LETTER, MARK, INVISIBLE = range(7)

_UNSPACED_SCRIPTS = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA")
_UNSPACED_SCRIPTS += ("THAI", "LAO", "KHMER", "MYANMAR")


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


def code_points(texts: Sequence[str]) -> Ragged:
    """Each text as a row of code points."""
    encoded = "".join(texts).encode("utf-32-le", "surrogatepass")
    return Ragged(np.frombuffer(encoded, np.uint32), offsets_of(map(len, texts)))


def scan(texts: Sequence[str], keep_symbols: bool) -> tuple[str, Ragged, np.ndarray]:
    """The distinct spellings (a line each), each text as indices into them, and (n, 2) spans."""
    codes = code_points(texts)
    for code in set(_unseen(codes.values, _KINDS).tolist()):
        _KINDS[code] = kind_of(chr(code))
    spellings, ids, offsets, spans = _scan(codes.values, codes.offsets, _KINDS, keep_symbols)
    return spellings.tobytes().decode("utf-32-le"), Ragged(ids, offsets), spans


@kernel
def _unseen(codes: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    found = np.empty(len(codes), np.uint32)
    size = 0
    for code in codes:
        if code > 127 and kinds[code] == UNSEEN:
            found[size] = code
            size += 1
    return found[:size]


@kernel
def _scan(
    codes: np.ndarray, bounds: np.ndarray, kinds: np.ndarray, keep_symbols: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Spellings are told apart by a 64-bit hash of their code points."""
    spellings = np.empty(2 * len(codes), np.uint32)
    keys = np.empty(len(codes), np.uint64)
    ids = np.empty(len(codes), np.int32)
    spans = np.empty((len(codes), 2), np.int32)
    offsets = np.zeros(len(bounds), np.int64)
    table = build_table(keys[:0], min(len(codes) // 4, 1 << 14))
    written = distinct = tokens = 0
    for text in range(len(bounds) - 1):
        at, end = bounds[text], bounds[text + 1]
        while at < end:
            start, first = at, codes[at]
            kind = kinds[first]
            at += 1
            if kind > LETTER or kind < (SYMBOL if keep_symbols else UNSPACED):
                continue
            spellings[written] = first
            size = 1
            key = np.uint64(first) * SPREAD
            joins = LETTER if kind == LETTER else MARK
            while at < end:
                code = codes[at]
                if joins <= kinds[code] < INVISIBLE:
                    spellings[written + size] = code
                    size += 1
                    key = ((key ^ (key >> np.uint64(32))) + np.uint64(code)) * SPREAD
                elif kinds[code] != INVISIBLE and not (kind == SYMBOL and code == first):
                    break
                at += 1
            key = max(key, np.uint64(1))
            slot = find_slot(table, key)
            ids[tokens] = np.int64(table[slot, 1]) - 1
            if ids[tokens] < 0:
                ids[tokens], keys[distinct] = distinct, key
                distinct += 1
                table[slot, 0], table[slot, 1] = key, distinct
                spellings[written + size] = ord("\n")
                written += size + 1
                if 2 * distinct > len(table):
                    table = build_table(keys[:distinct], 2 * distinct)
            spans[tokens, 0], spans[tokens, 1] = start - bounds[text], at - bounds[text]
            tokens += 1
        offsets[text + 1] = tokens
    return spellings[:written], ids[:tokens], offsets, spans[:tokens]
