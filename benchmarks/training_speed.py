"""Documents a second in training: the fast path, and plain Keras on the same ids."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from common import median_seconds, read_split

from docsort.features.kernels.ragged import Ragged, offsets_of
from docsort.features.ndm import select_by_ndm
from docsort.features.pretrained import random_vectors
from docsort.features.vocabulary import Vocabulary
from docsort.models.parts.cnn.architecture import initial_weights
from docsort.models.parts.cnn.spec import CnnSpec
from docsort.models.recipes import RECIPES
from docsort.models.targets import Targets, encode_labels

_DOCUMENTS = 1500


@dataclass(frozen=True)
class Work:
    """A random sample of a corpus, cut at the 95th percentile of length."""

    spec: CnnSpec
    words: int
    documents: list[np.ndarray]
    targets: Targets
    width: int


def prepare(model: str, corpus: Path) -> Work:
    train, spec = read_split(corpus)[0], RECIPES[model].parts[0]
    assert isinstance(spec, CnnSpec)
    tokens, targets = spec.tokenizer(train.texts), encode_labels(train.labels)[1]
    if spec.ndm:
        k = 10_000 if corpus.name == "20news" else 1000  # The paper's two values.
        vocabulary = select_by_ndm(tokens, targets.indicators, k)
    else:
        vocabulary = Vocabulary.fit(tokens, spec.max_words)
    ids = vocabulary.encode(tokens)
    width = max(int(np.percentile(ids.lengths, 95)), 8)
    rows = np.random.default_rng(0).permutation(len(ids))[:_DOCUMENTS]
    documents = [ids[row][:width] for row in rows]
    return Work(spec, len(vocabulary), documents, targets.take(rows), width)


def ours(work: Work, device: str = "cpu", mixed_precision: bool = False) -> float:
    from docsort.models.parts.cnn.batches import Batches
    from docsort.models.parts.cnn.hardware import choose_hardware
    from docsort.models.parts.cnn.loop import start_loop
    from docsort.models.parts.cnn.network import Network

    shape, rows = work.spec.architecture, np.arange(len(work.documents))
    vectors = random_vectors(work.words, shape.dimensions)
    weights = initial_weights(shape, vectors, work.targets.classes, np.random.default_rng(0))
    ids = Ragged(np.concatenate(work.documents), offsets_of(map(len, work.documents)))
    hardware = choose_hardware(device, mixed_precision)
    batches = Batches(ids, work.targets, rows, work.spec.schedule, hardware.stock)
    loop = start_loop(Network(shape, weights), batches, hardware, 0)
    list(loop.epoch(16))
    return len(rows) / median_seconds(lambda: list(loop.epoch(16)))


def plain(work: Work, buckets: bool, onednn: bool) -> float:
    """oneDNN makes some cases three times as fast, and others slower."""
    assert "tensorflow" not in sys.modules
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = str(int(onednn))
    import keras
    import tensorflow as tf
    from plain_keras import padded_batches, plain_network

    from docsort.models.parts.cnn.objective import keras_optimizer

    model = plain_network(work.spec.architecture, work.words, work.targets.classes)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras_optimizer(work.spec.schedule, dense_gradients=True), loss)
    labels = work.targets.indicators.argmax(axis=1)
    batches = padded_batches(work.documents, labels, None if buckets else work.width)
    shapes = (
        tf.TensorSpec((None, None if buckets else work.width), "int32"),
        tf.TensorSpec((None,), "int64"),
    )
    dataset = tf.data.Dataset.from_generator(lambda: batches, output_signature=shapes).cache()
    dataset = dataset.apply(tf.data.experimental.assert_cardinality(len(batches)))
    list(dataset)
    model.fit(dataset.take(len(batches) if model.jit_compile else 2), verbose=0, shuffle=False)
    return len(labels) / median_seconds(lambda: model.fit(dataset, verbose=0, shuffle=False))
