"""Find the encoding of bytes with chardet, and refuse where it is unsure."""

import re

import chardet
from chardet import EncodingEra

from docsort.common.errors import InputError

DETECTION_BYTES = 2**26  # chardet needs its input in memory.
# The first two misread plain ASCII. The others win by chance over their far commoner twins.
_EXCLUDED = ("utf-7", "hz", "iso8859-15", "mac-cyrillic", "mac-iceland", "mac-turkish")
# chardet is sure that English with a few rows in another encoding is Western: Ã©, itÕs, ïðèâåò.
_GARBLED = r"[\x80-\x9f]|Ã[¡-¿]|â€|[a-z]{2}[³¹ÕŠŸ][a-z]|([¡-ÿ])(?!\1)([¡-ÿ])(?!\1|\2)[¡-ÿ]{2}"


def detect_encoding(data: bytes, source: str) -> str:
    """The name of a codec. ASCII counts as UTF-8, and so does what chardet takes for binary."""
    answers = chardet.detect_all(
        data,
        max_bytes=DETECTION_BYTES,
        encoding_era=EncodingEra.MODERN_WEB | EncodingEra.LEGACY_ISO | EncodingEra.LEGACY_MAC,
        exclude_encodings=_EXCLUDED,
        prefer_superset=True,
        compat_names=False,
        no_match_encoding=None,
    )
    encoding, best = answers[0]["encoding"] or "utf-8", answers[0]["confidence"]
    if encoding.startswith(("utf", "iso2022")):
        return encoding
    # chardet rules UTF-8 out for one stray byte, and is then sure of a code page that garbles it.
    valid = data.decode(errors="ignore")
    if len(valid) - len(valid.encode("ascii", "ignore")) >= len(data) - len(valid.encode()):
        return "utf-8"  # Reading it names the byte.
    if best < chardet.MINIMUM_THRESHOLD:  # As on any few words, where Windows-1252 must be read.
        near = [answer["encoding"] for answer in answers if answer["confidence"] > best / 2]
        encoding = "cp1252" if "cp1252" in near else ""
    if not encoding or re.search(_GARBLED, data.decode(encoding, "replace")):
        raise InputError(
            f"{source} is in an encoding that is not evident, or in several. Save all of it as "
            "UTF-8, or name its encoding with --encoding (such as cp1252, cp1251 or shift_jis)."
        )
    return encoding
