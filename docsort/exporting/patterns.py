"""Python's regular expressions in JavaScript's syntax, for its `u` flag and no other.

JavaScript has no possessive repeats, not every browser has flags for part of a pattern, and its
`\\w`, `\\d` and `\\b` know only ASCII.
"""

import re
from functools import cache
from itertools import count
from re import _parser  # type: ignore[attr-defined]
from typing import Any

_WORD = r"\p{L}\p{N}_"
_SPACE = r"\p{White_Space}\x1c-\x1f"
_CATEGORIES = {"WORD": _WORD, "DIGIT": r"\p{Nd}", "SPACE": _SPACE}
_BOUNDARY = rf"(?:(?<=[{_WORD}])(?![{_WORD}])|(?<![{_WORD}])(?=[{_WORD}]))"
_BASIC_PLANE = "".join(map(chr, range(1 << 16)))


def to_javascript(pattern: re.Pattern[str]) -> str:
    """For the constructs that docsort's own patterns use. Only named groups capture."""
    names, numbers = {i: name for name, i in pattern.groupindex.items()}, count()

    def sequence(items: Any, flags: int) -> str:
        return "".join(one(kind.name, value, flags) for kind, value in items)

    def one(kind: str, value: Any, flags: int) -> str:
        match kind, value:
            case "LITERAL", code:
                return _set([(_parser.LITERAL, code)], flags)
            case "NOT_LITERAL", code:
                return _set([(_parser.NEGATE, None), (_parser.LITERAL, code)], flags)
            case "IN", members:
                return _set(members, flags)
            case "ANY", _:
                return "[^]" if flags & re.DOTALL else r"[^\n]"
            case "BRANCH", (_, branches):
                return f"(?:{'|'.join(sequence(branch, flags) for branch in branches)})"
            case "SUBPATTERN", (group, added, removed, inner):
                opening = f"?<{names[group]}>" if group in names else "?:"
                return f"({opening}{sequence(inner, (flags | added) & ~removed)})"
            case "MAX_REPEAT" | "MIN_REPEAT", (least, most, inner):
                bounds = f"{{{least},{'' if most == _parser.MAXREPEAT else most}}}"
                return f"(?:{sequence(inner, flags)}){bounds}{'?' * (kind == 'MIN_REPEAT')}"
            case "POSSESSIVE_REPEAT", _:  # Nothing backtracks into a lookahead.
                name = f"held{next(numbers)}"
                return rf"(?=(?<{name}>{one('MAX_REPEAT', value, flags)}))\k<{name}>"
            case "ASSERT" | "ASSERT_NOT", (direction, inner):
                sign = "<" * (direction < 0) + ("=" if kind == "ASSERT" else "!")
                return f"(?{sign}{sequence(inner, flags)})"
            case "AT", place:
                return _anchor(place.name, flags)
        raise ValueError(f"{kind} has no translation.")

    return sequence(_parser.parse(pattern.pattern, pattern.flags), pattern.flags)


def _anchor(place: str, flags: int) -> str:
    by_line = flags & re.MULTILINE
    return {
        "AT_BEGINNING": r"(?:^|(?<=\n))" if by_line else "^",
        "AT_END": r"(?=\n|$)" if by_line else r"(?=\n?$)",
        "AT_END_STRING": "$",
        "AT_BOUNDARY": _BOUNDARY,
    }[place]


def _set(members: Any, flags: int) -> str:
    listed, complements, negated = "", [], False
    for kind, value in members:
        if kind is _parser.NEGATE:
            negated = True
        elif kind is _parser.CATEGORY:
            category = _CATEGORIES[value.name.rpartition("_")[2]]
            if "NOT" in value.name:
                complements.append(category)
            else:
                listed += category
        else:
            first, last = value if kind is _parser.RANGE else (value, value)
            listed += _range(first, last, bool(flags & re.IGNORECASE))
    if not complements:
        return f"[{'^' * negated}{listed}]"
    (category,) = complements
    return f"(?:(?![{listed}])[{category}])" if negated else f"(?:[{listed}]|[^{category}])"


@cache
def _range(first: int, last: int, any_case: bool) -> str:
    codes = [first] if first == last else [first, last]
    if not any_case:
        return "-".join(map(_escaped, codes))
    matches = re.findall(f"(?i)[{'-'.join(re.escape(chr(x)) for x in codes)}]", _BASIC_PLANE)
    return "".join(_escaped(ord(match)) for match in matches)


def _escaped(code: int) -> str:
    return chr(code) if chr(code).isalnum() and code < 128 else f"\\u{{{code:x}}}"
