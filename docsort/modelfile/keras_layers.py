"""The first and last layers of every model's graph."""

from pathlib import Path
from typing import Any

import keras
import numpy as np

from docsort.features.documents import Documents
from docsort.modelfile.loading import read_manifest
from docsort.modelfile.manifest import Manifest
from docsort.models.parts.base import Shape


@keras.saving.register_keras_serializable("docsort.layers")
class TextInputs(keras.layers.Layer):
    """Strings in; the arrays that the parts read out, each as `outputs` gives its dtype and shape.

    It runs docsort's own featurizers, and carries the manifest as assets.
    """

    def __init__(self, outputs: list[list[Any]], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_jit = False
        self._contents = _Contents([(dtype, tuple(shape)) for dtype, shape in outputs])

    @property
    def labels(self) -> list[Any]:
        """The class of each of the model's outputs."""
        return list(self._contents.manifest.labels)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "outputs": [[dtype, list(shape)] for dtype, shape in self._contents.outputs]
        }

    def set_assets(self, assets: dict[str, bytes]) -> None:
        self._contents.assets, self._contents.manifest = assets, read_manifest(assets)

    def save_assets(self, dir_path: str) -> None:
        for name, data in self._contents.assets.items():
            (Path(dir_path) / name).write_bytes(data)

    def load_assets(self, dir_path: str) -> None:
        self.set_assets({file.name: file.read_bytes() for file in Path(dir_path).iterdir()})

    def compute_output_spec(self, texts: Any) -> list[keras.KerasTensor]:
        return [keras.KerasTensor(shape, dtype) for dtype, shape in self._contents.outputs]

    def call(self, texts: Any) -> list[Any]:
        import tensorflow as tf  # Only running it needs that backend; building and saving do not.

        dtypes, shapes = zip(*self._contents.outputs, strict=True)

        def run(strings: np.ndarray) -> list[np.ndarray]:
            documents = Documents([text.decode(errors="replace") for text in strings.ravel()])
            arrays = self.arrays(self._contents.manifest, documents)
            return [a.astype(dtype, copy=False) for a, dtype in zip(arrays, dtypes, strict=True)]

        tensors = tf.nest.flatten(tf.numpy_function(run, [texts], list(dtypes)))
        return [tf.ensure_shape(t, shape) for t, shape in zip(tensors, shapes, strict=True)]

    def arrays(self, manifest: Manifest, documents: Documents) -> list[np.ndarray]:
        found = [
            (p.featurizer.inputs, p.featurizer.keras_inputs(documents)) for p in manifest.parts
        ]
        gating = (
            [manifest.lexicon.coverage(documents)] if manifest.gate and manifest.lexicon else []
        )
        return [arrays[name] for names, arrays in found for name in names] + gating


class _Contents:
    """A plain object, so that Keras does not track and walk every word in it."""

    manifest: Manifest

    def __init__(self, outputs: list[tuple[str, Shape]]) -> None:
        self.outputs = outputs
        self.assets: dict[str, bytes] = {}


@keras.saving.register_keras_serializable("docsort.layers")
class BlendLogits(keras.layers.Layer):
    """`Blend` as a layer: a list of (documents, classes) logits in, and their weighted sum out."""

    def build(self, input_shape: Any) -> None:
        parts, classes = len(input_shape), input_shape[0][-1]
        self.gains = self.add_weight(shape=(parts,), initializer="ones", name="gains")
        self.shifts = self.add_weight(shape=(classes,), initializer="zeros", name="shifts")

    def compute_output_shape(self, input_shape: Any) -> Any:
        return input_shape[0]

    def call(self, logits: list[Any]) -> Any:
        return keras.ops.sum(keras.ops.stack(logits, axis=-1) * self.gains, axis=-1) + self.shifts


@keras.saving.register_keras_serializable("docsort.layers")
class EarlyExit(keras.layers.Layer):
    """A cascade's `Gate` as a layer: [its logits, coverage, the whole blend's logits] in."""

    def __init__(self, certainty: float, coverage: float, multilabel: bool, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.certainty, self.coverage, self.multilabel = certainty, coverage, multilabel

    def compute_output_shape(self, input_shape: Any) -> Any:
        return input_shape[0]

    def call(self, inputs: list[Any]) -> Any:
        (quick, coverage, whole), ops = inputs, keras.ops
        if self.multilabel:
            certainty = ops.prod(ops.sigmoid(ops.abs(quick)), axis=1)
        else:
            certainty = ops.max(ops.softmax(quick), axis=1)
        early = ops.logical_and(certainty >= self.certainty, coverage >= self.coverage)
        return ops.where(early[:, None], quick, whole)
