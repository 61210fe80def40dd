"""Files from one command into the next."""

import polars as pl
import pytest

from docsort import TextClassifier

TRAIN = ("train", "--model", "nbsvm", "--json")


def test_predictions_are_scored_against_the_input_s_labels(run, saved, table, tickets):
    texts, labels = tickets
    table("in.csv", text=texts, label=labels[1:] + labels[:1])
    run("predict", saved("nbsvm"), "--data", "in.csv", "--out", "p.xlsx", "--top", 2)
    scores = [
        run("evaluate", saved("nbsvm"), "--json", "--data", name).json["accuracy"]
        for name in ("in.csv", "p.xlsx")
    ]
    assert scores[0] == scores[1] < 0.9


def test_an_audited_file_trains_the_same_classes(run, table, tickets):
    texts, labels = tickets
    signs = ["-ve" if label == "billing" else "+ve" for label in labels]
    table("in.csv", text=[f"@shop {text}" for text in texts], label=signs)
    run("audit", "--data", "in.csv", "--out", "fixed.csv")
    assert run(*TRAIN, "--data", "fixed.csv", "--test-size", 0).json["labels"] == ["+ve", "-ve"]


def test_every_command_joins_repeated_data(run, table, tickets):
    texts, labels = tickets
    table("a.csv", text=texts[:200], label=labels[:200])
    pl.DataFrame(
        {"body": [*texts[200:], texts[0]], "topic": [*labels[200:], labels[0]]}
    ).write_parquet("b.parquet")
    both = "--data", "a.csv", "--data", "b.parquet"
    trained = run(*TRAIN, *both).json
    assert trained["train_rows"] == 301
    assert run("evaluate", "--json").json["accuracy"] == trained["accuracy"]
    assert run("evaluate", "--json", *both).json["rows"] == 301
    audited = run("audit", "--json", "--out", "fixed.parquet", *both).json
    assert audited["problems"]["duplicate"] == ["b.parquet:101"]
    run("predict", "model.keras", *both, "--out", "p.parquet")
    written = pl.read_parquet("p.parquet")
    assert written["text"].fill_null(written["body"]).to_list() == [*texts, texts[0]]


def test_repeated_label_columns_train_a_multi_label_model(run, table, tickets):
    texts, labels = tickets
    table("a.csv", text=texts, a=labels, b=["long" if len(text) > 70 else "" for text in texts])
    found = run(*TRAIN, "--data", "a.csv", "--label-column", "a", "--label-column", "b").json
    assert (found["multilabel"], set(found["labels"])) == (True, {*labels, "long"})


@pytest.mark.parametrize("exact", [False, True])
def test_files_and_python_find_the_same_classes(run, table, tickets, exact):
    texts, labels = tickets[0], [tickets[1][0].upper(), *tickets[1][1:]]
    table("a.csv", text=texts, label=labels)
    found = run(*TRAIN, "--data", "a.csv", *["--exact-labels"] * exact).json
    fitted = TextClassifier("nbsvm", exact_labels=exact or None).fit(texts, labels)
    assert found["labels"] == fitted.classes_.tolist() == sorted(set(labels[not exact :]))
    assert run("evaluate", "--json").json["accuracy"] == found["accuracy"]
