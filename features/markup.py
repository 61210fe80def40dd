"""Blank out hypertext without moving any other character, so that spans stay true."""

import html
import re

_TAG_NAMES = """
a abbr article aside b big blockquote body br button caption center cite code col colgroup dd del
div dl dt em figcaption figure font footer form h[1-6] head header hr html i iframe img input ins
label li link main mark meta nav o:p ol option p pre s script section select small span strike
strong style sub sup table tbody td tfoot th thead title tr tt u ul wbr
"""
# Only HTML's own names, and only attributes with values: "a<b and c>d" and "<ENTER>" are text.
TAG = re.compile(
    rf"""</?(?i:{"|".join(_TAG_NAMES.split())})"""
    r"""(?:\s++[\w:-]++\s*+=\s*+(?:"[^"<>]*+"|'[^'<>]*+'|[^\s"'<>]++))*+\s*+/?>"""
)
ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});")
ADDRESS = re.compile(r"\b(?i:https?://|ftp://|www\.)[!#-;=?-~]++")
_SOFT_HYPHEN = "\u00ad"  # The tokeniser reads through it, so "caf&eacute;s" stays one word.


def blank_markup(text: str, *, keep_addresses: bool) -> str:
    """`text` at the same length, with HTML tags blanked and entities decoded."""
    if "<" in text:
        text = TAG.sub(_blank, text)
    if not keep_addresses and ("://" in text or "www." in text.lower()):
        text = ADDRESS.sub(_blank, text)
    if "&" in text:
        text = ENTITY.sub(_decode, text)
    return text


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _decode(match: re.Match[str]) -> str:
    return html.unescape(match[0]).ljust(len(match[0]), _SOFT_HYPHEN)
