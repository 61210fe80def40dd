"""Tell which texts are copies: those with the same words, whatever lies between them."""

import base64
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b

import numpy as np

from docsort.data.labels import label_key
from docsort.features.documents import Documents
from docsort.features.kernels.hashing import SPREAD, extend_key
from docsort.features.kernels.native import kernel
from docsort.features.tokens import Tokenizer

_EVERYTHING = Tokenizer(keep_symbols=True, keep_addresses=True)
_FINGERPRINT_BYTES = 5  # With a million rows on each side, about one pair matches by chance.


def copy_keys(documents: Documents | Sequence[str]) -> np.ndarray:
    """A 64-bit hash of each text's letters, digits and emoji, or of its symbols if it has none."""
    documents = documents if isinstance(documents, Documents) else Documents(documents)
    tokens = documents.tokens(_EVERYTHING)
    ids, codes, is_word = tokens.ids, tokens.spellings.codes, ~tokens.spellings.punctuation()
    return _hash_rows(
        ids.values, ids.offsets, codes.values, codes.offsets, is_word, ids.having(is_word)
    )


@dataclass(frozen=True)
class Fingerprints:
    """Short hashes of some rows' texts and groups, sorted, in Base64."""

    texts: str
    groups: str

    def __post_init__(self) -> None:
        _decode(self.texts), _decode(self.groups)  # A damaged file is found out when it is loaded.

    @classmethod
    def of(cls, keys: np.ndarray, groups: Sequence[Hashable] | None) -> Fingerprints:
        """`keys` are from `copy_keys`."""
        named = {group for group in groups or () if group is not None}
        return cls(_encode(_shortened(keys)), _encode(_group_keys(named)))

    def including(self, keys: np.ndarray) -> Fingerprints:
        return replace(self, texts=_encode(np.concatenate([_decode(self.texts), _shortened(keys)])))

    def joined(self, other: Fingerprints) -> Fingerprints:
        pairs = (self.texts, other.texts), (self.groups, other.groups)
        return Fingerprints(*(_encode(np.concatenate([*map(_decode, pair)])) for pair in pairs))

    def holds(
        self, texts: Documents | Sequence[str], groups: Sequence[Hashable] | None
    ) -> np.ndarray:
        """Whether each row is a copy of one of those rows, or shares a group with one."""
        found = np.isin(_shortened(copy_keys(texts)), _decode(self.texts))
        if groups is not None:
            named = [group is not None for group in groups]
            found |= np.isin(_group_keys(groups), _decode(self.groups)) & named
        return found


def _group_keys(groups: Iterable[Hashable]) -> np.ndarray:
    names = (label_key(str(group)).encode(errors="surrogatepass") for group in groups)
    digests = b"".join(blake2b(name, digest_size=8).digest() for name in names)
    return _shortened(np.frombuffer(digests, "<u8"))


def _shortened(keys: np.ndarray) -> np.ndarray:
    return keys >> np.uint64(64 - 8 * _FINGERPRINT_BYTES)


def _encode(short_keys: np.ndarray) -> str:
    data = np.unique(short_keys).astype("<u8").view(np.uint8).reshape(-1, 8)
    return base64.b64encode(data[:, :_FINGERPRINT_BYTES].tobytes()).decode()


def _decode(encoded: str) -> np.ndarray:
    data = np.frombuffer(base64.b64decode(encoded), np.uint8).reshape(-1, _FINGERPRINT_BYTES)
    return np.pad(data, ((0, 0), (0, 8 - _FINGERPRINT_BYTES))).view("<u8").ravel()


@kernel
def _hash_rows(
    ids: np.ndarray,
    offsets: np.ndarray,
    codes: np.ndarray,
    code_offsets: np.ndarray,
    is_word: np.ndarray,
    has_words: np.ndarray,
) -> np.ndarray:
    """`is_word` is (spellings,) and `has_words` (rows,). Gives (rows,)."""
    keys = np.empty(len(has_words), np.uint64)
    for row in range(len(keys)):
        key = SPREAD
        for word in ids[offsets[row] : offsets[row + 1]]:
            if is_word[word] or not has_words[row]:
                for at in range(code_offsets[word] + 1, code_offsets[word + 1] - 1):
                    key = extend_key(key, codes[at])
        keys[row] = extend_key(key, 0)
    return keys
