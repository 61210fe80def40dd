"""A fitted linear part."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from math import ceil
from typing import Any, ClassVar, Self

import numpy as np

from docsort.features.documents import Documents
from docsort.features.kernels.ragged import Ragged
from docsort.features.kernels.sparse import SparseRows
from docsort.features.ngrams import NgramSpec, TfidfNgrams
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
)
from docsort.models.parts.linear.model import LinearModel
from docsort.models.parts.linear.pruned import PrunedModel
from docsort.models.parts.linear.pruning import Pruner


def pack_keys(keys: np.ndarray) -> np.ndarray:
    """The steps between keys, first bytes first. Runs of sorted keys then deflate well."""
    return np.diff(keys, prepend=np.uint64(0)).astype("<u8").view(np.uint8).reshape(-1, 8).T.ravel()


def unpack_keys(packed: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(packed.view(np.uint8).reshape(8, -1).T).view("<u8").cumsum()


@dataclass
class NgramFeaturizer(Featurizer):
    """Texts to TF-IDF rows."""

    inputs: ClassVar = {
        "values": ("float32", (None,)),
        "columns": ("int32", (None,)),
        "offsets": ("int64", (None,)),
    }

    tokenizer: Tokenizer
    ngrams: TfidfNgrams

    def transform(self, documents: Documents) -> SparseRows:
        return self.ngrams.transform(documents.tokens(self.tokenizer))

    def keras_inputs(self, documents: Documents) -> Arrays:
        return self.transform(documents)._asdict()

    def known(self, documents: Documents, rows: np.ndarray) -> np.ndarray:
        return documents.tokens(self.tokenizer).take(rows).having(self.ngrams.knows)

    def state(self) -> tuple[Config, Arrays]:
        config = {
            "tokenizer": asdict(self.tokenizer),
            "spec": asdict(self.ngrams.spec),
            "vocabulary": self.ngrams.vocabulary.words,
        }
        return config, {"keys": pack_keys(self.ngrams.keys), "idf": self.ngrams.idf}

    @classmethod
    def from_state(cls, config: Config, arrays: Arrays) -> Self:
        keys, idf = unpack_keys(arrays["keys"]), arrays["idf"].astype(np.float32)
        if keys.shape != idf.shape or not keys.all() or not ((idf > 0) & (idf < 100)).all():
            raise ValueError("the n-grams are not valid")
        spec, vocabulary = NgramSpec(**config["spec"]), Vocabulary.from_json(config["vocabulary"])
        return cls(Tokenizer(**config["tokenizer"]), TfidfNgrams(spec, vocabulary, keys, idf))


@dataclass
class LinearPart(Part):
    kind: ClassVar = "linear"
    featurizer_type: ClassVar = NgramFeaturizer
    quantized: ClassVar = True

    name: str
    featurizer: NgramFeaturizer
    model: LinearModel | PrunedModel

    def forward(self, documents: Documents) -> Activations:
        rows = self.featurizer.transform(documents)
        logits, scales = self.model.forward(rows)
        return Activations(logits, (rows, scales))

    def attribute(
        self, documents: Documents, activations: Activations, directions: np.ndarray
    ) -> Attribution:
        """An n-gram's term is shared evenly by its tokens."""
        tokens, (rows, scales) = documents.tokens(self.featurizer.tokenizer), activations.hidden
        terms = rows._replace(values=self.model.terms(rows, scales * directions))
        values = self.featurizer.ngrams.attribute(tokens, terms)
        return Attribution(Ragged(values, tokens.ids.offsets), tokens.spans)

    def candidate_phrases(self, per_class: int) -> list[str]:
        ngrams = self.featurizer.ngrams
        if ngrams.spec.unit != "word":
            return ngrams.vocabulary.words
        count = min(per_class, len(ngrams))
        # Dividing by the IDF prefers common phrases, which decide more documents.
        weights = self.model.dense().kernel * self.model.gain / ngrams.idf[:, None]
        return ngrams.names(np.unique(np.argpartition(-weights, count - 1, axis=0)[:count]))

    def pruned(self, cells: int | None = None) -> LinearPart:
        """With only that many weights or, by default, those that matter."""
        features, model = self._pruner.pruned(cells)
        ngrams = self.featurizer.ngrams.select(features)
        return LinearPart(self.name, replace(self.featurizer, ngrams=ngrams), model)

    def shrunk(self, share: float) -> LinearPart:
        if isinstance(self.model, LinearModel):
            return self.pruned(None if share == 1 else ceil(share * self._pruner.enough_cells()))
        return self if share == 1 else self.pruned(ceil(share * len(self.model.cell_classes)))

    @cached_property
    def _pruner(self) -> Pruner:
        return Pruner(self.model.dense(), self.featurizer.ngrams.idf)

    def keras_logits(self, inputs: dict[str, Any]) -> Any:
        layer = self.model.keras_layer(name=f"{self.name}_logits", dtype="float32")
        return layer([inputs[name] for name in SparseRows._fields])

    def onnx(self, text: OnnxText) -> OnnxPart:
        from docsort.models.parts.linear.onnx import linear_graph

        return linear_graph(text, self.featurizer.tokenizer, self.featurizer.ngrams, self.model)

    def state(self) -> tuple[Config, Weights]:
        return {}, {"logits": self.model.weights}

    @classmethod
    def from_state(
        cls, name: str, featurizer: NgramFeaturizer, config: Config, weights: Weights, classes: int
    ) -> Self:
        if weights.keys() != {"logits"}:
            raise KeyError("logits")
        arrays = weights["logits"]
        kind = LinearModel if arrays[0].ndim == 2 else PrunedModel
        return cls(name, featurizer, kind.from_weights(arrays, len(featurizer.ngrams), classes))
