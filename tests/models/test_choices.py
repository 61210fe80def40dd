"""What is settled on validation rows, and the figures that judge it."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import f1_score, recall_score

from docsort import TextClassifier
from docsort.models.keras_losses import log_loss
from docsort.models.metrics import ClassScores, calibration_bins, calibration_error
from docsort.models.parts.base import OutOfFold, PartReport
from docsort.models.parts.cnn import trainer
from docsort.models.policy import to_probabilities
from docsort.models.recipes import AUTO_CNN, RECIPES
from docsort.models.record import TrainingRecord
from docsort.models.settings import Settings
from docsort.models.targets import Targets
from docsort.models.training.blending import fit_blend
from docsort.models.training.data import TrainingData
from docsort.models.training.decisions import prior_shrinkage, tune_thresholds
from docsort.models.training.preparation import prepare_job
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
    return logits, Validation(
        Targets.of(indicators, multilabel), [np.ones(6000, bool)], shifting=True
    )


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


def test_chance_differences_in_class_size_are_evened_out_and_real_ones_kept():
    by_chance = np.random.default_rng(0).multinomial(200, [1 / 20] * 20)
    evened = by_chance * np.exp(prior_shrinkage(by_chance))
    assert evened.std() < by_chance.std() / 2
    assert evened.sum() == pytest.approx(200)
    assert prior_shrinkage(np.array([900, 60, 30, 10])) == pytest.approx([0] * 4, abs=0.02)
    assert not prior_shrinkage(np.array([12, 8])).any()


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
    words = [chr(0x4E00 + i) for i in range(200)]
    texts = [
        f"{'alpha' if i % 2 else 'beta'} {word} {words[i - 4]}" for i, word in enumerate(words)
    ]
    fitted = TextClassifier("nbsvm").fit(texts, labels := [i // 2 % 2 for i in range(200)])
    assert fitted.classifier_.record.validation_rows == 200
    assert fitted.score(words, labels) == 1


def test_a_part_that_does_not_help_is_dropped(notes):
    """Only word order tells the classes apart, and character n-grams cannot see it."""
    texts = [f"{'dog bites man' if i % 2 else 'man bites dog'} w{i // 2}" for i in range(400)]
    fitted = TextClassifier("nbsvm").fit(texts, [i % 2 for i in range(400)]).classifier_
    assert [part.name for part in fitted.parts] == ["word_ngrams"]
    assert "dropped" in notes.text


@pytest.mark.parametrize(("losses", "kept"), [([9, 8, 7.9], 3), ([9, 8, 8.5], 2), ([9, 10], 1)])
def test_a_tuned_network_stops_when_it_stops_gaining_and_keeps_its_best(
    tickets, monkeypatch, losses, kept
):
    coming, seen = iter(losses), []

    def scripted(validation, parts):
        seen.append(parts[0].logits)
        return replace(fit_blend(validation, parts), loss=next(coming))

    monkeypatch.setattr(trainer, "fit_blend", scripted)
    job = prepare_job(Settings(), RECIPES["auto"], TrainingData(*tickets))[0]
    network = AUTO_CNN.trainer(job)
    assert (network.cross_validate().logits == seen[kept - 1]).all()
    report = network.report()
    assert len(report.history) == len(losses)
    assert report.choices["epochs"] == report.history[kept - 1]["epoch"]


def test_a_dropped_networks_history_is_not_the_models():
    dropped = PartReport("network", {}, [{"epoch": 1, "loss": 0.5}], weight=0.0)
    assert TrainingRecord({}, [], parts=[dropped]).history == []
    assert TrainingRecord({}, [], parts=[replace(dropped, weight=0.4)]).history == dropped.history


@pytest.mark.parametrize("multilabel", [False, True])
def test_networks_and_blends_minimise_the_same_loss(multilabel):
    logits, validation = drawn(multilabel)
    weights = np.random.default_rng(0).random(len(logits))
    targets = validation.targets.weighted(list("abcd"), {"b": 3.0}, weights)
    by_row = log_loss(targets)(targets.indicators, logits.astype(np.float32))
    expected = replace(validation, targets=targets).loss(logits)[0]
    assert np.asarray(by_row) @ targets.row_weights == pytest.approx(expected, rel=1e-4)
