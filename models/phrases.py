"""Show a model's phrases as they were written, where it knows them only as folded tokens."""

import html
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from operator import itemgetter

import numpy as np

from docsort.features.kernels.ragged import offsets_of
from docsort.features.kernels.scanning import KINDS, UNSPACED
from docsort.features.tokens import Tokenizer, Tokens
from docsort.features.vocabulary import Vocabulary, is_readable
from docsort.models.parts.base import Part

_CANDIDATES = 20  # For each phrase wanted, this many of a class's heaviest n-grams are tried.
_PHRASES_A_CLASS = 10  # The written forms of the candidates for this many are kept.
_CHARACTERS_TO_READ = 3_000_000
_DOCUMENTS_A_PHRASE = 7
_WORD_BITS, _LONGEST = 21, 3
_JOINS_NEXT, _JOINS_PREVIOUS = "@#$£€¿¡(['-/_", ".,;:!?%)]'-/_"


def candidates(parts: Sequence[Part], top: int) -> tuple[Tokenizer, list[str]]:
    """Phrases among which each class's `top` are likely to be, as tokens with spaces between."""
    for part in parts:
        if phrases := list(filter(is_readable, part.candidate_phrases(top * _CANDIDATES))):
            return getattr(part.featurizer, "tokenizer", Tokenizer()), phrases
    return Tokenizer(), []


def usual_form(phrase: str) -> str:
    """With only the spaces that people usually type.

    >>> [usual_form(phrase) for phrase in ("洗 发 水", "hi @ user", "don ' t")]
    ['洗发水', 'hi @user', "don't"]
    """

    def gap(left: str, right: str) -> str:
        unspaced = UNSPACED in KINDS[[ord(left[0]), ord(right[0])]]
        return "" if unspaced or left[0] in _JOINS_NEXT or right[0] in _JOINS_PREVIOUS else " "

    tokens = phrase.split()
    return "".join([*tokens[:1], *(gap(left, right) + right for left, right in pairwise(tokens))])


def written_forms(parts: Sequence[Part], texts: Sequence[str]) -> dict[str, str]:
    """The commonest way that `texts` write each strong phrase, where it is not the usual one.

    No text may be a copy of another. A form that only one of them has is never kept.
    """
    tokenizer, phrases = candidates(parts, _PHRASES_A_CLASS)
    order = np.random.default_rng(0).permutation(len(texts))
    sample = [texts[i][: _CHARACTERS_TO_READ // 100] for i in order]
    sample = sample[: np.searchsorted(offsets_of(map(len, sample)), _CHARACTERS_TO_READ)]
    forms = {}
    for phrase, places in _occurrences(phrases, tokenizer(sample, spans=True)):
        found = Counter(" ".join(sample[row][start:end].split()) for row, start, end in places)
        for form, holders in found.most_common(1):
            if holders > 1 and html.unescape(form) != usual_form(phrase):
                forms[phrase] = html.unescape(form)
    return forms


def _occurrences(phrases: list[str], tokens: Tokens) -> Iterator[tuple[str, list[list[int]]]]:
    """Each phrase, with its (row, start, end) in a few different rows.

    At most one character lies between its tokens, so the span holds nothing that was dropped.
    """
    split = [phrase.split() for phrase in phrases]
    words = Vocabulary(list(dict.fromkeys(word for own in split for word in own)))
    numbers = {word: i + 1 for i, word in enumerate(words.words)}
    wanted = {
        sum(numbers[word] << _WORD_BITS * i for i, word in enumerate(own)): phrase
        for phrase, own in zip(phrases, split, strict=True)
    }
    ids = words.look_up(tokens.spellings)[tokens.ids.values].astype(np.int64) + 1
    rows, (starts, ends) = np.repeat(np.arange(len(tokens)), tokens.ids.lengths), tokens.spans.T
    adjacent = (rows[1:] == rows[:-1]) & (starts[1:] - ends[:-1] <= 1)
    follows = np.append(adjacent & (ids[1:] > 0), False)
    first = np.flatnonzero(ids)
    keys = ids[first]
    for size in range(1, _LONGEST + 1):
        hits = np.flatnonzero(np.isin(keys, list(wanted)))
        hits = hits[np.argsort(keys[hits], kind="stable")]
        at = first[hits]
        found = np.column_stack([keys[hits], rows[at], starts[at], ends[at + size - 1]])
        found = found[np.diff(found[:, :2], axis=0, prepend=-1).any(axis=1)]  # One for each row.
        ranks = np.arange(len(found)) - np.searchsorted(found[:, 0], found[:, 0])
        for key, own in groupby(found[ranks < _DOCUMENTS_A_PHRASE].tolist(), itemgetter(0)):
            yield wanted[key], [place[1:] for place in own]
        longer = follows[first + size - 1] & (size < _LONGEST)
        first = first[longer]
        keys = keys[longer] + (ids[first + size] << _WORD_BITS * size)
