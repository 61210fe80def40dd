"""`tokens.fold` on a vector of code points: fold and decompose each, then order and compose them.

The last two steps are those of Unicode Standard Annex 15. Negative numbers pass through.
"""

import unicodedata
from functools import cache

import numpy as np

from docsort.features.kernels import scanning
from docsort.features.onnx.arrays import gather_runs, look_up, previous, rewritten
from docsort.features.onnx.graph import Value
from docsort.features.tokens import fold

_CODE_BITS, _PLACE_BITS = 21, 27
_MOST_JOINS = 3  # No character is made of more than four.
# Hangul syllables are composed by arithmetic, from a leading, a vowel and maybe a final letter.
_SYLLABLES, _LEADS = range(0xAC00, 0xD7A4), range(0x1100, 0x1113)
_VOWELS, _FINALS = range(0x1161, 0x1176), range(0x11A8, 0x11C3)
_ENDINGS = len(_FINALS) + 1


def folded(codes: Value) -> Value:
    op, (keys, forms) = codes.op, _replacements()
    codes = rewritten(codes, look_up(keys, np.arange(1, len(keys) + 1), codes, 0), forms)
    trailing = gather_runs(_trailing(), codes) > 0
    return op.either(trailing.any(), lambda: [_composed(codes)], lambda: [codes])[0]


def _composed(codes: Value) -> Value:
    op, classes = codes.op, gather_runs(_combining_classes(), codes)
    clusters = classes.equals(0).astype(np.int64).cumsum()
    ranks = (clusters * 256 + classes) * (1 << _PLACE_BITS) + codes.places
    order = op.several(2, "TopK", ranks, codes.length, largest=0)[1]
    return op.repeat(_MOST_JOINS, lambda _, state: _joined_once(state), codes[order])


def _joined_once(codes: Value) -> Value:
    """Each starter takes in the first character that it can. The first of `codes` is a starter."""
    classes = gather_runs(_combining_classes(), codes)
    starts = classes.equals(0)
    starters = codes.places.compress(starts)[previous(starts.astype(np.int64).cumsum() - 1, 0)]
    wholes, before = composites(codes[starters], codes), previous(classes, 0)
    able = (wholes > 0) & (before.equals(0) | (before < classes))
    targets = starters.compress(able)
    first = targets > previous(targets)
    sources, targets = codes.places.compress(able).compress(first), targets.compress(first)
    codes = codes.op("ScatterElements", codes, targets, wholes[sources])
    kept = codes.op("ScatterElements", codes * 0 + 1, sources, sources * 0)
    return codes.compress(kept > 0)


def composites(first: Value, second: Value) -> Value:
    """What each pair makes, or 0."""

    def within(codes: Value, span: range) -> Value:
        return (codes >= span.start) & (codes < span.stop)

    firsts, seconds, wholes = _pairs().T
    listed = look_up(firsts << _CODE_BITS | seconds, wholes, first * (1 << _CODE_BITS) + second, 0)
    opened = ((first - _LEADS.start) * len(_VOWELS) + second - _VOWELS.start) * _ENDINGS
    is_open = within(first, _SYLLABLES) & first.op("Mod", first - _SYLLABLES[0], _ENDINGS).equals(0)
    closed = (is_open & within(second, _FINALS)).where(first + second - (_FINALS.start - 1), listed)
    return (within(first, _LEADS) & within(second, _VOWELS)).where(opened + _SYLLABLES[0], closed)


@cache
def characters() -> list[str]:
    """Those that a token can hold."""
    return list(map(chr, np.flatnonzero(scanning.KINDS > scanning.GAP).tolist()))


@cache
def _replacements() -> tuple[np.ndarray, list[str]]:
    """The code points that change, and what each becomes."""
    listed = [c for c in characters() if ord(c) not in _SYLLABLES]
    forms = unicodedata.normalize("NFD", fold("\n".join(listed))).split("\n")
    changed = {ord(c): form for c, form in zip(listed, forms, strict=True) if form != c}
    return np.array(list(changed)), list(changed.values())


@cache
def _pairs() -> np.ndarray:
    """Rows of two code points and their composite."""
    rows = []
    for whole in characters():
        parts = unicodedata.decomposition(whole).split()
        if len(parts) == 2 and "<" not in parts[0] and unicodedata.is_normalized("NFC", whole):
            rows.append([int(parts[0], 16), int(parts[1], 16), ord(whole)])
    return np.array(rows)


@cache
def _combining_classes() -> np.ndarray:
    table = np.zeros(len(scanning.KINDS), np.uint8)
    table[scanning.KINDS > scanning.GAP] = list(map(unicodedata.combining, characters()))
    return table


@cache
def _trailing() -> np.ndarray:
    """Whether each code point may be moved, or joined to one before it."""
    table = _combining_classes() > 0
    table[[*_pairs()[:, 1], *_VOWELS, *_FINALS]] = True
    return table
