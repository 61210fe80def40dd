"""Check and time the networks and the encoder on any Keras backend, without a corpus."""

import time
from dataclasses import replace

import keras
import numpy as np
from common import median_seconds, print_table

from docsort.data.dataset import SAMPLE, Dataset
from docsort.features.kernels.ragged import Ragged, offsets_of
from docsort.models.keras_weights import set_weights
from docsort.models.parts.cnn.architecture import initial_weights
from docsort.models.parts.cnn.batches import Batches
from docsort.models.parts.cnn.graphs import stock_model
from docsort.models.parts.cnn.hardware import choose_hardware
from docsort.models.parts.cnn.loop import StockLoop
from docsort.models.parts.cnn.network import Network
from docsort.models.parts.cnn.part import padded_ids
from docsort.models.parts.cnn.spec import CnnSpec
from docsort.models.parts.encoder.architecture import quantize
from docsort.models.parts.encoder.graph import sentence_vectors, symbolic_inputs
from docsort.models.parts.encoder.hub import load_encoder
from docsort.models.parts.encoder.runtime import Runtime
from docsort.models.parts.encoder.tuning import Tuner
from docsort.models.policy import one_hot
from docsort.models.recipes import AUTO_CNN, KIM_CNN, LSA_CNN, SCNN
from docsort.models.targets import Targets, encode_labels

WORDS, CLASSES, DOCUMENTS = 30_000, 20, 5000
NETWORKS = {"lsa-cnn": LSA_CNN, "kim-cnn": KIM_CNN, "scnn": SCNN, "auto": AUTO_CNN}


def made_up_documents(rng: np.random.Generator) -> Ragged:
    """Zipf's law, at about the lengths of film reviews without their stop words."""
    lengths = rng.lognormal(4.6, 0.7, DOCUMENTS).astype(int).clip(1, 1000)
    return Ragged((WORDS ** rng.random(lengths.sum())).astype(np.int32) - 1, offsets_of(lengths))


def figures(spec: CnnSpec, ids: Ragged, rng: np.random.Generator) -> list[str]:
    """The logits' relative difference from the CPU kernels', then the speed at each precision."""
    shape, rows = spec.architecture, np.arange(len(ids))
    vectors = rng.normal(0, 0.06, (WORDS, shape.dimensions)).astype(np.float32)
    network = Network(shape, initial_weights(shape, vectors, CLASSES, rng))
    some = ids.section(0, 50)
    ours, theirs = network.logits(some), stock_model(network).predict_on_batch(padded_ids(some))
    cells = [f"{np.linalg.norm(ours - theirs) / np.linalg.norm(ours):.0e}"]
    batches = Batches(ids, Targets.of(one_hot(rows % CLASSES, CLASSES)), rows, spec.schedule, True)
    for precision in "float32", "mixed_bfloat16":
        loop = StockLoop(network, batches, replace(choose_hardware(), precision=precision), seed=0)
        list(loop.epoch(16))  # The first pass compiles each shape.
        cells.append(f"{len(ids) / median_seconds(lambda loop=loop: list(loop.epoch(16))):,.0f}")
    return cells


def encoder_figures() -> list[str]:
    """On the bundled sample: the least cosine with the 8-bit runtime's vectors, and tuning."""
    rows, checkpoint = Dataset(SAMPLE).training_rows(), load_encoder("auto")
    windows, inputs = checkpoint.subwords.cut(rows.texts), symbolic_inputs()
    model = keras.Model(inputs, sentence_vectors(checkpoint.architecture, inputs))
    set_weights(model, checkpoint.weights)
    ours = Runtime(checkpoint.architecture, quantize(checkpoint.weights)).vectors(windows)
    cosine = (ours * model.predict_on_batch(windows.padded())).sum(axis=1).min()
    tuner, seconds = Tuner(checkpoint, encode_labels(rows.labels)[1], "auto", 0), []
    for _ in range(2):  # The first run compiles.
        started = time.perf_counter()
        tuner.tune(windows, ours, np.arange(len(rows)), epochs=4)
        seconds.append(time.perf_counter() - started)
    speed = 4 * windows.tokens.sum() / seconds[1]
    return [f"{cosine:.4f}", f"{seconds[0] - seconds[1]:.0f}", f"{speed:,.0f}"]


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    ids = made_up_documents(rng)
    print(f"Keras {keras.__version__} on {keras.backend.backend()}")
    print_table(["Least cosine", "Compiling, s", "Tuning, tokens/s"], [encoder_figures()])
    print_table(
        ["Network", "Logits differ by", "float32, docs/s", "Mixed bfloat16, docs/s"],
        ([f"`{name}`", *figures(spec, ids, rng)] for name, spec in NETWORKS.items()),
    )
