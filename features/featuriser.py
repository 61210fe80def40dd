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
        known = self.vocabulary.look_up(tokens.words) >= 0
        for block in self.ngrams:
            rest = np.flatnonzero(~known)
            known[rest] = block.knows([tokens.words[i] for i in rest.tolist()])
        if self.tokenizer.keep_symbols:
            known &= np.array([not _is_punctuation(word[0]) for word in tokens.words], bool)
        return tokens.ids.any(known[tokens.ids.values])


def _is_punctuation(character: str) -> bool:
    return not character.isalnum() and unicodedata.category(character) != "So"  # So: emoji.
