"""Blank out hypertext without moving any other character, so that spans stay true."""

import html
import re
from functools import lru_cache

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
# What a page never shows: each opening, and its closing.
HIDDEN_ENDS = [
    (r"<(?i:script)(?:\s[^<>]*+)?>", r"</(?i:script)\s*+>"),
    (r"<(?i:style)(?:\s[^<>]*+)?>", r"</(?i:style)\s*+>"),
    ("<!--", "-->"),
    ("<!(?i:doctype) ", ">"),
]
HIDDEN = [re.compile(rf"{opening}(?s:.*?){closing}") for opening, closing in HIDDEN_ENDS]
_UP_TO_LAST = [re.compile(rf"(?s:.*){closing}") for _, closing in HIDDEN_ENDS]
_MAY_HIDE = re.compile("<(?i:script|style|!)")
BREAK = re.compile(r"</?(?i:br|p|div|tr|li|blockquote)\b[^<>]*+>")
SOFT_HYPHEN = "\u00ad"  # The tokeniser reads through it, so "caf&eacute;s" stays one word.


def blank_markup(text: str, *, keep_addresses: bool) -> str:
    """`text` at the same length, with HTML tags blanked and entities decoded."""
    if "<" in text and (first := TAG.search(text)):
        # Many texts have only one kind of tag, for which `replace` is quicker.
        plain = text.replace(first[0], blank(first))
        text = TAG.sub(blank, text) if "<" in plain else plain
    if not keep_addresses:
        text = ADDRESS.sub(blank, text)
    if "&" in text:
        text = ENTITY.sub(_decode, text)
    return text


def blank_scripts(text: str) -> str:
    """`text` at the same length, without its scripts, styles and HTML comments."""
    if "<" in text and _MAY_HIDE.search(text):
        for hidden, up_to_last in zip(HIDDEN, _UP_TO_LAST, strict=True):
            if closed := up_to_last.match(text):  # Else each opening would search all that follows.
                text = hidden.sub(blank, closed[0]) + text[closed.end() :]
    return text


def break_lines(text: str) -> str:
    """`text` at the same length, with a line's end for each tag that stands for one."""
    return BREAK.sub(lambda match: "\n".rjust(len(match[0])), text)


def blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _decode(match: re.Match[str]) -> str:
    return _decoded(match[0])


@lru_cache(1024)
def _decoded(entity: str) -> str:
    return html.unescape(entity).ljust(len(entity), SOFT_HYPHEN)
