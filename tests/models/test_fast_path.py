"""The fast path against the same networks written plainly in stock Keras layers."""

from dataclasses import replace

import keras
import numpy as np
import pytest
import tensorflow as tf

from docsort.features.kernels.dense import empty_rows
from docsort.features.kernels.ragged import Ragged, offsets_of
from docsort.models.keras_weights import get_weights
from docsort.models.parts.cnn.architecture import initial_weights
from docsort.models.parts.cnn.batches import Batches
from docsort.models.parts.cnn.fast.graph import fast_model
from docsort.models.parts.cnn.fast.layer import WindowPool
from docsort.models.parts.cnn.fast.pooling import Terms, pool
from docsort.models.parts.cnn.fast.word_table import WordTable
from docsort.models.parts.cnn.graphs import stock_model
from docsort.models.parts.cnn.hardware import Hardware
from docsort.models.parts.cnn.layouts import layer_name, pack
from docsort.models.parts.cnn.loop import start_loop
from docsort.models.parts.cnn.network import Network
from docsort.models.parts.cnn.objective import keras_optimizer
from docsort.models.parts.cnn.spec import CnnSpec
from docsort.models.recipes import RECIPES
from docsort.models.targets import Targets

WORDS, CLASSES = 40, 3
LENGTHS = [0, 1, 2, 3, 4, 5, 6, 9, 12, 15, 16, 7]  # One length bucket.
NETWORKS = ["lsa-cnn", "kim-cnn", "scnn", "auto"]  # tscnn is scnn on fewer words.


@pytest.fixture(params=NETWORKS)
def recipe(request):
    return next(spec for spec in RECIPES[request.param].parts if isinstance(spec, CnnSpec))


@pytest.fixture
def architecture(recipe):
    l2 = 0.01 if recipe.architecture.l2 else 0.0  # Large enough to see.
    return replace(recipe.architecture, filters=5, dimensions=7, dropout=0.0, l2=l2)


@pytest.fixture
def weights(architecture):
    rng = np.random.default_rng(0)
    start = initial_weights(architecture, np.zeros((WORDS, 7), np.float32), CLASSES, rng)
    return {n: [rng.normal(0, 0.3, a.shape).astype("f4") for a in w] for n, w in start.items()}


@pytest.fixture
def ids():
    """Words repeat between documents but not in one, where equal windows would tie."""
    rng = np.random.default_rng(1)
    rows = [rng.permutation(WORDS)[:length] for length in LENGTHS]
    return Ragged(np.concatenate(rows).astype(np.int32), offsets_of(LENGTHS))


def padded(ids, width=20):
    return np.array([np.pad(ids[i] + 1, (0, width - len(ids[i]))) for i in range(len(ids))])


def assert_same_weights(found, expected, tolerance):
    assert found.keys() == expected.keys()
    for name in expected:
        for ours, theirs in zip(found[name], expected[name], strict=True):
            np.testing.assert_allclose(ours, theirs, atol=tolerance, err_msg=name)


def plain_features(architecture, model, document):
    """One unpadded document through the stock graph's own layers, in the textbook's order."""
    features = []
    for name in architecture.channel_names:
        vectors = model.get_layer(layer_name(architecture, name, "embedding"))(document[None] + 1)
        for window in architecture.windows:
            edges = (window - 1,) * 2 if architecture.wide else (0, max(window - len(document), 0))
            convolve = model.get_layer(layer_name(architecture, name, f"conv_{window}"))
            activated = convolve(keras.layers.ZeroPadding1D(edges)(vectors))
            features.append(keras.layers.GlobalMaxPooling1D()(activated)[0])
    return np.concatenate(features)


def test_outputs(architecture, weights, ids):
    network, stock = Network(architecture, weights), stock_model(Network(architecture, weights))
    logits = network.logits(ids)
    fast = fast_model(Network(architecture, weights))([ids.values, ids.offsets])
    for other in fast, stock(padded(ids)), stock(padded(ids, 16)), stock(padded(ids, 300)):
        np.testing.assert_allclose(other, logits, atol=1e-5)
    features = network.pool(ids)[0]
    assert not features[0].any()
    for row in range(1, len(ids)):
        np.testing.assert_allclose(
            features[row], plain_features(architecture, stock, ids[row]), atol=1e-5
        )


@pytest.mark.parametrize(("largest", "dtype"), [(5, np.int16), (200, np.float32)])
def test_weights_on_a_grid_pool_exactly_as_floats_do(architecture, weights, ids, largest, dtype):
    """Their products are kept as int16 unless a window's sum could overflow."""
    rng, pooled = np.random.default_rng(2), []
    for name in architecture.channel_names:
        for array in weights[name][:2]:
            array[:] = rng.integers(-largest, largest, array.shape) / 64
        embedding, kernel, bias = weights[name]
        assert WordTable(architecture, embedding, kernel).holding(ids[0]).values.dtype == dtype
        table = empty_rows(WORDS, len(kernel))
        table[:] = embedding @ kernel.T
        pooled.append(pool(architecture, Terms.of(architecture, table), ids, bias))
    maxima, ends = map(np.hstack, zip(*pooled, strict=True))
    expected = np.tanh(maxima) if architecture.activation == "tanh" else maxima.clip(0)
    network = Network(architecture, weights)
    np.testing.assert_array_equal(network.pool(ids)[0], expected)
    np.testing.assert_array_equal(network.pool(ids, locate=True)[1], ends)


def test_gradients(architecture, weights, ids):
    def gradients(model, inputs):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(tf.sin(model(inputs)))
        variables = model.trainable_variables
        for variable, gradient in zip(variables, tape.gradient(loss, variables), strict=True):
            variable.assign(tf.convert_to_tensor(gradient))
        return get_weights(model)

    fast = gradients(fast_model(Network(architecture, weights)), [ids.values, ids.offsets])
    stock = gradients(stock_model(Network(architecture, weights)), padded(ids))
    assert np.abs(fast["channel_0"][0]).max() > 0.01
    assert_same_weights(fast, pack(architecture, stock), 2e-5)


@pytest.mark.parametrize("stock", [False, True], ids=["fast", "stock"])
def test_weights_after_several_steps(recipe, architecture, weights, ids, stock):
    """Each step has other rows, so words sit out steps and must catch up."""
    schedule = replace(recipe.schedule, word_dropout=0.0)
    indicators = np.arange(len(ids))[:, None] % CLASSES == np.arange(CLASSES)
    batches = Batches(ids, Targets.of(indicators), np.arange(0), schedule, padded=stock)
    loop = start_loop(Network(architecture, weights), batches, Hardware(stock), 0)
    model = stock_model(Network(architecture, weights))
    optimizer = keras_optimizer(schedule, dense_gradients=True)
    for rows in map(np.array, ([0, 1, 7, 8], [2, 3], [0], [4, 5, 9], [6, 11], [7, 8, 10])):
        with tf.GradientTape() as tape:
            logits = model(padded(ids)[rows])
            losses = keras.losses.categorical_crossentropy(indicators[rows] * 1.0, logits, True)
            loss = tf.cast(tf.reduce_mean(losses), "float32") + sum(model.losses)
        dense = [tf.convert_to_tensor(g) for g in tape.gradient(loss, model.trainable_variables)]
        optimizer.apply(dense, model.trainable_variables)
        loop.batches = replace(batches, rows=rows)
        assert list(loop.epoch(16)) == [(1, pytest.approx(np.sum(losses), rel=1e-4))]
    found = loop.network().weights
    assert np.abs(found["channel_0"][0] - weights["channel_0"][0]).max() > 2e-3
    assert_same_weights(found, pack(architecture, get_weights(model)), 2e-5)


def test_the_layer_is_rebuilt_from_its_config(architecture, weights):
    layer = fast_model(Network(architecture, weights)).get_layer("channel_0")
    config = keras.saving.serialize_keras_object(layer)
    rebuilt = keras.saving.deserialize_keras_object(config)
    assert isinstance(rebuilt, WindowPool)
    assert (rebuilt.architecture, rebuilt.words) == (architecture, WORDS)
