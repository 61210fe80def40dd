"""Thresholds that a model keeps, and applies unless it is told otherwise."""

import numpy as np
import pytest

import docsort
from docsort import TextClassifier
from docsort.common.errors import InputError

TRAIN = "train", "--model", "nbsvm", "--data", "rows.csv"


def noisy_rows(size, seed=0):
    """Texts with a `fruit` are always labelled by it, and the others at random."""
    rng = np.random.default_rng(seed)
    labels, clear = rng.integers(2, size=size), rng.random(size) < 0.6
    filler = rng.choice([f"word{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"], (size, 6))
    fruit = np.where(clear, np.array(["apple", "pear"])[labels], "")
    return [" ".join(row) for row in np.column_stack([fruit, filler])], labels.tolist()


@pytest.mark.parametrize("multilabel", [False, True])
def test_the_guaranteed_threshold_is_stored_and_holds_on_fresh_rows(multilabel, table, run):
    def labelled(name, size, seed):
        texts, labels = noisy_rows(size, seed)
        cells = [["a", "a;b"][label] for label in labels] if multilabel else labels
        table(name, text=texts, label=cells)
        return [[["a"], ["a", "b"]][label] for label in labels] if multilabel else labels

    labelled("rows.csv", 3000, 0)
    truth, flags = labelled("new.csv", 2000, 1), ["--label-separator", ";"] * multilabel
    summary = run(*TRAIN, *flags, "--target-accuracy", 0.98, "--json").json
    (line,) = (line for line in summary["automation"] if line["target_accuracy"] == 0.98)
    assert summary["threshold"] == line["threshold"] > 0.5
    rows = run("predict", "model.keras", "--data", "new.csv").lines
    right = [
        r["label"] == own for r, own in zip(rows, truth, strict=True) if r["label"] is not None
    ]
    assert np.mean(right) >= 0.98
    assert 1100 < len(right) < 1300
    scored = run("evaluate", "--data", "new.csv", "--json").json
    assert scored["min_confidence"]["coverage"] == len(right) / 2000
    rows = run("predict", "model.keras", "--data", "new.csv", "--min-confidence", 0).lines
    assert None not in [row["label"] for row in rows]


def test_too_few_rows_claim_nothing_and_predict_says_so(run):
    notes = run("train", "--model", "nbsvm", "--target-accuracy", 0.99).err
    assert "cannot guarantee 99% accuracy: that would take about" in notes
    assert docsort.load("model.keras").classifier_.policy.min_confidence is None
    assert "nothing is guaranteed" in run("predict", "model.keras", "my parcel").err


def test_min_confidence_and_max_novelty_are_stored_without_test_rows(run):
    flags = "--test-size", 0, "--min-confidence", 0.999999, "--max-novelty", 1
    assert run("train", "--model", "nbsvm", *flags).status == 0
    (row,) = run("predict", "model.keras", "the champions reach the final").lines
    assert (row["label"], row["status"]) == (None, "unsure")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ((98,), "from 0.5 to below 1"),
        ((1,), "from 0.5 to below 1"),
        ((0.9, "--test-size", 0), "needs held-out rows"),
        ((0.9, "--min-confidence", 0.5), "only one"),
    ],
)
def test_a_target_that_cannot_be_tried_is_refused_before_training(flags, cause, run):
    result = run("train", "--target-accuracy", *flags)
    assert (result.status, cause in result.err, "Training" in result.err) == (2, True, False)


def test_python_guarantees_on_new_rows_only_and_calibrating_drops_it(notes):
    (texts, labels), fresh = noisy_rows(1000), noisy_rows(1000, 1)
    model = TextClassifier("nbsvm").fit(texts, labels)
    assert model.guarantee(texts, labels, 0.95).classifier_.policy.min_confidence is None
    unsure = [row["label"] is None for row in model.guarantee(*fresh, 0.95).decide(fresh[0])]
    assert 0.25 < np.mean(unsure) < 0.45
    assert len(model.predict(fresh[0])) == 1000
    assert model.calibrate(*fresh).classifier_.policy.min_confidence is None
    assert "guaranteed threshold is dropped" in notes.text
    with pytest.raises(InputError, match="min_confidence must be from 0 to 1"):
        model.decide(texts, min_confidence=80)
