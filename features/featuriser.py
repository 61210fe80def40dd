"""Everything that a trained model does to a text before its weights see it."""

import unicodedata
from dataclasses import dataclass, field

import numpy as np

from docsort.features.ngrams import TfidfNgrams
from docsort.features.tokens import Tokenizer, Tokens
from docsort.features.vocabulary import Vocabulary


@dataclass
class Featuriser:
    """Each of `ngrams` feeds one linear part of a model, and `vocabulary` feeds its network."""

    tokenizer: Tokenizer
    ngrams: list[TfidfNgrams] = field(default_factory=list)
    vocabulary: Vocabulary = field(default_factory=lambda: Vocabulary([]))

    def known(self, tokens: Tokens) -> np.ndarray:
        """Whether each document has a token, other than punctuation, that the model knows."""
        words = tokens.spellings
        initials, which = np.unique(words.initials, return_inverse=True)
        counts = np.array([not _is_punctuation(chr(code)) for code in initials], bool)[which]
        known = self.vocabulary.look_up(words) >= 0
        found = tokens.ids.having(known & counts)
        for block in self.ngrams:
            if not found.all():
                rest = tokens.take(np.flatnonzero(~found))
                wanted = np.flatnonzero(rest.counts() * counts)
                known[wanted] = block.knows(words.take(wanted))
                found[~found] = rest.ids.having(known & counts)
        return found


def _is_punctuation(character: str) -> bool:
    return not character.isalnum() and unicodedata.category(character) != "So"  # So: emoji.
