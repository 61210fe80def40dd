"""The phrases of a text that speak for its likeliest classes."""

from itertools import groupby

import numpy as np

from docsort.features.stop_words import ENGLISH_STOP_WORDS
from docsort.features.tokens import Tokenizer
from docsort.labelling.embedding import Embedder
from docsort.labelling.engine import Guesser

_WORDS = Tokenizer(ENGLISH_STOP_WORDS)
_CHARACTERS_READ, _WORDS_READ, _WORDS_KEPT = 3000, 120, 20_000
_WORDS_A_CLASS = 4
_SHARE_OF_THE_STRONGEST = 0.5


class Highlighter:
    """Scores each word as a text by itself, which serves every class at once and can be kept."""

    def __init__(self, embed: Embedder) -> None:
        self._embed = embed
        self._vectors: dict[str, np.ndarray] = {}

    def pieces(self, text: str, guesser: Guesser, names: list[str]) -> list[tuple[str, str | None]]:
        """The start of `text` in pieces, each with the one of `names` that it speaks for."""
        tokens = _WORDS([text[:_CHARACTERS_READ]], spans=True)
        (words,) = tokens.to_lists()
        owners = self._owners(list(dict.fromkeys(words))[:_WORDS_READ], guesser, names)
        marks: list[str | None] = []
        for word, (start, end) in zip(words, tokens.spans.tolist(), strict=True):
            owner, gap = owners.get(word), text[len(marks) : start]
            joins = gap == " " and marks[-1:] == [owner]
            marks += [owner if joins else None] * len(gap) + [owner] * (end - start)
        runs = groupby(zip(text, marks, strict=False), key=lambda pair: pair[1])
        return [("".join(character for character, _ in run), owner) for owner, run in runs]

    def _owners(self, words: list[str], guesser: Guesser, names: list[str]) -> dict[str, str]:
        columns = [guesser.classes.index(name) for name in names if name in guesser.classes]
        if not (words and columns):
            return {}
        known = self._vectors = self._vectors if len(self._vectors) < _WORDS_KEPT else {}
        if new := [word for word in words if word not in known]:
            known |= zip(new, self._embed(new), strict=True)
        logits = guesser.logits(np.array([known[word] for word in words]))
        gains = (logits - logits.mean(axis=0 if guesser.multilabel else 1, keepdims=True))[
            :, columns
        ]
        strong = gains.max(axis=1) > max(_SHARE_OF_THE_STRONGEST * gains.max(), 0)
        owners = {}
        for place, column in enumerate(columns):
            own = np.flatnonzero(strong & (gains.argmax(axis=1) == place))
            for word in own[np.argsort(-gains[own, place])][:_WORDS_A_CLASS]:
                owners[words[word]] = guesser.classes[column]
        return owners
