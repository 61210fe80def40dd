"""Tell whether a column of labels holds lists, and split its cells."""

import ast
import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from docsort.common.errors import InputError
from docsort.common.messages import listing, log
from docsort.data.labels import WHOLE_NUMBER, label_key, tidy

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ITEM = re.compile(rf"{_QUOTED}|[^,\s][^,]*")
_BRACKETS = re.compile(r"\[(.*)\]|\((.*)\)|\{(.*)\}", re.DOTALL)
_QUOTED_ITEMS = re.compile(rf"(?:\s*(?:{_QUOTED})\s*,?)++\s*", re.DOTALL)
_ONE_NUMBER = re.compile(r"\[(0|-?[1-9][0-9]*)\]")
_SPACED_NUMBERS = re.compile(r"\s*+(?:(?:0|[1-9][0-9]{0,8})(?:\.0?)?(?:\s++|$)){2,}")  # NumPy's.
_BAND = re.compile(r"\[(-?\d+(?:\.\d+)?), ?(-?\d+(?:\.\d+)?)\]")

_LIST_MARKS = "|;#"  # Hardly ever part of a name.
_NAME_MARKS = ",/+&"  # As often part of a name as between two.


def is_missing(cell: Any) -> bool:
    return not tidy(cell) if isinstance(cell, str) else cell is None or cell != cell


def split_lists(cells: list[Any], separator: str | None, source: str) -> list[Any]:
    """Each cell as a label, or as a list if the column holds lists; None where it is missing."""
    counts = Counter(cell for cell in cells if isinstance(cell, str))
    read: dict[str, Any] = dict.fromkeys(filter(is_missing, counts))
    texts = [text for text in counts if text not in read]
    written = {text: items for text in texts if (items := _written_list(text)) is not None}
    nested = any(isinstance(cell, list) for cell in cells)
    if not _are_lists(written, counts, texts, source, expected=nested or bool(separator)):
        # Among single labels, "[]" says that there is none.
        read |= {text: None for text, items in written.items() if not items}
        written = {}
    for text in texts:
        if text in written:
            read[text] = written[text]
        elif separator:
            read[text] = [item.strip() for item in text.split(separator)]
    return [
        read.get(cell, cell) if isinstance(cell, str) else None if is_missing(cell) else cell
        for cell in cells
    ]


def find_separator(cells: Sequence[Any], source: str) -> str | None:
    """The mark that evidently joins several labels in a cell. One that may do so gets a warning."""
    counts = Counter(cell for cell in cells if isinstance(cell, str))
    alone = set(map(label_key, counts))
    doubt = None
    for mark in _LIST_MARKS + _NAME_MARKS:
        split = {t: tuple(filter(None, map(label_key, t.split(mark)))) for t in counts if mark in t}
        parts = {text: keys for text, keys in split.items() if len(keys) > 1}
        orders = set(parts.values())
        reordered = len(set(map(frozenset, orders))) < len(orders)
        test = any if mark in _LIST_MARKS else all
        known = [text for text, keys in parts.items() if test(key in alone for key in keys)]
        usual = len(known) * 2 > len(parts) and sum(counts[text] for text in known) > 1
        if reordered or (usual and (mark in _LIST_MARKS or (mark == "," and len(known) > 1))):
            log.info(
                f"{source}: labels such as {next(iter(known or parts))!r} are read as lists. "
                "--exact-labels keeps them whole."
            )
            return mark
        if not doubt and (known or (parts and mark in _LIST_MARKS + ",")):
            doubt = next(iter(known or parts)), mark
    if doubt:
        log.warning(
            f"{source}: {doubt[0]!r} is read as one class. If it is a list of labels, pass "
            f"--label-separator '{doubt[1]}'."
        )
    return None


def _written_list(text: str) -> list[Any] | None:
    """The items of a cell such as ['a', 'b'] or [a, b]."""
    if (inside := _inside(text)) is None:
        return None
    if not _QUOTED_ITEMS.fullmatch(inside) and re.search(r"[\[\]{}]|^[^(]*\)", inside):
        return None  # The brackets at its ends are not a pair, as in "[Old] Billing [EU]".
    if _SPACED_NUMBERS.fullmatch(inside):
        return [int(float(item)) for item in inside.split()]
    return [_unquote(item) for item in _ITEM.findall(inside)]


def _inside(text: str) -> str | None:
    found = _BRACKETS.fullmatch(text.strip())
    return found[found.lastindex or 0] if found else None


def _are_lists(
    written: dict[str, list[Any]],
    counts: Counter[str],
    texts: list[str],
    source: str,
    *,
    expected: bool,
) -> bool:
    """Whether the cells in brackets are lists, rather than names such as "[bug]" or "[10, 20]"."""
    quoted = [text for text in written if _QUOTED_ITEMS.fullmatch(_inside(text) or "")]
    evident = quoted or any(len(v) != 1 and k.strip()[0] != "(" for k, v in written.items())
    if texts and all(map(_ONE_NUMBER.fullmatch, texts)):
        return True
    if expected or not evident:
        return bool(evident)
    if _are_bands(list(written)):
        return False
    bare = {label_key(text) for text in texts if text not in written}
    cells = [set(map(label_key, items)) for items in written.values()]
    if sum(counts[text] for text in written) * 2 > sum(counts[text] for text in texts):
        return bool(quoted or not bare or any(items & bare for items in cells))
    if any(len(items) > 1 and items <= bare for items in cells):
        return True
    if quoted:
        raise InputError(
            f"{source}: most labels are single, but {listing(quoted, 3)} is written as a list. "
            "Correct it, or pass --label-separator '|' to read every cell as a list."
        )
    return False


def _are_bands(texts: list[str]) -> bool:
    """Whether cells are bands of a number that do not overlap, such as [0, 10] and [10, 20]."""
    bands = [(float(m[1]), float(m[2])) for text in texts if (m := _BAND.fullmatch(text.strip()))]
    ends = [end for band in sorted(bands) for end in band]
    return len(bands) == len(texts) > 1 and ends == sorted(ends)


def _unquote(item: str) -> str | int:
    if (whole := WHOLE_NUMBER.fullmatch(item.strip())) and whole[0] == whole[1]:
        return int(item)
    try:
        if item[0] in "'\"":
            return json.loads(item) if item[0] == '"' else str(ast.literal_eval(item))
    except SyntaxError, ValueError:
        return item.strip("'\"")
    return item.strip()
