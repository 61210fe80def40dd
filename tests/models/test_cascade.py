"""Texts that skip the encoder, and those on which it runs again with finer rounding."""

from dataclasses import replace

import keras
import numpy as np
import pytest

import docsort
import docsort.layers
from docsort import TextClassifier
from docsort.features.documents import Documents
from docsort.models.parts.encoder.part import EncoderPart
from docsort.models.policy import Policy
from docsort.models.training import blending, screening


@pytest.fixture(scope="module", params=[False, True])
def model(request, tiny_encoder, tickets, tagged):
    """The tiny encoder knows nothing, so it is kept by force, and a loose gate is allowed."""
    texts, labels = tagged if request.param else tickets
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blending, "_FEWEST_ROWS_TO_DROP_A_PART", 1000)
        patch.setattr(screening, "_FEWEST_ROWS_FOR_A_CASCADE", 90)
        patch.setattr(screening, "_CERTAINTIES", [0.6])
        patch.setattr(screening, "_MOST_REGRET", 1)
        return TextClassifier(encoder=tiny_encoder).fit(texts[:95], labels[:95])


def test_the_encoder_reads_only_what_the_others_are_unsure_of(model, tickets, monkeypatch):
    texts, read, forward = tickets[0][100:], set(), EncoderPart.forward
    classifier = model.classifier_
    whole = replace(classifier, cascade=None).score(texts).logits
    monkeypatch.setattr(
        EncoderPart, "forward", lambda self, own: read.update(own.texts) or forward(self, own)
    )
    early = classifier.forward(Documents(texts)).early
    assert 0.2 < early.mean() < 0.9
    assert read == set(np.array(texts)[~early].tolist())
    scores = classifier.score(texts)
    assert (scores.logits == whole).all(axis=1).tolist() == (~early).tolist()
    assert scores.confidence[early].mean() > 0.6
    assert model.decide(texts) == [model.decide([text])[0] for text in texts]


def test_unusual_words_keep_a_sure_text_from_exiting_early(model):
    sure = "I was charged twice on my invoice, billing refund my card payment"
    texts = Documents([sure, sure + " qj xz vk zq jx kv wq xj" * 2])
    classifier = model.classifier_
    gate = classifier.cascade.gate._replace(certainty=0)
    loose = replace(classifier, cascade=replace(classifier.cascade, gate=gate))
    assert loose.forward(texts).early.tolist() == [True, False]


def test_the_file_has_the_cascade_for_docsort_and_for_keras(model, tickets, tmp_path):
    texts, path = tickets[0][100:], tmp_path / "m.keras"
    model.save(path)
    assert docsort.load(path).decide(texts) == model.decide(texts)
    scores = model.classifier_.score(texts)
    found = keras.models.load_model(path)(np.array(texts, object)).numpy()
    assert (model.classifier_.policy.choose(found) == scores.chosen).all()
    exact = model.classifier_.forward(Documents(texts)).early
    exact |= model.classifier_.policy.margins(scores.logits) < 0.1
    np.testing.assert_allclose(found[exact], scores.probabilities[exact], atol=2e-4)


def test_an_explanation_is_of_the_parts_that_answered(model, tickets):
    texts, classifier = tickets[0][100:130], model.classifier_
    cheap = replace(
        classifier, parts=classifier.parts[:-1], blend=classifier.cascade.blend, cascade=None
    )
    early = np.array(texts)[classifier.forward(Documents(texts)).early].tolist()
    ours, theirs = model.explain(early), TextClassifier().adopt(cheap).explain(early)
    for one, other in zip(ours, theirs, strict=True):
        assert (one["phrases"], one["bias"]) == (other["phrases"], other["bias"])
    assert early


def test_no_gate_opens_where_it_would_change_labels():
    whole, coverage = np.tile([6.0, 0.0], (1000, 1)), np.ones(1000)
    assert screening._widest_gate(Policy(), whole, whole, coverage).certainty == 0.98
    cheap = whole.copy()
    cheap[:5] = 0, 4.3  # Wrong at a certainty of 0.987.
    assert screening._widest_gate(Policy(), cheap, whole, coverage).certainty == 0.99
    cheap[:5] = 0, 9
    assert screening._widest_gate(Policy(), cheap, whole, coverage) is None


def test_margins_are_the_distance_to_another_answer():
    logits = np.array([[3.0, 1.0, -4.0], [-2.0, -2.5, -9.0]])
    assert Policy().margins(logits).tolist() == [2, 0.5]
    assert Policy([0.5] * 3).margins(logits).tolist() == [1, 0.5]
    assert Policy([0.5] * 3, at_least_one=False).margins(logits).tolist() == [1, 2]
