"""A fitted linear part."""

from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

import numpy as np

from docsort.features.documents import Documents
from docsort.features.kernels.ragged import Ragged
from docsort.features.kernels.sparse import SparseRows
from docsort.features.ngrams import NgramSpec, TfidfNgrams
from docsort.features.tokens import Tokenizer
from docsort.features.vocabulary import Vocabulary
from docsort.models.parts.base import (
    Activations,
    Arrays,
    Attribution,
    Config,
    Featurizer,
    Part,
    Weights,
    check_shapes,
)
from docsort.models.parts.linear.model import LinearModel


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
        return config, {"keys": self.ngrams.keys, "idf": self.ngrams.idf}

    @classmethod
    def from_state(cls, config: Config, arrays: Arrays) -> Self:
        keys, idf = arrays["keys"].astype(np.uint64), arrays["idf"].astype(np.float32)
        if keys.shape != idf.shape or not keys.all() or not ((idf > 0) & (idf < 100)).all():
            raise ValueError("the n-grams are not valid")
        spec, vocabulary = NgramSpec(**config["spec"]), Vocabulary.from_json(config["vocabulary"])
        return cls(Tokenizer(**config["tokenizer"]), TfidfNgrams(spec, vocabulary, keys, idf))


@dataclass
class LinearPart(Part):
    kind: ClassVar = "linear"
    featurizer_type: ClassVar = NgramFeaturizer

    name: str
    featurizer: NgramFeaturizer
    model: LinearModel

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
        weights = self.model.kernel * self.model.gain / ngrams.idf[:, None]
        return ngrams.names(np.unique(np.argpartition(-weights, count - 1, axis=0)[:count]))

    def keras_logits(self, inputs: dict[str, Any]) -> Any:
        from docsort.models.parts.linear.layer import LinearScores

        shapes = [list(array.shape) for array in self.model.weights]
        layer = LinearScores(shapes, name=f"{self.name}_logits", dtype="float32")
        return layer([inputs[name] for name in SparseRows._fields])

    def state(self) -> tuple[Config, Weights]:
        return {}, {"logits": self.model.weights}

    @classmethod
    def from_state(
        cls, name: str, featurizer: NgramFeaturizer, config: Config, weights: Weights, classes: int
    ) -> Self:
        arrays = weights["logits"]
        one_column = classes == 2 and arrays[0].shape[1:] == (1,)
        table = (len(featurizer.ngrams), 1 if one_column else classes)
        shapes: list[tuple[int, ...]] = [table, (classes,), (classes,), table]
        check_shapes(weights, {"logits": shapes[: max(len(arrays), 3)]})
        return cls(name, featurizer, LinearModel.from_weights(arrays))
