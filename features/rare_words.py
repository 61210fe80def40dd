"""Keep a model from giving up the words that only one of its documents holds.

Such a word is left out or, where it helps, replaced by a hash so short that any number of other
words share it. Numbers and addresses are always left out.
"""

import re
from collections.abc import Sequence

import numpy as np

from docsort.features.kernels.counting import tally
from docsort.features.kernels.ragged import Ragged
from docsort.features.tokens import Tokenizer, Tokens
from docsort.features.vocabulary import SPARE_BITS, UNUSABLE, Vocabulary, hashed_names
from docsort.features.words import Words

_MOST_BITS = 16
_MOST_RARE_WORDS = 1 << 14  # More would match unseen words too often, and add little.
_ADDRESS = re.compile(r"(?<!\S)(?=\S*?(?:@|://|www\.|\w\.\w{2,}/))\S+", re.IGNORECASE)


def conceal(tokens: Tokens, distinct: np.ndarray, texts: Sequence[str]) -> Tokens:
    """`tokens`, with each word that fewer than two of the `distinct` rows hold spelled otherwise.

    The first rows have `texts`, and only their rare words are hashed. The others are `UNUSABLE`.
    """
    size = len(tokens.spellings)
    holders = np.bincount(tally(tokens.ids.take(distinct), size).columns, minlength=size)
    names = np.array(tokens.words, object)
    present = np.bincount(tokens.ids.section(0, len(texts)).values, minlength=size) > 0
    rare = np.flatnonzero((holders < 2) & present)
    rare = rare[[not any(map(str.isdigit, word)) for word in names[rare]]]
    names[holders < 2] = UNUSABLE
    if 0 < len(rare) <= _MOST_RARE_WORDS:
        rare = rare[~_in_addresses(tokens.spellings.take(rare), texts)]
        bits = min(len(rare).bit_length() + SPARE_BITS, _MOST_BITS)
        names[rare] = hashed_names(tokens.spellings.take(rare), bits)
    numbers: dict[str, int] = {}
    codes = np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int32)
    return Tokens(Words.of(list(numbers)), Ragged(codes[tokens.ids.values], tokens.ids.offsets))


def _in_addresses(words: Words, texts: Sequence[str]) -> np.ndarray:
    addresses = [address for text in texts for address in _ADDRESS.findall(text)]
    return np.isin(words.keys, Tokenizer(keep_addresses=True)(addresses).spellings.keys)


class RareWordPools:
    """A vocabulary's hashed words, in a pool for each set of labels that their documents have.

    One document's rare words get like weights, by which they could be put together again. The
    mean of a pool says only which class they came from.
    """

    def __init__(self, tokens: Tokens, vocabulary: Vocabulary, indicators: np.ndarray) -> None:
        """`indicators` is (rows, classes), for the first rows of the concealed `tokens`."""
        self.words = vocabulary.hashed_ids
        self._pools = np.empty(0, int)
        if len(self.words):
            ids = vocabulary.encode(tokens).section(0, len(indicators))
            holders = np.zeros(len(vocabulary), int)
            holders[ids.values] = np.repeat(np.arange(len(ids)), ids.lengths)
            labels = np.packbits(indicators[holders[self.words]], axis=1)
            self._pools = np.unique(labels, axis=0, return_inverse=True)[1].ravel()

    def average(self, table: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """`table`, with each of `rows` at its pool's mean. `rows` go with `words`, or are -1."""
        pools, rows = self._pools[rows >= 0], rows[rows >= 0]
        if not len(rows):
            return table
        sums = np.zeros((pools.max() + 1, *table.shape[1:]))
        np.add.at(sums, pools, table[rows])
        averaged = table.copy()
        averaged[rows] = (sums[pools].T / np.bincount(pools)[pools]).T
        return averaged
