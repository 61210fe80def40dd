import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer

from docsort import InputError, TextClassifier
from docsort.models.settings import MODELS


@pytest.mark.parametrize("model", MODELS)
def test_every_model_learns(trained, tickets, model):
    texts, labels = tickets[0][240:], tickets[1][240:]
    fitted = trained(model)
    found = fitted.predict_proba(texts)
    assert fitted.classes_.tolist() == sorted(set(labels))
    np.testing.assert_allclose(found.sum(axis=1), 1)
    assert (fitted.predict(texts) == fitted.classes_[found.argmax(axis=1)]).all()
    assert fitted.score(texts, labels) == np.mean(fitted.predict(texts) == labels) > 0.7


@pytest.mark.parametrize("model", MODELS)
def test_every_model_learns_several_labels(trained, tagged, model):
    texts, labels = tagged[0][240:], tagged[1][240:]
    predicted = trained(model, True).predict(texts)
    hits = sum(len(set(a) & set(b)) for a, b in zip(predicted, labels, strict=True))
    assert 2 * hits / sum(map(len, predicted + labels)) > 0.55
    assert max(map(len, predicted)) > 1


def test_an_indicator_matrix_comes_back_as_one(tagged):
    indicators = MultiLabelBinarizer().fit_transform(tagged[1])
    fitted = TextClassifier("nbsvm").fit(tagged[0], indicators)
    assert (fitted.predict(tagged[0]) == indicators).mean() > 0.95
    assert fitted.score(tagged[0], indicators) > 0.8


@pytest.mark.parametrize("model", ["auto", "kim-cnn"])
def test_the_seed_decides_the_model(trained, tickets, model):
    texts, labels = tickets[0][:240], tickets[1][:240]
    first = trained(model)
    again = clone(first).fit(texts, labels)
    other = clone(first).set_params(random_state=1).fit(texts, labels)
    assert (again.predict_proba(texts) == first.predict_proba(texts)).all()
    assert (other.predict_proba(texts) != first.predict_proba(texts)).any()


def test_pipelines_cross_validation_and_grid_search(tickets):
    pipeline = make_pipeline(FunctionTransformer(np.char.upper), TextClassifier("nbsvm"))
    assert cross_val_score(pipeline, *tickets, cv=3, scoring="f1_macro").min() > 0.75
    grid = {"model": ["nbsvm", "tfidf-lr"], "class_weight": [None, "balanced"]}
    search = GridSearchCV(TextClassifier(), grid, cv=2, scoring="neg_log_loss", error_score="raise")
    assert search.fit(*tickets).score(*tickets) > -0.3


@pytest.mark.parametrize("model", ["auto", "scnn"])
def test_pickling_and_threads(trained, tickets, model):
    expected = trained(model).predict_proba(tickets[0])
    copy = pickle.loads(pickle.dumps(trained(model)))
    with ThreadPoolExecutor(8) as pool:
        rows = list(pool.map(lambda text: copy.predict_proba([text])[0], tickets[0]))
    assert (np.array(rows) == expected).all()


@pytest.mark.parametrize(
    "wrap",
    [
        tuple,
        np.array,
        pl.Series,
        lambda values: pd.Series(values, index=range(len(values), 0, -1)),
        lambda values: pd.Series(values, dtype="category"),
        lambda values: pd.DataFrame({"only": values}),
    ],
)
def test_any_container_gives_the_same_model(trained, tickets, wrap):
    texts, labels = tickets[0][:240], tickets[1][:240]
    fitted = TextClassifier("nbsvm").fit(wrap(texts), wrap(labels))
    assert (fitted.predict_proba(wrap(texts)) == trained("nbsvm").predict_proba(texts)).all()


@pytest.mark.parametrize("classes", [[3, 7, 10], ["007", "7", "NA"], [False, True], [0.5, 1.5]])
def test_labels_keep_their_values_and_types(classes, tmp_path):
    import docsort

    texts = ["apple pear", "bus train", "cat dog"][: len(classes)]
    TextClassifier("nbsvm").fit(texts, classes).save(tmp_path / "m.keras")
    predicted = docsort.load(tmp_path / "m.keras").predict(texts).tolist()
    assert [(type(x), x) for x in predicted] == [(type(x), x) for x in classes]


def test_refitting_forgets_the_first_fit(tickets):
    estimator = TextClassifier("nbsvm").fit(*tickets).fit(["hot", "cold"], ["x", "y"])
    assert estimator.predict(["cold"]).tolist() == ["y"]
    assert estimator.classes_.tolist() == ["x", "y"]


def test_rows_without_text_or_label_are_left_out_and_named(notes):
    fitted = TextClassifier("nbsvm").fit(["hot", None, "cold", "mild"], ["x", "z", "y", np.nan])
    assert fitted.classes_.tolist() == ["x", "y"]
    assert fitted.score(["hot", "hot", "hot"], ["x", None, "y"], sample_weight=[3, 9, 1]) == 0.75
    assert "2 rows with no text or no label (index 1, 3)" in notes.text


@pytest.mark.parametrize("model", MODELS)
def test_three_rows_give_a_working_model(model, notes):
    texts = ["late parcel", "wrong bill", "parcel lost"]
    fitted = TextClassifier(model, epochs=1).fit(texts, ["post", "pay", "post"])
    assert np.isfinite(fitted.predict_proba(["parcel", ""])).all()
    assert fitted.predict([]).shape == (0,)
    assert "Fewer than 3 training rows for 'pay', 'post'" in notes.text


@pytest.mark.parametrize(
    ("options", "texts", "labels", "message"),
    [
        ({}, "ab", ["x", "y"], "list of texts, not one string"),
        ({}, ["a", "b"], ["x"], "2 texts and 1 label"),
        ({}, ["a", 5], ["x", "y"], "item 1 is of type int"),
        ({}, ["a", "b"], ["x", "x"], "only the class 'x'"),
        ({}, ["a", "b"], ["x", 1], "mix text and numbers"),
        ({}, [], [], "no labels"),
        ({}, [f"t{i}" for i in range(50)], range(50), "look like ids"),
        ({"model": "tfidf-lr"}, ["the", "of"], ["x", "y"], "only stop words"),
        ({"model": "lsa-cnn"}, ["the", "!"], ["x", "y"], "only stop words"),
        ({"model": "cnn"}, ["a", "b"], ["x", "y"], "one of auto, nbsvm"),
        ({"epochs": 0}, ["a", "b"], ["x", "y"], "epochs must be"),
        ({"windows": [2, 2]}, ["a", "b"], ["x", "y"], "different sizes"),
    ],
)
def test_mistakes_in_fitting(options, texts, labels, message):
    with pytest.raises(InputError, match=message):
        TextClassifier(**options).fit(texts, labels)


def test_mistakes_in_predicting(trained):
    with pytest.raises(NotFittedError):
        TextClassifier().predict(["a"])
    with pytest.raises(InputError, match="list of texts"):
        trained("nbsvm").predict("one string")
