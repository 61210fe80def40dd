"""Import this before `keras.models.load_model`: it registers the layers of a docsort model."""

from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from docsort.modelfile.manifest import Manifest, from_assets
from docsort.models.fast_layer import WindowPool
from docsort.models.linear_layer import LinearScores

__all__ = ["LinearScores", "TextFeatures", "WindowPool"]


@keras.saving.register_keras_serializable("docsort.layers")
class TextFeatures(keras.layers.Layer):
    """Strings in; `[ids, offsets]`, then `[values, columns, offsets]` for each TF-IDF block, out.

    It runs docsort's own featuriser, and carries the model's words and labels as assets.
    """

    def __init__(self, blocks: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.blocks = blocks
        self._types = ("int32", "int64", *("float32", "int32", "int64") * blocks)
        self.supports_jit = False
        self._contents = _Contents({})

    @property
    def labels(self) -> list[Any]:
        """The class of each of the model's outputs."""
        return list(self._contents.manifest.labels)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"blocks": self.blocks}

    def set_assets(self, assets: dict[str, bytes]) -> None:
        self._contents = _Contents(assets)
        self._contents.manifest = from_assets(assets)

    def save_assets(self, dir_path: str) -> None:
        for name, data in self._contents.assets.items():
            (Path(dir_path) / name).write_bytes(data)

    def load_assets(self, dir_path: str) -> None:
        self.set_assets({file.name: file.read_bytes() for file in Path(dir_path).iterdir()})

    def compute_output_spec(self, texts: Any) -> list[keras.KerasTensor]:
        return [keras.KerasTensor((None,), dtype) for dtype in self._types]

    def call(self, texts: tf.Tensor) -> list[tf.Tensor]:
        arrays = tf.numpy_function(self._featurise, [texts], list(self._types))
        return [tf.ensure_shape(array, (None,)) for array in arrays]

    def _featurise(self, texts: np.ndarray) -> list[np.ndarray]:
        featuriser = self._contents.manifest.featuriser
        tokens = featuriser.tokenizer([text.decode(errors="replace") for text in texts.ravel()])
        ids = featuriser.vocabulary.encode(tokens)
        rows = [array for ngrams in featuriser.ngrams for array in ngrams.transform(tokens)]
        arrays = zip([ids.values, ids.offsets, *rows], self._types, strict=True)
        return [array.astype(dtype, copy=False) for array, dtype in arrays]


class _Contents:
    """A plain object, so that Keras does not track and walk every word in it."""

    manifest: Manifest

    def __init__(self, assets: dict[str, bytes]) -> None:
        self.assets = assets
