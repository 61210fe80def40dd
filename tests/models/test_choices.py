"""What is settled on validation rows, and the figures that judge it."""

import numpy as np
import pytest
from sklearn.metrics import f1_score, recall_score

from docsort import TextClassifier
from docsort.models.metrics import ClassScores, calibration_bins, calibration_error
from docsort.models.parts.base import OutOfFold
from docsort.models.policy import to_probabilities
from docsort.models.targets import Targets
from docsort.models.training.blending import fit_blend
from docsort.models.training.thresholds import tune_thresholds
from docsort.models.training.validation import Validation


def drawn(multilabel=False, shift=0.0):
    """True logits, and validation rows whose classes were drawn from them."""
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (6000, 4)) + shift
    chances = to_probabilities(logits, multilabel)
    if multilabel:
        indicators = rng.random(logits.shape) < chances
    else:
        indicators = rng.multinomial(1, chances).astype(bool)
    return logits, Validation(Targets(indicators, multilabel), [np.ones(6000, bool)], shifting=True)


@pytest.mark.parametrize("multilabel", [False, True])
def test_a_blend_finds_the_true_gain_and_ignores_noise(multilabel):
    logits, validation = drawn(multilabel)
    noise = np.random.default_rng(1).normal(0, 2, logits.shape)
    blend = fit_blend(validation, [OutOfFold(logits / 3, 1.0), OutOfFold(noise, 1.0)]).blend
    assert blend.gains == pytest.approx([3, 0], abs=0.12)


def test_tuned_thresholds_beat_one_half_on_rare_labels():
    logits, validation = drawn(multilabel=True, shift=np.array([0, -3, -5, -6]))
    found = to_probabilities(logits, multilabel=True)
    chosen = tune_thresholds(validation, logits, "macro-f1").choose(found)
    tuned, plain = (ClassScores.of(validation.truth, c).macro_f1 for c in (chosen, found > 0.5))
    assert tuned > plain + 0.03


def test_f1_equals_scikit_learns():
    truth, predicted = np.random.default_rng(0).random((2, 50, 6)) < 0.2
    predicted[:, 0] = False
    scores = ClassScores.of(truth, predicted)
    for average, ours in ("macro", scores.macro_f1), ("micro", scores.micro_f1):
        assert ours == pytest.approx(f1_score(truth, predicted, average=average))


def test_calibration_error_weighs_each_bin_by_its_rows():
    bins = calibration_bins(np.array([1.0, 1.0, 1.0, 0.5]), np.array([True, True, False, True]))
    assert calibration_error(bins) == pytest.approx(3 / 4 * 1 / 3 + 1 / 4 * 0.5)


def lopsided(seed, rows=1500):
    """One row in twelve is rare, and its telling word is only a hint."""
    rng = np.random.default_rng(seed)
    rare = rng.random(rows) < 1 / 12
    hinted = rng.random(rows) < np.where(rare, 0.8, 0.12)
    return [
        f"{'hint' if h else 'plain'} w{rng.integers(9)} w{rng.integers(9)} w{rng.integers(9)}"
        for h in hinted
    ], rare


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("nbsvm", {"metric": "macro-f1"}),
        ("tfidf-lr", {"metric": "macro-f1"}),
        ("nbsvm", {"class_weight": "balanced"}),
        ("tfidf-lr", {"class_weight": "balanced"}),
        ("lsa-cnn", {"class_weight": "balanced", "epochs": 2}),
    ],
)
def test_rare_classes_can_be_served(model, options):
    texts, rare = lopsided(1)
    plain = TextClassifier(model, epochs=options.get("epochs")).fit(*lopsided(0))
    served = TextClassifier(model, **options).fit(*lopsided(0))
    assert (
        recall_score(rare, served.predict(texts)) > recall_score(rare, plain.predict(texts)) + 0.2
    )


def test_a_tuned_model_learns_from_its_validation_rows_too():
    texts = [f"{'alpha' if i % 2 else 'beta'} own{i}word" for i in range(200)]
    fitted = TextClassifier("nbsvm").fit(texts, [i // 2 % 2 for i in range(200)]).classifier_
    assert fitted.record.validation_rows == 200
    own = fitted.parts[0].featurizer.ngrams.vocabulary.look_up([text.split()[1] for text in texts])
    assert np.abs(fitted.parts[0].model.kernel[own]).min() > 0


def test_a_part_that_does_not_help_is_dropped(notes):
    """Only word order tells the classes apart, and character n-grams cannot see it."""
    texts = [f"{'dog bites man' if i % 2 else 'man bites dog'} w{i // 2}" for i in range(400)]
    fitted = TextClassifier("nbsvm").fit(texts, [i % 2 for i in range(400)]).classifier_
    assert [part.name for part in fitted.parts] == ["word_ngrams"]
    assert "dropped" in notes.text
