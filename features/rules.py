"""A tokeniser as regular expressions, for programs that do not have docsort."""

import re
from typing import Any

import numpy as np

from docsort.common.errors import InputError
from docsort.features import markup
from docsort.features.kernels import scanning
from docsort.features.tokens import Tokenizer
from docsort.features.vocabulary import Vocabulary

_STEPS = [
    "Replace each match of each of `blank`, in turn, by a space.",
    "Replace each match of `entity` by the character that it means in HTML.",
    "Find every match of `token`, and delete the matches of `invisible` from each.",
    "Normalise each to NFKC, fold its case, and normalise it to NFKC again.",
    "Leave out the `stop_words`. A word's id is its position in `vocabulary`, counted from 1.",
    "If a word is not there, look for '#BITS:HASH', with `hash_bits` as BITS; or leave it out.",
    "HASH is the first BITS of 64 bits of k, in decimal. From k = 0, for each code point c of the "
    "word with a space at each end, k = ((k xor k >> 32) + c) * 0x9E3779B97F4A7C15 mod 2^64.",
    "Fill the rows of a batch with 0 on the right, to one length of at least 1, as int32.",
]


def tokenising_rules(tokenizer: Tokenizer, vocabulary: Vocabulary) -> dict[str, Any]:
    """In the syntax of Python's `re`."""
    if tokenizer.keep_symbols:
        raise ValueError("There are no rules for symbols.")
    if tokenizer.strip_replies:
        raise InputError(
            "Only docsort can strip replies, so this model cannot be exported. Train it again "
            "without --strip-replies."
        )
    letter, unspaced, invisible = map(
        _ranges, (scanning.LETTER, scanning.UNSPACED, scanning.INVISIBLE)
    )
    trailing = _ranges(scanning.MARK) + invisible
    return {
        "steps": _STEPS,
        "blank": [
            *([] if tokenizer.keep_scripts else [hidden.pattern for hidden in markup.HIDDEN]),
            markup.TAG.pattern,
            *([] if tokenizer.keep_addresses else [markup.ADDRESS.pattern]),
        ],
        "entity": markup.ENTITY.pattern,
        "token": f"[{letter}][{letter}{trailing}]*|[{unspaced}][{trailing}]*",
        "invisible": f"[{invisible}]",
        "stop_words": tokenizer.stop_words,
        "hash_bits": vocabulary.hash_bits,
        "vocabulary": vocabulary.words,
    }


def _ranges(kind: int) -> str:
    """The characters of a kind, as they are written between square brackets."""
    edges = np.flatnonzero(np.diff(kind == scanning.KINDS, prepend=False, append=False))
    return "".join(
        f"{re.escape(chr(start))}-{re.escape(chr(stop - 1))}"
        for start, stop in edges.reshape(-1, 2).tolist()
    )
