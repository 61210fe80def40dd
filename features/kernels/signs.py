"""Tell which texts may hold markup. Most do not, and this is far quicker than its patterns."""

import numpy as np

from docsort.features.kernels.native import kernel
from docsort.features.kernels.ragged import Ragged

HYPERTEXT, WEB_ADDRESS = 1, 2  # The bits of `signs_of_markup`.
_FEW_CHARACTERS = 2000  # On so few the patterns are quick enough, and need no compiling.
_OPENING, _AMPERSAND, _SPACE, _COLON, _SLASH, _DOT, _AT, _W = b"<& :/.@w"
_LOWER_CASE = 0x20  # The bit that makes an ASCII letter so.
_A, _Z, _ZERO, _NINE = b"az09"


def signs_of_markup(texts: Ragged) -> np.ndarray:
    """What each row of code points may hold."""
    signs = np.full(len(texts), HYPERTEXT | WEB_ADDRESS)
    if texts.offsets[-1] > _FEW_CHARACTERS:
        _find_signs(texts.values, texts.offsets, signs)
    return signs


@kernel
def _find_signs(codes: np.ndarray, bounds: np.ndarray, signs: np.ndarray) -> None:
    """Reads up to three places past the last text. "<ann@example.com>" is no sign of a tag."""
    for text in range(len(signs)):
        start, stop = np.uint64(bounds[text]), np.uint64(bounds[text + 1])
        opens = hypertext = address = False
        for at in range(start, stop):
            a, b = codes[at], codes[at + np.uint64(1)]
            c, d = codes[at + np.uint64(2)], codes[at + np.uint64(3)]
            opens |= a == _OPENING
            hypertext |= (a == _AMPERSAND) & (b != _SPACE)
            address |= (a == _COLON) & (b == _SLASH) & (c == _SLASH)
            address |= (np.uint32((a ^ _W | b ^ _W | c ^ _W) & ~_LOWER_CASE) == 0) & (d == _DOT)
        while opens and not hypertext and start < stop:
            start += np.uint64(1)
            if codes[start - np.uint64(1)] == _OPENING:
                while _A <= codes[start] | _LOWER_CASE <= _Z or _ZERO <= codes[start] <= _NINE:
                    start += np.uint64(1)
                hypertext = codes[start] != _DOT and codes[start] != _AT
        signs[text] = HYPERTEXT * hypertext + WEB_ADDRESS * address
