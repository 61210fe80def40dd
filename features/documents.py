"""Raw texts, with whatever has been computed from them."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from docsort.features.tokens import Tokenizer, Tokens


class Documents:
    """What a model's parts read. Parts that ask for the same thing share one computation of it."""

    def __init__(self, texts: Sequence[str], spans: bool = False) -> None:
        self.texts, self.spans = texts, spans
        self._computed: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return len(self.texts)

    def cached[Value](self, key: Hashable, compute: Callable[[], Value]) -> Value:
        if key not in self._computed:
            self._computed[key] = compute()
        return self._computed[key]

    def tokens(self, tokenizer: Tokenizer) -> Tokens:
        return self.cached(tokenizer, lambda: tokenizer(self.texts, spans=self.spans))
