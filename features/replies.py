"""Blank out what a message's writer did not write for it: quoted replies and the signature."""

import re

from docsort.features.markup import blank

_SPACE = r"[^\S\n]*+"
_START = rf"^{_SPACE}"
_END = rf"{_SPACE}$"
_FLAGS = re.IGNORECASE | re.MULTILINE

# "On Monday, Ann <ann@example.com> wrote:", which mail programs may wrap.
_WROTE = (
    r"(?:on|am|le|el|il|op|em)\ (?:[^\n]{1,150}?\n)??[^\n]{0,150}?"
    r"\b(?:wrote|schrieb|a\ écrit|escribió|ha\ scritto|schreef|escreveu)\b[^\n:]{0,100}+:"
)
QUOTED = re.compile(
    rf"(?:{_START}(?:{_WROTE}|[^\n]{{1,150}}\ (?:wrote|writes):)\s*)?{_START}>(?![=<])[^\n]*+",
    _FLAGS,
)
# What comes before an earlier message whose lines are not marked.
EARLIER = re.compile(
    rf"""
    (?<!-)-{{2,}}+\ ?(?:original\ message|ursprüngliche\ nachricht|message\ d.origine
        |mensaje\ original|messaggio\ originale|oorspronkelijk\ bericht|mensagem\ original)\ ?--+
    | {_START}{_WROTE}{_END}
    | \b(?-i:On)\ (?=[^\n]{{0,60}}\d)[^\n]{{0,150}}?[\w.]@[^\n]{{1,60}}?\ wrote:
    | \b(?-i:On)\ [^\n]{{1,150}}?\ wrote:\ *+>
    | {_START}\*?(?:from|von|de|da|van)\ ?:[^\n]*+\n(?:[^\n]*+\n){{0,2}}?{_SPACE}\*?
        (?:sent|date|subject|gesendet|envoyé|enviad[oa]|inviato|verzonden)(?:\ el|\ em)?\ ?:
    """,
    _FLAGS | re.VERBOSE,
)
FORWARD = re.compile(r"\s*+(?:fwd?|wg|tr|rv)\ ?:", _FLAGS)
FORWARDED = re.compile(r"forwarded\ message\W{0,40}\Z", _FLAGS)
SIGNATURE = re.compile(
    rf"""
    ^--{_END}
    | {_START}confidentiality\ notice
    | {_START}this\ (?:e-?mail|message)\b[^\n]{{0,100}}\b(?:confidential|intended\ (?:solely|only))
    """,
    _FLAGS | re.VERBOSE,
)
DEVICE = re.compile(
    rf"(?-i:Sent\ from\ (?:my|Outlook|Yahoo|Mail)|Get\ Outlook\ for)\ [\w ]{{1,30}}+\.?{_END}",
    _FLAGS,
)
# A closing counts only above a name and a few details, none of which reads as a sentence.
_NAME = r"(?-i:(?![^\n]*?\ [a-z]{4}))[^\n]{1,60}+$"
_DETAIL = r"(?-i:(?![^\n]*?\b[a-z']++\ [a-z']++\ [a-z']++))[^\n]{1,100}+$"
CLOSING = re.compile(
    rf"""
    {_START}(?:(?:with\ )?(?:best|kind|warm|kindest)\ (?:regards|wishes)|regards|best|cheers
        |(?:many\ )?thanks|thank\ you|(?:yours\ )?(?:sincerely|faithfully|truly)
        |mit\ freundlichen\ grüßen|viele\ grüße|cordialement|saludos|atentamente|cordiali\ saluti
        |met\ vriendelijke\ groet|atenciosamente)
    (?:(?:,(?=\ (?-i:[A-Z]\w))|[,.!]?{_END})\s++{_NAME}(?:\s++{_DETAIL}){{0,10}}+|[,.!]?)\Z
    """,
    _FLAGS | re.VERBOSE,
)


def blank_replies(text: str) -> str:
    """`text` at the same length. What is forwarded stays, and so does a text that is all quotes."""
    own = QUOTED.sub(blank, text) if ">" in text else text
    if own.isspace():
        return text
    own = DEVICE.sub(blank, own[: _end_of_own(own)])
    for tail in SIGNATURE, CLOSING:
        own = own.rstrip()
        if found := tail.search(own, len(own) - len(own.lstrip()) + 1):
            own = own[: found.start()]
    return own.ljust(len(text)) if own else text


def _end_of_own(text: str) -> int:
    """Where an earlier message starts, unless it is the first thing or is being forwarded."""
    kept, is_forward = 0, bool(FORWARD.match(text))
    for found in EARLIER.finditer(text):
        before = text[kept : found.start()].strip()
        if before and not (is_forward or FORWARDED.search(before[-60:])):
            return found.start()
        kept, is_forward = found.end(), False
    return len(text)
