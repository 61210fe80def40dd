"""The texts to label."""

from collections.abc import Iterable
from hashlib import blake2b

from docsort.data.splits import text_key


class Pile:
    """Distinct texts in a random order, which is the same however the input is sorted or joined.

    A row is a place in that order, so the first rows are always a random sample.
    """

    def __init__(self, texts: Iterable[str], seed: int = 0) -> None:
        self._seed = seed
        by_key: dict[str, str] = {}
        for text in filter(str.strip, texts):
            by_key.setdefault(self._key(text), text)
        self.keys = sorted(by_key)  # Unlike its row, a text's key outlasts a change of input.
        self.rows = {key: row for row, key in enumerate(self.keys)}
        self.texts = [by_key[key] for key in self.keys]

    def __len__(self) -> int:
        return len(self.texts)

    def row_of(self, text: str) -> int | None:
        """None for a blank text."""
        return self.rows.get(self._key(text))

    def take(self, rows: Iterable[int]) -> list[str]:
        return [self.texts[row] for row in rows]

    def _key(self, text: str) -> str:
        return digest(f"{self._seed} {text_key(text)}").hex()


def digest(text: str) -> bytes:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
