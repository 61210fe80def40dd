"""The papers' networks as plain Keras, and going on from a saved model."""

from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import docsort
import docsort.layers
from docsort import InputError, PaperNetwork
from docsort.models.parts.cnn.graphs import stock_model

SMALL = {"dimensions": 24, "filters": 12}


@pytest.fixture(scope="module")
def rows(tickets):
    texts, labels = tickets
    return (texts[:220], labels[:220]), (texts[220:], labels[220:])


@pytest.mark.parametrize(
    ("name", "optimizer", "convolutions", "penalised"),
    [
        ("lsa-cnn", "Adadelta", 4, True),
        ("kim-cnn", "Adadelta", 3, False),
        ("tscnn", "RMSprop", 6, False),
    ],
)
def test_a_network_is_compiled_stock_layers(rows, name, optimizer, convolutions, penalised):
    model = PaperNetwork(name, *rows[0], **SMALL).keras_model()
    assert all(type(layer).__module__.startswith("keras.") for layer in model.layers)
    assert sum(isinstance(layer, keras.layers.Conv1D) for layer in model.layers) == convolutions
    assert (type(model.optimizer).__name__, bool(model.losses)) == (optimizer, penalised)


def test_fit_trains_it_and_it_becomes_a_docsort_model(rows, tmp_path, notes):
    network = PaperNetwork("lsa-cnn", *rows[0], batch_size=10, **SMALL)
    model, validation = network.keras_model(), network.dataset(*rows[1])
    history = model.fit(
        network.dataset(),
        epochs=network.epochs,
        validation_data=validation,
        verbose=0,
        shuffle=False,
    )
    assert history.history["val_accuracy"][-1] > 0.7
    network.to_classifier(model)
    assert "not calibrated" in notes.text
    network.to_classifier(model, rows[1]).save(tmp_path / "m.keras")
    notes.clear()
    loaded = docsort.load(tmp_path / "m.keras")
    assert loaded.score(*rows[1]) == pytest.approx(history.history["val_accuracy"][-1], abs=0.08)
    assert (loaded.filters, notes.text) == (12, "")
    with pytest.raises(InputError, match="edited"):
        network.to_classifier(keras.Model(model.input, model.get_layer("logits").output))


def test_several_labels(tagged):
    network = PaperNetwork("kim-cnn", *tagged, batch_size=10, **SMALL)
    model = network.keras_model()
    model.fit(network.dataset(), epochs=10, verbose=0, shuffle=False)
    assert max(map(len, network.to_classifier(model).predict(tagged[0]))) > 1


def test_each_pass_holds_every_row_in_a_new_order(rows):
    dataset = PaperNetwork("lsa-cnn", *rows[0], **SMALL).dataset()
    first, second = (np.vstack([truth for _, truth in dataset]) for _ in range(2))
    assert first.shape == second.shape == (220, 5)
    assert (first != second).any()


def test_a_repeated_word_gets_one_step(rows):
    """RMSprop's first step has one size, whatever the gradient. Unsummed slices would double it."""
    model = PaperNetwork("scnn", *rows[0], **SMALL).keras_model()
    before = model.get_layer("channel_0_embedding").get_weights()[0]
    model.train_on_batch(np.array([[1, 2, 3]] * 4), np.eye(5)[[0] * 4])
    moved = np.abs(model.get_layer("channel_0_embedding").get_weights()[0] - before).max()
    assert moved == pytest.approx(0.001 / 0.1**0.5, rel=0.02)


def test_mistakes(rows):
    with pytest.raises(InputError, match="one of lsa-cnn"):
        PaperNetwork("auto", *rows[0])
    with pytest.raises(InputError, match="'epochs'"):
        PaperNetwork("lsa-cnn", *rows[0], epochs=3)


def test_the_users_keras_json_does_not_change_the_graph(trained, monkeypatch):
    network, ids = trained("scnn").classifier_.parts[0].network, np.array([[3, 1, 4, 0]])
    expected = stock_model(network)(ids)
    keras.config.set_image_data_format("channels_first")
    try:
        np.testing.assert_allclose(stock_model(network)(ids), expected)
    finally:
        keras.config.set_image_data_format("channels_last")


def go_on(source, target, texts, labels):
    model = keras.models.load_model(source)
    classes = model.get_layer("text").labels
    dataset = tf.data.Dataset.from_tensor_slices((texts, list(map(classes.index, labels))))
    model.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy")
    model.fit(dataset.batch(10), verbose=0, shuffle=False)
    model.save(target)
    return model


@pytest.mark.parametrize("name", ["auto", "nbsvm", "lsa-cnn"])
def test_a_saved_model_trains_on_and_says_what_went_stale(
    run, saved, trained, tickets, table, name
):
    texts, labels = tickets
    model = go_on(saved(name), "more.keras", texts[240:270], labels[240:270])
    loaded, expected = docsort.load("more.keras"), model(np.array(texts, dtype=object))
    np.testing.assert_allclose(loaded.predict_proba(texts), expected, atol=1e-4)
    assert np.abs(expected - trained(name).predict_proba(texts)).max() > 0.003
    messages = run("predict", "more.keras", "late parcel").err
    assert "trained further in Keras" in messages
    assert "not calibrated" in messages
    with pytest.raises(InputError, match="was trained on"):
        loaded.calibrate(texts[:50], labels[:50])
    loaded.calibrate(texts[270:], labels[270:]).save("again.keras")
    table("d.csv", text=texts, label=labels)
    result = run("evaluate", "again.keras", "--data", "d.csv", "--json")
    assert (result.json["calibrated"], result.json["rows_in_training"]) == (True, 270)
    assert "trained further in Keras" in result.err


def test_format_1_trains_on_too(run):
    source = Path(__file__).with_name("fixtures") / "format_1_single.keras"
    go_on(source, "more.keras", ["a parcel"], docsort.load(source).classes_.tolist()[:1])
    assert "trained further in Keras" in run("predict", "more.keras", "parcel").err
    assert run("predict", source, "parcel").err == ""


def test_calibrating_undoes_a_wrong_temperature(trained, tickets):
    fitted, (texts, labels) = trained("nbsvm"), (tickets[0][240:], tickets[1][240:])
    blend = fitted.classifier_.blend
    hot = docsort.TextClassifier().adopt(fitted.classifier_)
    hot.classifier_.blend = type(blend)(blend.gains * 10, blend.shifts * 10)
    assert (hot.calibrate(texts, labels).predict(texts) == fitted.predict(texts)).all()
    assert abs(hot.predict_proba(texts).max(axis=1).mean() - hot.score(texts, labels)) < 0.04
    assert (hot.classifier_.blend.gains < 3 * blend.gains).all()
