"""Turn the cells of a label column into classes."""

import ast
import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from docsort.common.errors import InputError
from docsort.common.messages import listing, log
from docsort.data.labels import WHOLE_NUMBER, Label, label_key, tidy

_LIST = re.compile(r"\s*[\[({](.*)[\])}]\s*", re.DOTALL)
_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^,\s][^,]*""")
_EVIDENT_LIST = re.compile(r"""\s*(\[\s*(['"].*|.*,.*)?\]|[({]\s*['"].*[)}]|\{.*,.*\})\s*""", re.S)


def split_lists(cells: list[Any], separator: str | None) -> tuple[list[Any], bool]:
    """Each cell as a label or, if the column is multi-label, a list; None where it is missing."""
    texts = {cell for cell in cells if isinstance(cell, str)}
    written = any(map(_EVIDENT_LIST.fullmatch, texts))
    blank = {text for text in texts if not tidy(text)}

    def is_missing(cell: Any) -> bool:
        return cell in blank if isinstance(cell, str) else cell is None or cell != cell

    if not (separator or written or any(isinstance(cell, list) for cell in cells)):
        return [None if is_missing(cell) else cell for cell in cells], False

    def as_list(cell: Any) -> list[Any]:
        if isinstance(cell, str) and written and (inside := _LIST.fullmatch(cell)):
            cell = [_unquote(item) for item in _ITEM.findall(inside[1])]
        elif isinstance(cell, str) and separator:
            cell = [item.strip() for item in cell.split(separator)]
        items = cell if isinstance(cell, list) else [cell]
        return [item for item in items if not is_missing(item) and tidy(str(item))]

    return [None if is_missing(cell) else as_list(cell) for cell in cells], True


def unify(labels: Sequence[Any], source: str, *, typed: bool) -> list[Label]:
    """Give the labels one type, and each class its commonest spelling."""
    types = set(map(type, labels))
    if types & {dict, list, bytes}:
        raise InputError(
            f"{source}: the labels are nested or binary values, not names or numbers. "
            "Name another column with --label-column."
        )
    if types in ({int}, {float}, {bool}):
        return list(labels)
    if types == {int, float}:
        return [float(label) for label in labels]
    texts = list(map(str, labels))
    spellings = _commonest_spellings(Counter(texts), source)
    if (not typed or int in types) and all(map(WHOLE_NUMBER.fullmatch, spellings.values())):
        numbers = {text: int(label_key(text)) for text in spellings}
        return [numbers[text] for text in texts]
    return [spellings[text] for text in texts]


def check_not_indicators(lists: Sequence[Sequence[Label]], source: str) -> None:
    """Refuse rows such as [0, 1, 0], which would otherwise be read as the classes 0 and 1."""
    lengths = set(map(len, lists))
    if len(lengths) == 1 and min(lengths) > 1 and all(set(row) <= {0, 1} for row in lists):
        raise InputError(
            f"{source}: the labels are rows of zeros and ones, such as {listing([lists[0]])}. "
            "List the names of each row's classes instead."
        )


def warn_if_joined(labels: Sequence[Label], source: str) -> None:
    """Point out a class such as "a|b" where "a" and "b" are classes too."""
    classes = [label for label in dict.fromkeys(labels) if isinstance(label, str)]
    keys = set(map(label_key, classes))
    for separator in "|;,":
        for label in classes:
            if separator in label and all(label_key(x) in keys for x in label.split(separator)):
                log.warning(
                    f"{source}: {label!r} is read as one class. If it is a list of labels, pass "
                    f"--label-separator '{separator}'."
                )
                return


def _unquote(item: str) -> str:
    try:
        if item[0] in "'\"":
            return json.loads(item) if item[0] == '"' else str(ast.literal_eval(item))
    except (SyntaxError, ValueError):
        return item.strip("'\"")
    return item.strip()


def _commonest_spellings(counts: Counter[str], source: str) -> dict[str, str]:
    classes = defaultdict[str, list[str]](list)
    for text in counts:
        classes[label_key(text)].append(text)
    spellings, merges = {}, []
    for texts in classes.values():
        votes = Counter[str]()
        for text in texts:
            votes[tidy(text)] += counts[text]
        # A tie goes to the plainest spelling, whatever the order of the rows.
        best = max(votes, key=lambda text: (votes[text], text.isascii(), -len(text), text))
        spellings.update(dict.fromkeys(texts, best))
        if len(texts) > 1:
            merges.append(f"{listing(texts)} are the one class {best!r}")
    if merges:
        more = f"; likewise {len(merges) - 5:,} more" if len(merges) > 5 else ""
        log.info(f"{source}: merged labels: {'; '.join(merges[:5])}{more}.")
    return spellings
