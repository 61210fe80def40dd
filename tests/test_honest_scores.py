"""Overlap, copies and calibration. Labels here are random unless a test says otherwise."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from docsort import TextClassifier
from docsort.evaluation.scoring import evaluate
from docsort.features.copies import copy_keys
from docsort.models.recipes import published_recipe
from docsort.models.settings import MODELS, Settings
from docsort.models.training.data import TrainingData
from docsort.models.training.fitting import fit_classifier

QUICK = ("train", "--model", "nbsvm")


def invented(count, seed=0):
    rng = np.random.default_rng(seed)
    return ["".join(rng.choice(list("abcdefghijklmnop"), 7)) for _ in range(count)]


@pytest.fixture(scope="module")
def noise():
    words = invented(500)
    texts = [" ".join(words[i : i + 5]) for i in range(0, 500, 5)]
    return texts, np.random.default_rng(1).choice(["a", "b"], 100).tolist()


def test_copies_are_judged_by_their_words():
    same = [
        "Don't send the e-mail",
        "dont send the email.",
        "“Don’t send the e-mail!”",
        "<p>DON&#39;T <b>send</b> the e-mail</p>",
        "> **Don't** send\nthe e-mail…",
    ]
    others = ["Do send the e-mail", "the e-mail don't send", "ok 👍", "ok 👎", ":)", ":(", ""]
    assert len(set(copy_keys(same))) == 1
    assert len(set(copy_keys([same[0], *others]))) == 1 + len(others)


def test_near_copies_stay_on_one_side_and_are_listed(run, table, noise):
    forms = "{}", "{}!", '"{}"', "<i>{}</i>."
    texts = [form.format(text) for text in noise[0] for form in forms]
    table("d.csv", text=texts, label=np.repeat(noise[1], 4))
    assert run(*QUICK, "--data", "d.csv", "--json").json["accuracy"] < 0.75
    assert len(run("audit", "--data", "d.csv", "--json").json["problems"]["duplicate"]) == 300


@pytest.mark.parametrize("fitted_by", ["command", "python"])
def test_overlap_is_found_without_the_training_file(run, table, noise, fitted_by):
    texts, labels = noise
    if fitted_by == "python":
        TextClassifier("nbsvm").fit(texts[:60], labels[:60]).save("model.keras")
    else:
        data = table("d.csv", text=texts[:60], label=labels[:60])
        run(*QUICK, "--data", data, "--test-size", 0)
        data.unlink()
    table("later.csv", text=[f"{text.upper()}." for text in texts[::-1]], label=labels[::-1])
    table("new.csv", text=[f"{text.upper()}." for text in texts[:59:-1]], label=labels[:59:-1])
    mixed, new = (
        run("evaluate", "--data", name, "--json").json for name in ("later.csv", "new.csv")
    )
    assert (mixed["rows"], mixed["rows_in_training"], new["rows_in_training"]) == (100, 60, 0)
    assert mixed["accuracy_on_new_rows"] == new["accuracy"] < mixed["accuracy"]
    assert mixed["automation"] == new["automation"]
    assert mixed["on_new_rows"]["classes"] == new["classes"]
    first, rest = run("evaluate", "--data", "later.csv").out.split("\n", 1)
    assert first.startswith("60 of the 100 rows overlap")
    assert rest == run("evaluate", "--data", "new.csv").out
    run("evaluate", "--data", "later.csv", "--report", "r.html")
    assert f"<strong>{new['accuracy']:.1%}</strong>" in Path("r.html").read_text(encoding="utf-8")


def test_groups_count_across_test_and_later_files(run, table, noise):
    texts, labels = noise
    threads = [f"T{i}" if i % 10 else "" for i in range(100)]
    table("a.csv", thread=threads[:60], text=[f"{t} first" for t in texts[:60]], label=labels[:60])
    table("b.csv", thread=threads, text=[f"{t} second" for t in texts], label=labels)
    flags = "--data", "a.csv", "--test", "b.csv", "--group-column", "thread", "--json"
    for result in (
        run(*QUICK, *flags),
        run("evaluate", "--json"),
        run("evaluate", "--data", "b.csv", "--json"),
    ):
        assert result.json["rows_in_training"] == 54
        assert result.json["accuracy_on_new_rows"] < 0.8
    assert len(run("audit", *flags).json["problems"]["also_in_test"]) == 54


def test_training_rows_alone_give_no_score_and_no_comparison(run, table, noise):
    table("d.csv", text=noise[0], label=noise[1])
    run(*QUICK, "--data", "d.csv", "--test-size", 0)
    assert run("evaluate", "--data", "d.csv").out.startswith("No honest score")
    found = run("evaluate", "--data", "d.csv", "--json").json
    assert (found["automation"], found["accuracy_on_new_rows"]) == ([], None)
    table("half.csv", text=noise[0][:50], label=noise[1][:50])
    run(*QUICK, "--data", "half.csv", "--test-size", 0, "--out", "half.keras")
    assert "Each row is in" in run("evaluate", "model.keras", "half.keras", "--data", "d.csv").err
    shutil.copy("half.keras", "twin.keras")
    compared = run("evaluate", "twin.keras", "half.keras", "--data", "d.csv", "--json").json
    assert (compared["rows"], compared["rows_in_training"]) == (50, 50)


def test_format_1_says_when_it_cannot_tell(run, table):
    table("d.csv", text=["a parcel", "a bill"], label=["x", "y"])
    model = Path(__file__).with_name("fixtures") / "format_1_single.keras"
    result = run("evaluate", model, "--data", "d.csv", "--json")
    assert result.json["rows_in_training"] is None
    assert "cannot be told" in result.err


def hinted(rows, seed, rare=0.5):
    """One word is right about the label three times in four. The others only invite overfitting."""
    rng, words = np.random.default_rng(seed), invented(300)
    labels = rng.random(rows) < rare
    hints = np.where(labels ^ (rng.random(rows) < 0.25), "good", "bad")
    return [" ".join([hint, *rng.choice(words, 5)]) for hint in hints], labels.tolist()


def overconfidence(fitted, rare=0.5):
    found = evaluate(fitted.classifier_, *hinted(3000, 1, rare))
    return found.scores.confidence.mean() - found.right.mean()


@pytest.mark.parametrize("model", MODELS)
def test_every_models_confidence_is_calibrated(model):
    small = {"dimensions": 30, "filters": 16} if model.endswith("cnn") else {}
    # The final fit has more rows than those that calibrated it, which makes it a little modest.
    assert -0.08 < overconfidence(TextClassifier(model, **small).fit(*hinted(1300, 0))) < 0.03


@pytest.mark.parametrize("options", [{"metric": "macro-f1"}, {"class_weight": "balanced"}])
def test_favouring_rare_classes_leaves_confidence_true(options):
    fitted = TextClassifier("nbsvm", **options).fit(*hinted(2000, 0, rare=0.15))
    scores = fitted.classifier_.score((test := hinted(3000, 1, rare=0.15))[0])
    rare = scores.chosen[:, 1]
    assert rare.mean() > 0.1
    assert scores.confidence[rare].mean() == pytest.approx(np.array(test[1])[rare].mean(), abs=0.06)


def test_tscnn_by_default_leaves_rows_their_words():
    rng, words = np.random.default_rng(0), invented(6000)
    texts = [" ".join(rng.choice(words, 6)) for _ in range(4000)]
    labels = [i % 2 for i in range(4000)]
    for k, emptied in (None, False), (200, True):
        model = TextClassifier("tscnn", ndm_k=k, epochs=1, dimensions=4).fit(
            texts[500:], labels[500:]
        )
        assert (model.classifier_.score(texts[:500]).known.mean() < 0.98) == emptied


def test_a_published_recipe_keeps_every_word_and_every_row(tickets):
    data, recipe = TrainingData(*tickets), published_recipe("lsa-cnn")
    fitted = fit_classifier(Settings("lsa-cnn", epochs=1), data, recipe=recipe)
    (part,) = fitted.parts
    assert set(part.featurizer.vocabulary.words) == set(part.featurizer.tokenizer(tickets[0]).words)
    assert (fitted.record.validation_rows, fitted.blend.gains.tolist()) == (0, [1.0])
