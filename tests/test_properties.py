"""What holds for any text."""

import tracemalloc
from functools import cache

import keras
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import docsort
import docsort.layers
from docsort.predictions import predict_columns

WORDS = [
    "refund",
    "Parcel",
    "password",
    "not",
    "crash",
    "<br>",
    "&amp;",
    "é",
    "阴",
    "\0",
    " ",
    "\n",
]
TEXTS = st.lists(st.lists(st.sampled_from(WORDS) | st.text(max_size=8)).map(" ".join), max_size=6)
each_model = pytest.mark.parametrize("model", ["auto", "tfidf-lr", "kim-cnn", "tscnn"])
load_with_keras, load = cache(keras.models.load_model), cache(docsort.load)


@each_model
@given(texts=TEXTS.filter(len))
@example(texts=[""])
def test_keras_and_the_fast_scorer_agree(trained, saved, model, texts):
    found = load_with_keras(saved(model)).predict_on_batch(np.array(texts, dtype=object))
    np.testing.assert_allclose(found, trained(model).predict_proba(texts), atol=1e-5)


@each_model
@given(texts=TEXTS)
@example(texts=["refund", "", "my parcel is late " * 1250, "parcel"])
def test_a_batch_equals_one_at_a_time_and_saving_changes_nothing(trained, saved, model, texts):
    batch = load(saved(model)).predict_proba(texts)
    assert batch.tolist() == [trained(model).predict_proba([text])[0].tolist() for text in texts]


@pytest.mark.parametrize("multilabel", [False, True])
@given(texts=TEXTS, threshold=st.floats(0, 1))
def test_each_row_in_gives_one_row_out(trained, multilabel, texts, threshold):
    columns = predict_columns(
        trained("auto", multilabel).classifier_.limited(threshold), texts, top=2
    )
    assert {len(column) for column in columns.values()} == {len(texts)}
    for label, confidence, status, novelty, _ in zip(*columns.values(), strict=True):
        sure, novel = (confidence or -1) >= threshold, (novelty or 0) > 0.99
        assert (status == "ok", status == "out_of_scope") == (sure and not novel, novel)
        assert (label is not None) == (sure and not (novel and threshold))


@each_model
def test_a_final_newline_changes_nothing_and_no_word_is_cut(trained, model):
    long = "parcel " * 60_000
    texts = ["my refund", "my refund\n", long, long + "refund password crash"]
    found = trained(model).predict_proba(texts)
    assert (found[0] == found[1]).all()
    assert (found[2] != found[3]).any()


def test_one_huge_document_does_not_blow_up_a_batch(trained, tickets):
    texts = [*tickets[0], " ".join(tickets[0]) * 400]
    assert len(texts[-1]) > 10_000_000
    fitted = trained("auto")
    tracemalloc.start()
    found = fitted.predict_proba(texts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * len(texts[-1])
    assert (found[:-1] == fitted.predict_proba(tickets[0])).all()
