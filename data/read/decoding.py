"""Find the encoding of bytes, with chardet, and refuse an answer that cannot be trusted."""

import codecs
import re
from collections.abc import Iterable

import chardet
from chardet import EncodingEra

from docsort.common.errors import InputError

DETECTION_BYTES = 2**26  # chardet needs its input in memory.

_ERAS = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_ISO | EncodingEra.LEGACY_MAC
# The first two misread plain ASCII. The others are far rarer than their near twins.
_EXCLUDED = ("utf-7", "hz", "mac-cyrillic", "mac-iceland", "mac-turkish")
_GARBLED = re.compile(
    r"[\x80-\x9f]"  # Control codes.
    r"|Ã[¡-¿]|â€"  # UTF-8's accents and quotes.
    r"|([¡-ÿ])(?!\1)([¡-ÿ])(?!\1|\2)[¡-ÿ]{2}"  # Another script: a run of different accents.
)


def detect_encoding(data: bytes, source: str) -> str:
    """The name of a codec. ASCII counts as UTF-8, and so does what chardet takes for binary."""
    found = chardet.detect(
        data,
        max_bytes=DETECTION_BYTES,
        encoding_era=_ERAS,
        exclude_encodings=_EXCLUDED,
        prefer_superset=True,
        compat_names=False,
        no_match_encoding=None,
    )
    encoding = found["encoding"] or "utf-8"
    if encoding.startswith(("utf", "iso2022")):
        return encoding
    if data.isascii():
        return "utf-8"
    _check(data, encoding, found["confidence"], source)
    return encoding


def is_legacy(data: bytes) -> bool:
    """Whether a text is neither ASCII nor Unicode."""
    wide = b"\0" in data or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return not (data.isascii() or wide or _is_mostly_utf8(data))


def detect_shared_encoding(documents: Iterable[bytes]) -> str | None:
    """The encoding of a folder's files that are not Unicode, where each is too short to show it."""
    held, size = [], 0
    for data in documents:
        if is_legacy(data) or (data.isascii() and b"\0" not in data):
            held.append(data)
            if (size := size + len(data)) > DETECTION_BYTES:
                break
    try:
        return detect_encoding(b"\n".join(sorted(held, key=bytes.isascii)), "")
    except InputError:
        return None


def _check(data: bytes, encoding: str, confidence: float, source: str) -> None:
    """chardet's confidence is mostly about a file's English, so it can be sure and wrong."""
    if _is_mostly_utf8(data):
        text = data.decode(errors="replace")
        raise _refusal(source, "is UTF-8, but not in " + _place(text, text.find("\ufffd")))
    text = data.decode(encoding, "replace")
    # In a few words chardet is never sure. It is believed if Windows-1252 reads them the same.
    if confidence < chardet.MINIMUM_THRESHOLD and text != data.decode("cp1252", "replace"):
        raise _refusal(source, "is in an encoding that is not evident")
    if garbled := _GARBLED.search(text):
        raise _refusal(source, f"is garbled as {encoding} in {_place(text, garbled.start())}")


def _place(text: str, position: int) -> str:
    line = text.count("\n", 0, position) + 1
    return f"line {line}, near {text[max(position - 30, 0) : position + 10]!r}"


def _is_mostly_utf8(data: bytes) -> bool:
    """Whether as many characters beyond ASCII are valid UTF-8 as are not."""
    valid = data.decode(errors="ignore")
    characters = len(valid) - len(valid.encode("ascii", "ignore"))
    return characters >= max(len(data) - len(valid.encode()), 1)


def _refusal(source: str, cause: str) -> InputError:
    return InputError(
        f"{source} {cause}. Save all of it as UTF-8, or name its encoding with --encoding "
        "(such as cp1252, cp1251 or shift_jis)."
    )
