import subprocess
import sys
from functools import partial

import polars as pl
import pytest


@pytest.mark.parametrize("model", ["auto", "tfidf-lr", "kim-cnn", "scnn"])
def test_rows_with_no_known_feature_get_no_label(run, saved, table, model):
    texts = ["refund\nplease", "", "   ", "\x01\x02", "qqzzx xkcdq", "?!", "parcel"]
    table("in.csv", id=range(7), text=texts)
    rows = run("predict", saved(model), "--data", "in.csv").lines
    assert [row["text"] or "" for row in rows] == texts
    assert [row["status"] for row in rows] == ["ok", *["no_known_text"] * 5, "ok"]
    assert [row["label"] is None for row in rows] == [False, *[True] * 5, False]


def test_min_confidence_and_top(run, saved, trained):
    texts = ["I was charged twice on my invoice", "the"]
    chances = trained("nbsvm").predict_proba(texts)
    threshold = chances.max(axis=1).mean()
    sure, unsure = run(
        "predict", saved("nbsvm"), *texts, "--top", 2, "--min-confidence", threshold
    ).lines
    assert (sure["label"], sure["status"]) == ("billing", "ok")
    assert (unsure["label"], unsure["status"]) == (None, "unsure")
    assert [entry["confidence"] for entry in unsure["top"]] == sorted(chances[1])[:-3:-1]


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("o.csv", pl.read_csv),
        ("o.jsonl", pl.read_ndjson),
        ("o.parquet", pl.read_parquet),
        ("o.xlsx", partial(pl.read_excel, engine="openpyxl")),
    ],
)
def test_every_output_keeps_the_inputs_columns(run, saved, trained, table, tickets, name, read):
    texts, labels = tickets
    table("in.csv", text=texts, label=labels, note=["kept"] * 300)
    assert run("predict", saved("nbsvm"), "--data", "in.csv", "--out", name).status == 0
    written = read(name)
    assert written.columns == [
        "text",
        "input_label",
        "note",
        "label",
        "confidence",
        "status",
        "novelty",
    ]
    assert written["input_label"].to_list() == labels
    assert written["label"].to_list() == trained("nbsvm").predict(texts).tolist()


def test_the_columns_of_training_are_used_again(run, table, tickets):
    texts, labels = tickets
    table("d.csv", subject=texts, body=["see the subject line above"] * 300, queue=labels)
    columns = ["--text-column", "subject", "--text-column", "body", "--label-column", "queue"]
    run("train", "--model", "nbsvm", "--data", "d.csv", *columns)
    rows = run("predict", "model.keras", "--data", "d.csv").lines
    assert sum(row["label"] == row["queue"] for row in rows) > 280


def test_multi_label_rows_are_lists(run, saved):
    text = "I was charged twice on my invoice. The parcel's delivery tracking is stuck."
    assert run("predict", saved("nbsvm", True), text).lines[0]["label"] == ["billing", "shipping"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--data in.csv --out in.csv", "overwrite an input"),
        ("--data in.csv --out out.pdf", ".xlsx"),
        ("text --data in.csv", "either"),
        ("in.csv", "is a file"),
    ],
)
def test_mistakes(run, saved, write, arguments, message):
    source = write("in.csv", "text\nhello\n")
    result = run("predict", saved("nbsvm"), *arguments.split())
    assert (result.status, result.out, source.read_text()) == (2, "", "text\nhello\n")
    assert message in result.err


def test_a_closed_pipe_ends_quietly(saved, write):
    lines = write("in.txt", "my parcel is late\n" * 50_000)
    command = [sys.executable, "-m", "docsort", "predict", saved("nbsvm")]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with lines.open() as stdin, subprocess.Popen(command, stdin=stdin, **pipes) as process:
        assert b'"shipping"' in process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize(
    "arguments", ["--help", "train --help", "predict MODEL hello", "evaluate MODEL --data sample"]
)
def test_only_training_imports_tensorflow(python, saved, arguments):
    arguments = [saved("auto") if word == "MODEL" else word for word in arguments.split()]
    result = python("-X", "importtime", "-m", "docsort", *arguments)
    imported = {line.split("|")[-1].strip() for line in result.err.splitlines()}
    assert result.status == 0
    assert "typer" in imported
    assert not imported & {"tensorflow", "keras", "sklearn"}
