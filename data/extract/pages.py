"""The text that a browser shows of a page, through the Lexbor parser."""

import re

from docsort.data.extract.plain import read_declared

# Not a file with a page on each line.
OPENING = rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html)(?![^\n]*</html>[ \r]*\n\s*<)"

_CHARSET = re.compile(
    rb"""(?i)<(?:meta\s[^>]*?charset|\?xml\s[^>]*?encoding)\s*=\s*["']?+(?!utf-16)([\w-]+)"""
)
_UNSEEN = "script, style, template, iframe, noembed, noframes, svg title, rt, rp, [hidden]"
_HIDING = re.compile(r"(?i)(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)")
_BLOCKS = (
    "address, article, aside, blockquote, br, button, caption, center, dd, details, div, dt, "
    "fieldset, figcaption, figure, footer, form, h1, h2, h3, h4, h5, h6, header, hr, label, "
    "legend, li, main, nav, ol, option, p, pre, section, summary, table, td, text, textarea, th, "
    "title, ul"
)
# While white space is collapsed, these stand for a line's end, and a quote's start and end.
_BREAK, _QUOTE, _UNQUOTE = "\ufdd0", "\ufdd1", "\ufdd2"


def read_page(data: bytes, encoding: str | None) -> str:
    declared = _CHARSET.search(data[:4096])
    return visible_text(read_declared(data, declared[1].decode() if declared else None, encoding))


def visible_text(html: str) -> str:
    """A line for each block. As in plain e-mail, ">" marks the lines of a quoted message."""
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(html)
    for node in page.css(_UNSEEN):
        node.decompose(recursive=False)
    for node in page.css("body [style]"):
        if _HIDING.search(node.attrs["style"] or ""):
            node.decompose(recursive=False)
    for node in page.css("blockquote[type=cite], blockquote.gmail_quote"):
        node.insert_before(_BREAK + _QUOTE)
        node.insert_after(_UNQUOTE + _BREAK)
    for node in page.css("pre"):
        node.replace_with(_BREAK.join(["", *node.text().splitlines(), ""]))
    for node in page.css(_BLOCKS):
        node.insert_before(_BREAK)
        node.insert_after(_BREAK)
    lines, depth = [], 0
    for line in page.root.text().split(_BREAK) if page.root else []:
        depth += line.count(_QUOTE) - line.count(_UNQUOTE)
        if words := line.replace(_QUOTE, "").replace(_UNQUOTE, "").split():
            lines.append("> " * (depth > 0) + " ".join(words))
    return "\n".join(lines)
