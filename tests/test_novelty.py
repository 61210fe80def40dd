"""Texts that are out of scope, and batches that are unlike the training rows."""

import zipfile

import numpy as np
import pytest

import docsort
from docsort import TextClassifier
from docsort.features.documents import Documents
from docsort.models.novelty import Evidence, Novelty

SPORT = "Striker nets a late winner as the champions reach the cup final"


def evidence(rng, rows):
    return Evidence.of(rng.normal(size=(rows, 4)), rng.uniform(size=rows))


@pytest.mark.parametrize("rows", [16, 150, 5000])
def test_no_more_than_the_stated_share_of_texts_in_scope_is_flagged(rows):
    rng, shares = np.random.default_rng(0), []
    for _ in range(100):
        novelty = Novelty.fit(evidence(rng, rows), np.zeros(rows, bool), 4)(evidence(rng, 500))
        shares.append([np.mean(novelty > 0.99), np.mean(novelty > 0.9), novelty.mean()])
    flagged, tenth, mean = np.mean(shares, axis=0)
    assert flagged < 0.0125
    assert 0.1 - 1 / rows - 0.01 < tenth < 0.125
    assert mean == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(
    ("model", "multilabel"), [("nbsvm", False), ("nbsvm", True), ("auto", False)]
)
def test_an_off_topic_text_keeps_its_label_unless_a_threshold_is_in_force(
    trained, tickets, model, multilabel
):
    fitted = trained(model, multilabel)
    (row,) = fitted.decide([SPORT])
    assert (row["status"], row["label"]) == ("out_of_scope", fitted.predict([SPORT])[0])
    assert row["novelty"] > 0.99
    (row,) = fitted.decide([SPORT], min_confidence=0.01)
    assert (row["status"], row["label"]) == ("out_of_scope", None)
    assert fitted.decide([SPORT], max_novelty=1)[0]["status"] == "ok"
    usual = fitted.decide(tickets[0][240:])
    assert sum(row["status"] == "out_of_scope" for row in usual) <= 2
    assert 0.3 < np.mean([row["novelty"] for row in usual]) < 0.7


def test_novelty_is_saved_and_does_not_depend_on_the_batch(trained, saved, tickets):
    texts = [*tickets[0][240:], SPORT, "zzqx"]
    together = docsort.load(saved("auto")).decide(texts)
    assert together == [trained("auto").decide([text])[0] for text in texts]
    assert together[-1] == {
        "label": None,
        "confidence": None,
        "status": "no_known_text",
        "novelty": None,
    }


def test_an_encoder_tells_by_the_nearest_centre_and_stores_no_row(tiny_encoder, tickets, tmp_path):
    texts = [
        f"{text[:20]} {['giraffe', 'violin'][i % 2]} app app" for i, text in enumerate(tickets[0])
    ]
    model = TextClassifier(encoder=tiny_encoder).fit(texts[:90], [0, 1] * 45)
    part = model.classifier_.parts[-1]
    inside, outside = (
        part.forward(Documents(own)).nearness for own in (texts[90:], tickets[0][:50])
    )
    assert np.median(outside) < np.quantile(inside, 0.05)
    assert model.classifier_.novelty.means[-1] == pytest.approx(inside.mean(), rel=0.3)
    model.save(tmp_path / "m.keras")
    with zipfile.ZipFile(tmp_path / "m.keras") as archive:
        (size,) = (
            member.file_size for member in archive.infolist() if "centres" in member.filename
        )
    assert size == 2 * part.runtime.architecture.width * 4


def test_calibrating_ranks_among_the_new_rows(tickets):
    model = TextClassifier("nbsvm").fit(tickets[0][:150], tickets[1][:150])
    model.calibrate(tickets[0][150:], tickets[1][150:])
    found = sorted(row["novelty"] for row in model.decide(tickets[0][150:]))
    np.testing.assert_allclose(found, np.arange(150) / 151, atol=0.01)


@pytest.mark.parametrize("kind", ["usual", "small", "novel", "one class"])
def test_predict_says_when_a_large_batch_is_unlike_training(kind, saved, tickets, table, run):
    texts, labels = tickets[0][240:], tickets[1][240:]
    batch = {
        "usual": texts * 10,
        "small": [SPORT] * 100,
        "novel": texts * 8 + [SPORT] * 100,
        "one class": [text for text, label in zip(texts, labels, strict=True) if label == "bug"]
        * 30,
    }[kind]
    table("new.csv", text=batch)
    notes = run("predict", saved("nbsvm"), "--data", "new.csv", "--out", "out.csv").err
    assert ("novelty above 0.99" in notes) == (kind == "novel")
    assert ("mix of classes differs ('bug' is" in notes) == (kind == "one class")
