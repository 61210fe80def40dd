"""When two labels are the same class."""

import re
import unicodedata

Label = str | int | float | bool

WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,17})(?:\.0)?")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))


def tidy(text: str) -> str:
    """Drop invisible marks and surrounding spaces, and make inner spaces single."""
    return " ".join(text.translate(_INVISIBLE).split())


def label_key(label: Label) -> str:
    """The key that all spellings of a label share.

    Case, stray spaces and Unicode form do not count. 7, 7.0 and "7" share a key; "007" does not.
    """
    key = tidy(unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", str(label)).casefold()))
    whole = WHOLE_NUMBER.fullmatch(key)
    return whole[1] if whole else key
