"""A fitted encoder part."""

import zlib
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from docsort.features.documents import Documents
from docsort.features.kernels.ragged import Ragged
from docsort.features.onnx.tokens import OnnxText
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
from docsort.models.parts.encoder.architecture import Architecture
from docsort.models.parts.encoder.occlusion import occlusion
from docsort.models.parts.encoder.runtime import Runtime
from docsort.models.parts.encoder.subwords import INPUTS, Subwords

_LONGEST_DEFINITION = 1 << 27  # Bytes.


class Head(NamedTuple):
    kernel: np.ndarray  # (width, classes)
    bias: np.ndarray

    def logits(self, vectors: np.ndarray) -> np.ndarray:
        """Row by row, since one product's rounding would depend on the number of rows."""
        return (vectors[:, None] @ self.kernel)[:, 0] + self.bias


def nearness(vectors: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The cosine with the nearest of `centres`, less 1, times their common length."""
    return nearness_head(centres, vectors.shape[1]).logits(vectors).max(axis=1)


def nearness_head(centres: np.ndarray, width: int) -> Head:
    table = centres.reshape(width, -1)
    return Head(table, -np.linalg.norm(table, axis=0).max())


@dataclass
class SubwordFeaturizer(Featurizer):
    """Texts to windows of pieces. It also carries what the Keras graph does not read."""

    inputs: ClassVar = INPUTS

    subwords: Subwords
    notice: str  # The encoder's source and licence.
    centres: np.ndarray  # Flat, from `class_centres`.

    def keras_inputs(self, documents: Documents) -> Arrays:
        return self.subwords.windows(documents).padded()

    def known(self, documents: Documents, rows: np.ndarray) -> np.ndarray:
        return self.subwords.readable([documents.texts[row] for row in rows])

    def state(self) -> tuple[Config, Arrays]:
        config = asdict(self.subwords)
        files = {
            "tokenizer": zlib.compress(config.pop("definition").encode()),
            "licence": self.notice.encode(),
        }
        arrays = {name: np.frombuffer(data, np.uint8) for name, data in files.items()}
        return config, arrays | {"centres": self.centres}

    @classmethod
    def from_state(cls, config: Config, arrays: Arrays) -> Self:
        try:
            packed = arrays["tokenizer"].tobytes()
            definition = zlib.decompressobj().decompress(packed, _LONGEST_DEFINITION)
        except zlib.error as error:
            raise ValueError("its tokenizer is damaged") from error
        notice, centres = arrays["licence"].tobytes().decode(), arrays["centres"].astype(np.float32)
        return cls(Subwords(definition.decode(), **config), notice, centres)


@dataclass
class EncoderPart(Part):
    """Its `Activations.hidden` are the documents' vectors, at length 1."""

    kind: ClassVar = "encoder"
    featurizer_type: ClassVar = SubwordFeaturizer
    approximation: ClassVar = "the encoder's share comes from leaving out each word (occlusion)"
    quantized: ClassVar = True
    costly: ClassVar = True

    name: str
    featurizer: SubwordFeaturizer
    runtime: Runtime
    head: Head
    words: list[str]  # Some that are common in the training rows, for `candidate_phrases`.

    @property
    def exact(self) -> bool:
        return False

    @cached_property
    def precise(self) -> EncoderPart:
        return replace(self, runtime=replace(self.runtime, precise=True))

    def forward(self, documents: Documents) -> Activations:
        vectors = self.runtime.vectors(self.featurizer.subwords.windows(documents))
        return Activations(
            self.head.logits(vectors), vectors, nearness(vectors, self.featurizer.centres)
        )

    def attribute(
        self, documents: Documents, activations: Activations, directions: np.ndarray
    ) -> Attribution:
        """By occlusion, measured from the empty text."""
        tokens = documents.tokens(self.featurizer.subwords.words)
        empty = self.forward(Documents([""])).logits

        def score(direction: np.ndarray, texts: list[str]) -> np.ndarray:
            return (self.forward(Documents(texts)).logits - empty) @ direction

        spans = Ragged(tokens.spans, tokens.ids.offsets)
        totals = ((activations.logits - empty) * directions).sum(axis=1)
        values = [
            occlusion(text, spans[row], totals[row], partial(score, directions[row]))
            if directions[row].any()
            else np.zeros(len(spans[row]))
            for row, text in enumerate(documents.texts)
        ]
        return Attribution(Ragged(np.concatenate([[], *values]), spans.offsets), tokens.spans)

    def candidate_phrases(self, per_class: int) -> list[str]:
        return self.words

    def keras_logits(self, inputs: dict[str, Any]) -> Any:
        import keras

        from docsort.models.parts.encoder.graph import sentence_vectors

        vectors = sentence_vectors(self.runtime.architecture, inputs, f"{self.name}_", True)
        head = keras.layers.Dense(len(self.head.bias), name=f"{self.name}_head", dtype="float32")
        return head(vectors)

    def onnx(self, text: OnnxText) -> OnnxPart:
        from docsort.models.parts.encoder.onnx import encoder_graph

        return encoder_graph(self, text)

    def state(self) -> tuple[Config, Weights]:
        config = {"architecture": asdict(self.runtime.architecture), "words": self.words}
        return config, self.runtime.weights | {"head": list(self.head)}

    @classmethod
    def from_state(
        cls,
        name: str,
        featurizer: SubwordFeaturizer,
        config: Config,
        weights: Weights,
        classes: int,
    ) -> Self:
        sizes = Architecture(**config["architecture"])
        if sizes.layers > len(weights):
            raise ValueError("its weights do not match its layers")
        # Keras saves an int8 kernel before its bias, but gives and takes them the other way round.
        ordered = {
            layer: [held[1], held[0], held[2]] if len(held) == 3 and held[0].ndim == 2 else held
            for layer, held in weights.items()
        }
        head: list[tuple[int, ...]] = [(sizes.width, classes), (classes,)]
        check_shapes(ordered, sizes.shapes(quantized=True) | {"head": head})
        for layer, held in ordered.items():
            coded = layer == "pieces" or len(held) == 3  # It ends with codes and their scales.
            kinds = ["int8" if coded and array is held[-2] else "float32" for array in held]
            if [array.dtype.name for array in held] != kinds or (coded and held[-1].min() <= 0):
                raise ValueError("its encoder's weights are not 8-bit codes with scales")
        featurizer.subwords.check(sizes.vocabulary, sizes.positions)
        if featurizer.centres.size != sizes.width * classes:
            raise ValueError("its centres do not match its labels")
        own = Head(*ordered.pop("head"))
        return cls(name, featurizer, Runtime(sizes, ordered), own, list(map(str, config["words"])))
