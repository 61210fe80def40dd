"""A tokeniser as regular expressions, for programs that do not have docsort."""

import re
from typing import Any

import numpy as np

from docsort.features import markup
from docsort.features.kernels import scanning
from docsort.features.tokens import Tokenizer

_STEPS = [
    "Replace each match of each of `blank`, in turn, by a space.",
    "Replace each match of `entity` by the character that it means in HTML.",
    "Find every match of `token`, and delete the matches of `invisible` from each.",
    "Normalise each to NFKC, fold its case, and normalise it to NFKC again.",
    "Leave out those not in `vocabulary`. A word's id is its position there, counted from 1.",
    "Fill the rows of a batch with 0 on the right, to one length of at least 1, as int32.",
]


def tokenising_rules(tokenizer: Tokenizer) -> dict[str, Any]:
    """In the syntax of Python's `re`. Stop words need no rule, since no vocabulary holds them."""
    if tokenizer.keep_symbols:
        raise ValueError("There are no rules for symbols.")
    letter, unspaced, invisible = map(
        _ranges, (scanning.LETTER, scanning.UNSPACED, scanning.INVISIBLE)
    )
    trailing = _ranges(scanning.MARK) + invisible
    return {
        "steps": _STEPS,
        "blank": [
            markup.TAG.pattern,
            *([] if tokenizer.keep_addresses else [markup.ADDRESS.pattern]),
        ],
        "entity": markup.ENTITY.pattern,
        "token": f"[{letter}][{letter}{trailing}]*|[{unspaced}][{trailing}]*",
        "invisible": f"[{invisible}]",
    }


def _ranges(kind: int) -> str:
    """The characters of a kind, as they are written between square brackets."""
    edges = np.flatnonzero(np.diff(kind == scanning.KINDS, prepend=False, append=False))
    return "".join(
        f"{re.escape(chr(start))}-{re.escape(chr(stop - 1))}"
        for start, stop in edges.reshape(-1, 2).tolist()
    )
