"""The automation table, and the intervals: what counts as evidence for them."""

from dataclasses import replace

import numpy as np
import pytest

from docsort.data.corpus import Corpus
from docsort.data.options import ReadOptions
from docsort.evaluation.comparison import compare
from docsort.evaluation.intervals import intervals
from docsort.evaluation.scoring import Evaluation
from docsort.evaluation.trials import run_trial
from docsort.models.policy import Policy, one_hot


def numbered(texts, labels, size, **more):
    """`size` different rows, made of `texts`."""
    places = np.arange(size) % len(texts)
    texts, labels = [f"{texts[i]} {n}" for n, i in enumerate(places)], [labels[i] for i in places]
    rows = Corpus(texts, labels, isinstance(labels[0], list), None, [*range(size)], ReadOptions())
    return replace(rows, **more)


def targets(summary):
    return [line["target_accuracy"] for line in summary["automation"]]


@pytest.mark.parametrize("multilabel", [False, True])
def test_a_threshold_as_printed_gives_its_line(run, saved, table, tickets, tagged, multilabel):
    texts, labels = tagged if multilabel else tickets
    rows, model = numbered(texts, labels, 300), saved("nbsvm", multilabel)
    table("d.csv", text=rows.texts, label=rows.labels)
    found = run("evaluate", model, "--data", "d.csv", "--json").json
    line = found["automation"][-1]
    assert line["accuracy"] > line["target_accuracy"]
    assert found["unproven"][-1]["target_accuracy"] == 0.99
    shown = run("evaluate", model, "--data", "d.csv", "--report", "r.html").out
    printed = shown.rsplit("of rows, threshold ", 1)[1].split()[0]
    again = run("evaluate", model, "--data", "d.csv", "--min-confidence", printed, "--json").json
    assert again["min_confidence"].items() <= line.items()


def test_rows_out_of_scope_are_counted_and_never_accepted(run, saved, table, tickets):
    table("d.csv", text=tickets[0][240:], label=tickets[1][240:])
    flags = "evaluate", saved("nbsvm"), "--data", "d.csv", "--min-confidence", 0.01, "--json"
    loose, strict = (run(*flags, "--max-novelty", most).json for most in (1, 0.5))
    assert (loose["out_of_scope"], loose["min_confidence"]["coverage"]) == (0, 1)
    assert strict["out_of_scope"] > 10
    assert strict["min_confidence"]["coverage"] == (60 - strict["out_of_scope"]) / 60
    assert strict["accuracy"] == loose["accuracy"]


def test_three_right_rows_claim_nothing(run, saved, table, tickets):
    table("d.csv", text=[f"{text} today" for text in tickets[0][:3]], label=tickets[1][:3])
    found = run("evaluate", saved("nbsvm"), "--data", "d.csv", "--json").json
    assert (found["accuracy"], found["automation"]) == (1, [])
    assert found["intervals"]["accuracy"] == pytest.approx([0.4385, 1], abs=1e-4)
    needed = [line["rows_needed"] for line in found["unproven"]]
    assert (np.array(needed) >= [29, 59, 149, 299]).all()
    shown = run("evaluate", saved("nbsvm"), "--data", "d.csv").out
    assert "Accuracy 100.0% (43.9 to 100.0)" in shown
    assert f"at 90% accuracy: not proven; that would take {needed[0]} test rows" in shown


def test_only_random_new_unrelated_rows_are_evidence(trained, tickets):
    model = trained("nbsvm").classifier_
    rows = numbered(tickets[0][:240], tickets[1][:240], 240)
    assert targets(run_trial(model, rows).summary())[:2] == [0.9, 0.95]
    for weaker in (
        rows.take(np.arange(240) % 10),
        replace(rows, groups=[str(i % 10) for i in range(240)]),
        replace(rows, chosen=[i >= 10 for i in range(240)]),
        replace(rows, texts=rows.texts[:10] + tickets[0][10:240]),
    ):
        assert targets(run_trial(model, weaker).summary()) == []
    for unknown in {"trained_further": True}, {"fingerprints": None}:
        other = replace(model, record=replace(model.record, **unknown))
        assert targets(run_trial(other, rows).summary()) == []


def test_copies_have_one_vote_in_a_comparison(trained, tickets):
    model = trained("nbsvm").classifier_
    models = {"a": model, "b": replace(model, labels=model.labels[::-1])}
    rows = numbered(tickets[0], tickets[1], 2).take([0, 1] * 50)
    (pair,) = compare({name: run_trial(own, rows) for name, own in models.items()})["pairs"]
    assert pair["only_first"] >= 50
    assert not pair["significant"]


def scored(true, said, classes):
    scores = Policy().apply(one_hot(said, classes).astype(np.float32), np.ones(len(true), bool))
    return Evaluation([*range(classes)], one_hot(true, classes), scores, False)


def test_the_interval_is_wilsons_and_copies_do_not_narrow_it():
    true = np.arange(400) % 2
    evaluation = scored(true, true ^ (np.arange(400) >= 320), 2)
    for ids in np.arange(400), np.arange(1200) % 400:
        found = intervals(evaluation.take(ids), ids)
        assert found["accuracy"] == pytest.approx([0.7580, 0.8363], abs=1e-4)
        assert found["micro_f1"] == pytest.approx(found["accuracy"])


def test_macro_f1s_interval_covers_or_is_withheld():
    rng = np.random.default_rng(0)
    true = rng.choice(4, 100_000, p=[0.6, 0.25, 0.1, 0.05])
    every = scored(true, np.where(rng.random(len(true)) < 0.7, true, rng.permutation(true)), 4)
    draws = [
        intervals(every.take(rows), np.arange(400)) for rows in np.split(np.arange(100_000), 250)
    ]
    low, high = np.array([draw["macro_f1"] for draw in draws]).T
    macro = every.by_class.macro_f1
    assert 0.92 < np.mean((low < macro) & (macro < high)) < 0.99
    assert intervals(every.take(np.arange(30)), np.arange(30))["macro_f1"] is None
