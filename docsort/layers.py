"""Import this before `keras.models.load_model`: it registers the layers of a docsort model."""

from typing import Any

import keras
import numpy as np

from docsort.features.documents import Documents
from docsort.modelfile.keras_layers import BlendLogits, EarlyExit, TextInputs
from docsort.modelfile.manifest import Manifest
from docsort.models.parts.cnn.fast.layer import WindowPool
from docsort.models.parts.cnn.part import WordFeaturizer
from docsort.models.parts.linear.layer import LinearScores, PrunedScores

__all__ = [
    "BlendLogits",
    "EarlyExit",
    "LinearScores",
    "PrunedScores",
    "TextFeatures",
    "TextInputs",
    "WindowPool",
]


@keras.saving.register_keras_serializable("docsort.layers")
class TextFeatures(TextInputs):
    """Format 1's text layer: `[ids, offsets]`, then `[values, columns, offsets]` for each block."""

    def __init__(self, blocks: int, **kwargs: Any) -> None:
        dtypes = "int32", "int64", *("float32", "int32", "int64") * blocks
        super().__init__([[dtype, [None]] for dtype in dtypes], **kwargs)
        self.blocks = blocks

    def get_config(self) -> dict[str, Any]:
        return keras.layers.Layer.get_config(self) | {"blocks": self.blocks}

    def arrays(self, manifest: Manifest, documents: Documents) -> list[np.ndarray]:
        arrays = [np.empty(0), np.empty(0)]
        for part in manifest.parts:
            if isinstance(part.featurizer, WordFeaturizer):
                ids = part.featurizer.transform(documents)
                arrays[:2] = ids.values, ids.offsets
            else:
                arrays += part.featurizer.keras_inputs(documents).values()
        return arrays
