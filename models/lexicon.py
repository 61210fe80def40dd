"""The words that are usual in a model's training texts."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from docsort.features.documents import Documents
from docsort.features.tokens import Tokenizer, Tokens
from docsort.features.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Lexicon:
    tokenizer: Tokenizer
    vocabulary: Vocabulary

    def coverage(self, documents: Documents) -> np.ndarray:
        """The share of each document's words that it holds."""
        return documents.cached(self, lambda: self.coverage_of(documents.tokens(self.tokenizer)))

    def coverage_of(self, tokens: Tokens) -> np.ndarray:
        words = ~tokens.spellings.punctuation()
        held = tokens.ids.count(words & self.vocabulary.knows(tokens.spellings))
        return (held / np.maximum(tokens.ids.count(words), 1)).astype(np.float32)

    def to_json(self) -> dict[str, Any]:
        return {"tokenizer": asdict(self.tokenizer), "vocabulary": self.vocabulary.words}

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Lexicon:
        return cls(Tokenizer(**values["tokenizer"]), Vocabulary.from_json(values["vocabulary"]))
