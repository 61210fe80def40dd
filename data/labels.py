"""When two labels are the same class."""

import re
import unicodedata

Label = str | int | float | bool

WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,17})(?:\.0)?")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))


def label_type(labels: list[Label]) -> type:
    """The type of a column that holds these. Only numbers can be of mixed types."""
    types = set(map(type, labels))
    return types.pop() if len(types) == 1 else float


def tidy(text: str) -> str:
    """Drop invisible marks and surrounding spaces, and make inner spaces single."""
    return " ".join(text.translate(_INVISIBLE).split())


def label_key(label: Label) -> str:
    """The key that all spellings of a label share.

    Case, stray spaces, Unicode form and a full stop after a final word do not count.
    7, 7.0 and "7" share a key; "007" does not.
    """
    key = tidy(unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", str(label)).casefold()))
    if key.endswith(".") and key[-2:-1].isalpha():
        return key[:-1]
    whole = WHOLE_NUMBER.fullmatch(key)
    return whole[1] if whole else key
