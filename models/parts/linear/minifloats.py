"""Numbers in a byte: a sign, four bits of exponent and three of mantissa, as int8 codes.

Each is exactly a float16, and so is its product with any from 1/16 to 16.
"""

import numpy as np

_CODES = np.arange(256, dtype=np.uint8).view(np.int8).astype(np.int16)
_LOWEST_EXPONENT = -8
# What each code stands for, by its byte. Code 0 is zero, and the others run from ±0.004 to ±240.
LEVELS = np.ldexp(
    np.sign(_CODES) * (1 + np.abs(_CODES) % 8 / 8), np.abs(_CODES) // 8 + _LOWEST_EXPONENT
).astype(np.float32)
LARGEST = float(LEVELS[127])


def encode(values: np.ndarray, mantissa_bits: int = 3) -> np.ndarray:
    """The nearest codes. With fewer bits there are fewer kinds, which deflate better."""
    bits, spare = np.abs(values, dtype=np.float32).view(np.int32), 23 - mantissa_bits
    rounded = (bits + (1 << spare - 1)) >> spare << (3 - mantissa_bits)
    sizes = np.clip(rounded - 8 * (127 + _LOWEST_EXPONENT), 0, 127)
    return (np.sign(values) * sizes).astype(np.int8)


def decode(codes: np.ndarray, dtype: type = np.float32) -> np.ndarray:
    return LEVELS.astype(dtype)[codes.view(np.uint8)]
