"""Check and time the stock-op networks on any Keras backend. Needs no TensorFlow and no corpus."""

import time
from dataclasses import replace

import keras
import numpy as np
from plain_keras import padded_batches

from docsort.features.kernels.ragged import Ragged, offsets_of
from docsort.models.parts.cnn.architecture import Architecture, Weights, initial_weights
from docsort.models.parts.cnn.fast.pooling import table_gradient
from docsort.models.parts.cnn.graphs import from_stock, get_weights, stock_graph
from docsort.models.parts.cnn.network import Network
from docsort.models.recipes import RECIPES

WORDS, CLASSES, DOCUMENTS = 30_000, 20, 5000


def made_up_documents(rng: np.random.Generator) -> list[np.ndarray]:
    """Zipf's law, at about the lengths of film reviews without their stop words."""
    lengths = rng.lognormal(4.6, 0.7, DOCUMENTS).astype(int).clip(1, 1000)
    return [(WORDS ** rng.random(length)).astype(np.int32) - 1 for length in lengths]


def differences(shape: Architecture, weights: Weights, documents: list[np.ndarray]) -> list[float]:
    """From the CPU kernels, in the logits and in the first kernel's gradient. Both are relative."""
    ids = Ragged(np.concatenate(documents), offsets_of(map(len, documents)))
    padded, network = (
        keras.utils.pad_sequences([d + 1 for d in documents], padding="post"),
        Network(shape, weights),
    )
    model = stock_graph(replace(shape, dropout=0.0, l2=0.0), weights)
    logits = model.predict_on_batch(padded), network.logits(ids)
    model.compile(keras.optimizers.SGD(1.0), lambda _, found: len(ids) * found[:, 0])
    model.train_on_batch(padded, np.zeros(len(ids)))
    moved = weights["channel_0"][1] - from_stock(shape, get_weights(model))["channel_0"][1]
    features, ends = network.pool(ids)
    slopes = network.slopes(features, np.eye(CLASSES, dtype=np.float32)[[0] * len(ids)])
    if shape.hidden:  # `slopes` holds the features' length still; the gradient does not.
        unit = features / np.linalg.norm(features, axis=1, keepdims=True)
        slopes -= unit * (unit * slopes).sum(axis=1, keepdims=True)
    slopes *= 1 - features**2 if shape.activation == "tanh" else features > 0
    first = slice(shape.widths[0])
    by_column = table_gradient(shape, slopes[:, first], ends[:, first], ids, WORDS)[1]
    gradients = moved, by_column.to_matrix(WORDS) @ weights["channel_0"][0]
    return [np.linalg.norm(a - b) / np.linalg.norm(b) for a, b in (logits, gradients)]


def documents_a_second(model: keras.Model, optimizer: str, documents: list[np.ndarray]) -> float:
    """In length buckets of 50. The first pass compiles each shape, and is not counted."""
    batches = [
        (np.pad(ids, ((0, 0), (0, 2 ** (ids.shape[1] - 1).bit_length() - ids.shape[1]))), labels)
        for ids, labels in padded_batches(documents, np.arange(len(documents)) % CLASSES, None)
    ]
    model.compile(optimizer, keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    times = []
    for _ in range(4):
        started = time.perf_counter()
        model.fit((batch for batch in batches), verbose=0, shuffle=False)
        times.append(time.perf_counter() - started)
    return len(documents) / float(np.median(times[1:]))


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    documents = made_up_documents(rng)
    print(f"Keras {keras.__version__} on {keras.backend.backend()}")
    print("| Network | Logits differ | Gradient differs | float32, docs/s | bfloat16, docs/s |")
    for name in "lsa-cnn", "kim-cnn", "scnn", "auto":
        recipe = RECIPES[name].network
        assert recipe
        shape = recipe.architecture
        vectors = rng.normal(0, 0.06, (WORDS, shape.dimensions)).astype(np.float32)
        weights = initial_weights(shape, vectors, CLASSES, rng)
        cells = [f"{error:.0e}" for error in differences(shape, weights, documents[:50])]
        for precision in "float32", "mixed_bfloat16":
            model = stock_graph(shape, weights, precision=precision)
            cells.append(f"{documents_a_second(model, recipe.schedule.optimizer, documents):,.0f}")
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
