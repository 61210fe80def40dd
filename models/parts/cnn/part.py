"""A fitted convolutional part."""

from dataclasses import asdict, dataclass, replace
from math import ceil
from typing import Any, ClassVar, Self

import numpy as np

from docsort.features.documents import Documents
from docsort.features.kernels.native import kernel
from docsort.features.kernels.ragged import Ragged
from docsort.features.onnx.tokens import OnnxText
from docsort.features.tokens import Tokenizer
from docsort.features.vocabulary import Vocabulary
from docsort.models.parts.base import (
    Activations,
    Arrays,
    Attribution,
    Config,
    Featurizer,
    OnnxPart,
    Part,
    Weights,
    check_shapes,
)
from docsort.models.parts.cnn.architecture import Architecture
from docsort.models.parts.cnn.layouts import pack, stock_shapes, unpack
from docsort.models.parts.cnn.network import Network
from docsort.models.parts.cnn.onnx import cnn_graph
from docsort.models.parts.cnn.shrinking import coarsened

_COMMON_WORDS = 10_000


@dataclass
class WordFeaturizer(Featurizer):
    """Texts to word ids."""

    inputs: ClassVar = {"ids": ("int32", (None, None))}

    tokenizer: Tokenizer
    vocabulary: Vocabulary

    def transform(self, documents: Documents) -> Ragged:
        return self.vocabulary.encode(documents.tokens(self.tokenizer))

    def keras_inputs(self, documents: Documents) -> Arrays:
        return {"ids": padded_ids(self.transform(documents))}

    def known(self, documents: Documents, rows: np.ndarray) -> np.ndarray:
        return documents.tokens(self.tokenizer).take(rows).having(self.vocabulary.knows)

    def state(self) -> tuple[Config, Arrays]:
        return {"tokenizer": asdict(self.tokenizer), "vocabulary": self.vocabulary.words}, {}

    @classmethod
    def from_state(cls, config: Config, arrays: Arrays) -> Self:
        return cls(Tokenizer(**config["tokenizer"]), Vocabulary.from_json(config["vocabulary"]))


@dataclass
class CnnPart(Part):
    kind: ClassVar = "cnn"
    featurizer_type: ClassVar = WordFeaturizer
    approximation: ClassVar = "the hidden layer is held as this text set it (gradient times input)"

    name: str
    featurizer: WordFeaturizer
    network: Network

    @property
    def exact(self) -> bool:
        return not self.network.architecture.hidden

    def forward(self, documents: Documents) -> Activations:
        features, ends = self.network.pool(self.featurizer.transform(documents), documents.spans)
        return Activations(self.network.head(features), (features, ends))

    def attribute(
        self, documents: Documents, activations: Activations, directions: np.ndarray
    ) -> Attribution:
        """A filter's term is shared evenly by the words of its winning window."""
        tokens, (features, ends) = documents.tokens(self.featurizer.tokenizer), activations.hidden
        ids, shape = tokens.ids, self.network.architecture
        read = np.flatnonzero(self.featurizer.vocabulary.look_up(tokens.spellings)[ids.values] >= 0)
        windows = np.tile(np.repeat(shape.windows, shape.filters), shape.channels)
        terms = features * self.network.feature_gradients(features, directions)
        values = np.zeros(len(ids.values))
        values[read] = _over_windows(terms, ends, windows, np.searchsorted(read, ids.offsets))
        return Attribution(Ragged(values, ids.offsets), tokens.spans)

    def candidate_phrases(self, per_class: int) -> list[str]:
        return self.featurizer.vocabulary.words[:_COMMON_WORDS]

    def shrunk(self, share: float) -> CnnPart:
        """It forgets its rarest words."""
        words = self.featurizer.vocabulary.words
        words = words[: ceil(share * len(words))]
        featurizer = replace(self.featurizer, vocabulary=Vocabulary(words))
        return CnnPart(self.name, featurizer, coarsened(self.network, len(words)))

    def keras_logits(self, inputs: dict[str, Any]) -> Any:
        from docsort.models.parts.cnn.graphs import stock_logits

        return stock_logits(self.network, inputs["ids"], prefix=f"{self.name}_")

    def onnx(self, text: OnnxText) -> OnnxPart:
        return cnn_graph(text, self.featurizer.tokenizer, self.featurizer.vocabulary, self.network)

    def state(self) -> tuple[Config, Weights]:
        architecture = self.network.architecture
        return asdict(architecture), unpack(architecture, self.network.weights)

    @classmethod
    def from_state(
        cls, name: str, featurizer: WordFeaturizer, config: Config, weights: Weights, classes: int
    ) -> Self:
        architecture = Architecture(**config)
        check_shapes(weights, stock_shapes(architecture, len(featurizer.vocabulary), classes))
        return cls(name, featurizer, Network(architecture, pack(architecture, weights)))


def padded_ids(ids: Ragged, width: int = 1) -> np.ndarray:
    """The stock graph's input: (documents, at least `width`) of id + 1, with 0 on the right."""
    lengths = ids.lengths
    padded = np.zeros((len(ids), lengths.max(initial=width)), np.int32)
    padded[np.arange(padded.shape[1]) < lengths[:, None]] = ids.values + 1
    return padded


@kernel
def _over_windows(
    terms: np.ndarray, ends: np.ndarray, windows: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """`terms` and `ends` are (documents, filters), and `windows` (filters,). Gives (words,)."""
    values = np.zeros(offsets[-1])
    for row in range(len(terms)):
        for unit in range(len(windows)):
            end = offsets[row] + ends[row, unit] + 1
            start, stop = max(end - windows[unit], offsets[row]), min(end, offsets[row + 1])
            for at in range(start, stop):
                values[at] += terms[row, unit] / (stop - start)
    return values
