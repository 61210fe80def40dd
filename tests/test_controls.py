"""What a researcher can set."""

from dataclasses import fields

import keras
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import log_softmax

import docsort
from docsort import InputError, TextClassifier
from docsort.models.parts.cnn import trainer
from docsort.models.parts.cnn.hardware import Hardware
from docsort.models.recipes import RECIPES
from docsort.models.settings import Options

SMALL = {"dimensions": 16, "filters": 8}
GENERAL = {"model", "metric", "class_weight"}


@pytest.fixture(scope="module")
def halves(tickets):
    texts, labels = tickets
    return (texts[:220], labels[:220]), (texts[220:], labels[220:])


@pytest.fixture(params=[False, True], ids=["fast", "stock"])
def either_path(request, monkeypatch):
    monkeypatch.setattr(trainer, "choose_hardware", lambda *_: Hardware(stock=request.param))


class Spy(keras.callbacks.Callback):
    def on_train_begin(self, logs=None):
        self.epochs, self.steps, self.weights = [], 0, []

    def on_train_batch_end(self, batch, logs=None):
        self.steps += 1

    def on_epoch_end(self, epoch, logs=None):
        self.epochs.append((epoch, dict(logs)))
        self.weights.append(self.model.get_layer("conv_1").get_weights()[0])


def test_every_option_reaches_some_part():
    specs = [spec for recipe in RECIPES.values() for spec in recipe.parts]
    read = set().union(*(spec.with_options({"encoder": "auto"}).reads() for spec in specs))
    assert {field.name for field in fields(Options)} - GENERAL <= read


def test_flags_shape_the_network(run):
    flags = "--filters 7 --dimensions 9 --dropout 0.4 --l2 0.001 --max-words 50 --epochs 1"
    assert "no effect" not in run("train", "--model", "lsa-cnn", *flags.split()).err
    (part,) = docsort.load("model.keras").classifier_.parts
    shape = part.network.architecture
    assert (shape.filters, shape.dimensions, shape.dropout, shape.l2) == (7, 9, 0.4, 0.001)
    assert part.network.words == 50


@pytest.mark.parametrize("model", ["lsa-cnn", "auto"])
def test_batch_size_and_learning_rate_are_taken_as_given(halves, model):
    spy, options = Spy(), {"batch_size": 20, "learning_rate": 0.02, "epochs": 2} | SMALL
    TextClassifier(model, **options).fit(*halves[0], validation_data=halves[1], callbacks=[spy])
    assert spy.steps == 2 * 11
    assert float(spy.model.optimizer.learning_rate) == pytest.approx(0.02)


def test_cost_is_liblinears(run):
    parts = run("train", "--model", "nbsvm", "--cost", 0.01, "--json").json["parts"]
    assert [part["C"] for part in parts] == [0.01, 0.01]


@pytest.mark.parametrize(
    ("arguments", "flags"),
    [
        (
            "nbsvm --filters 3 --tensorboard logs --max-words 5",
            "--filters --tensorboard --max-words",
        ),
        ("lsa-cnn --epochs 1 --cost 2 --ndm-k 5", "--cost --ndm-k"),
        ("lsa-cnn --epochs 1 --vectors v.txt --dimensions 8", "--dimensions"),
        ("lsa-cnn --epochs 1 --device cpu --mixed-precision", "--mixed-precision"),
    ],
)
def test_an_option_with_no_effect_says_so(run, write, arguments, flags):
    write("v.txt", "refund 1 2 3\n")
    lines = run("train", "--model", *arguments.split()).err.splitlines()
    assert {line.split()[1] for line in lines if "no effect" in line} == set(flags.split())


@pytest.mark.parametrize("model", ["lsa-cnn", "auto"])
def test_tensorboard_gets_curves_and_changes_nothing(halves, tmp_path, model):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    plain = TextClassifier(model, epochs=3, **SMALL).fit(*halves[0])
    watched = TextClassifier(model, epochs=3, tensorboard=tmp_path, **SMALL).fit(*halves[0])
    assert (watched.predict_proba(halves[1][0]) == plain.predict_proba(halves[1][0])).all()
    for side in "train", "validation":
        assert len(EventAccumulator(str(tmp_path / side)).Reload().Tensors("epoch_loss")) == 3


def test_seeds_share_a_split(run):
    found = run("train", "--model", "nbsvm", "--seeds", 3, "--json").json
    accuracy = found["seeds"]["accuracy"]
    assert (len(accuracy["values"]), accuracy["values"][0]) == (3, found["accuracy"])
    assert (accuracy["mean"], accuracy["std"]) == pytest.approx(
        (np.mean(accuracy["values"]), np.std(accuracy["values"], ddof=1))
    )
    assert len(set(found["seeds"]["calibration_error"]["values"])) == 3
    assert "Over the seeds (2 runs" in run("train", "--model", "nbsvm", "--seeds", 2).out
    assert "needs rows" in run("train", "--seeds", 2, "--test-size", 0).err


def test_folds_score_every_row_once_and_the_model_learns_from_all(run, table):
    """Only a row's own word tells its label."""
    words = [chr(0x4E00 + i) for i in range(90)]
    table("d.csv", text=[f"{word} x" for word in words * 2], label=list("aab" * 60))
    found = run(
        "train", "--model", "nbsvm", "--data", "d.csv", "--folds", 3, "--seeds", 2, "--json"
    ).json
    assert (found["rows"], found["seeds"]) == (0, None)
    assert found["folds"]["accuracy"]["values"] == pytest.approx([2 / 3] * 6)
    assert sum(docsort.load("model.keras").classifier_.record.class_sizes) == 180
    assert "only" in run("train", "--data", "d.csv", "--folds", 200).err


def test_callbacks_see_keras_logs_and_live_weights(halves, either_path):
    spy = Spy()
    model = TextClassifier("lsa-cnn", epochs=3, **SMALL).fit(*halves[0], callbacks=[spy])
    assert [epoch for epoch, _ in spy.epochs] == [0, 1, 2]
    assert set(spy.epochs[0][1]) == {"loss", "val_loss", "val_accuracy"}
    assert (spy.weights[0] != spy.weights[1]).any()
    assert (model.to_keras().get_layer("network_conv_1").get_weights()[0] == spy.weights[2]).all()


def test_early_stopping_restores_the_weights_that_it_chose(halves, either_path):
    spy, stop = Spy(), keras.callbacks.EarlyStopping("loss", mode="max", restore_best_weights=True)
    model = TextClassifier("lsa-cnn", **SMALL).fit(*halves[0], callbacks=[spy, stop])
    assert len(spy.epochs) == 2
    assert (model.to_keras().get_layer("network_conv_1").get_weights()[0] == spy.weights[0]).all()


@pytest.mark.filterwarnings("ignore:Skipping variable loading for optimizer")
def test_a_scheduler_and_a_checkpoint(halves, either_path, tmp_path):
    spy, path = Spy(), tmp_path / "checkpoint.keras"
    freeze = keras.callbacks.LearningRateScheduler(lambda epoch: 1.0 if epoch < 2 else 0.0)
    callbacks = [spy, freeze, keras.callbacks.ModelCheckpoint(path)]
    TextClassifier("lsa-cnn", epochs=3, **SMALL).fit(*halves[0], callbacks=callbacks)
    assert (spy.weights[0] != spy.weights[1]).any()
    assert (spy.weights[1] == spy.weights[2]).all()
    assert (
        keras.models.load_model(path).get_layer("conv_1").get_weights()[0] == spy.weights[2]
    ).all()


def test_callbacks_without_a_network_are_named(halves, notes):
    TextClassifier("nbsvm").fit(*halves[0], callbacks=[Spy()])
    assert "callbacks has no effect on nbsvm" in notes.text


@pytest.mark.parametrize("model", ["auto", "lsa-cnn"])
def test_validation_data_makes_the_choices_and_is_not_learned(halves, model, notes):
    texts, labels = halves[1]
    marked = [f"{text} zebra" for text in texts] + halves[0][0][:2], labels + halves[0][1][:2]
    fitted = TextClassifier(model, **SMALL).fit(*halves[0], validation_data=marked).classifier_
    assert (fitted.record.validation_rows, sum(fitted.record.class_sizes)) == (80, 220)
    assert not fitted.score(["zebra"]).known
    assert "2 rows that are also training rows" in notes.text


@pytest.mark.parametrize("model", ["nbsvm", "tfidf-lr", "lsa-cnn"])
def test_sample_weights_settle_a_dispute(model):
    texts = [f"disputed w{i % 7} w{i % 11} w{i % 13}" for i in range(400)]
    labels = ["minor" if i % 4 == 0 else "major" for i in range(400)]
    options = {"epochs": 3} | SMALL if model == "lsa-cnn" else {}
    weights = [1200.0 if label == "minor" else 100.0 for label in labels]
    for given, share in (None, 0.25), (weights, 0.8):
        fitted = TextClassifier(model, **options).fit(texts, labels, sample_weight=given)
        assert fitted.predict_proba(texts)[:, 1].mean() == pytest.approx(share, abs=0.12)


def test_equal_weights_change_nothing_and_zero_leaves_a_row_out(trained, tickets):
    fitted = TextClassifier("nbsvm").fit(*tickets, sample_weight=[2] * 240 + [0] * 60)
    assert (fitted.predict_proba(tickets[0]) == trained("nbsvm").predict_proba(tickets[0])).all()
    with pytest.raises(InputError, match="index 1: a weight must be"):
        fitted.fit(["a", "b"], ["x", "y"], sample_weight=[1, -1])


def test_a_weight_column_is_sample_weight(run, table, tickets):
    texts, labels = tickets
    weights = [i % 4 for i in range(300)]
    table("d.csv", text=texts, queue=labels, worth=weights)
    flags = "--model", "nbsvm", "--weight-column", "worth"
    assert run("train", *flags, "--data", "d.csv", "--test-size", 0).status == 0
    expected = TextClassifier("nbsvm").fit(texts, labels, sample_weight=weights)
    assert (docsort.load("model.keras").predict_proba(texts) == expected.predict_proba(texts)).all()
    trained = run("train", *flags, "--data", "d.csv", "--json").json
    assert run("evaluate", "--json").json["accuracy"] == trained["accuracy"]
    table("bad.csv", text=texts[:3], label=labels[:3], worth=[1, "lots", 2])
    assert "row 3: a weight must be" in run("train", *flags, "--data", "bad.csv").err


def test_a_class_weight_dict_favours_its_class_and_is_saved(halves, tmp_path):
    numbered = [int(label == "bug") for label in halves[0][1]]
    plain = TextClassifier("nbsvm").fit(halves[0][0], numbered)
    TextClassifier("nbsvm", class_weight={1: 30}).fit(halves[0][0], numbered).save(
        tmp_path / "m.keras"
    )
    loaded = docsort.load(tmp_path / "m.keras")
    assert loaded.class_weight == {1: 30}
    assert loaded.predict(halves[1][0]).sum() > plain.predict(halves[1][0]).sum()
    with pytest.raises(InputError, match="names 'sales'"):
        TextClassifier("nbsvm", class_weight={"sales": 2}).fit(*halves[0])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_dataframe_of_text_columns(run, table, tickets, frame):
    texts, labels = tickets
    columns = {"subject": [t[:20] for t in texts], "body": [None, *(t[20:] for t in texts[1:])]}
    joined = [texts[0][:20], *(f"{t[:20]}\n{t[20:]}" for t in texts[1:])]
    fitted = TextClassifier("nbsvm").fit(frame(columns), labels)
    expected = TextClassifier("nbsvm").fit(joined, labels).predict_proba(joined)
    wider = frame({"id": range(300), "body": columns["body"], "subject": columns["subject"]})
    assert (fitted.predict_proba(wider) == expected).all()
    with pytest.raises(InputError, match="no 'subject'"):
        fitted.predict(frame({"id": ["1"], "body": ["hi"]}))
    fitted.save("m.keras")
    rows = run("predict", "m.keras", "--data", table("d.csv", **columns)).lines
    assert [row["confidence"] for row in rows] == expected.max(axis=1).tolist()


def test_logits_and_log_probabilities(trained, tickets):
    texts, fitted = tickets[0][240:], trained("nbsvm")
    logs = np.log(fitted.predict_proba(texts))
    np.testing.assert_allclose(fitted.predict_log_proba(texts), logs, atol=1e-9)
    np.testing.assert_allclose(
        log_softmax(fitted.decision_function(texts), axis=1), logs, atol=1e-9
    )
    two = TextClassifier("nbsvm").fit(tickets[0], [label == "bug" for label in tickets[1]])
    assert ((two.decision_function(texts) > 0) == two.predict(texts)).all()
    several = trained("nbsvm", True)
    np.testing.assert_allclose(
        np.exp(several.predict_log_proba(texts)), several.predict_proba(texts)
    )


def test_a_learning_rate_that_diverges_is_named(run, tmp_path):
    result = run("train", "--model", "lsa-cnn", "--learning-rate", 1e30, "--epochs", 2)
    assert (result.status, list(tmp_path.iterdir())) == (2, [])
    assert "Lower --learning-rate" in result.err
