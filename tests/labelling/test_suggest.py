import json

import polars as pl
import pytest

from docsort.data.dataset import Dataset
from docsort.splitting import split_dataset


@pytest.fixture
def truth(tickets, table):
    table("pile.csv", id=[f"{i:04}" for i in range(300)], text=tickets[0])
    return dict(zip(*tickets, strict=True))


def read(name):
    return pl.read_csv(name, infer_schema=False)


def fill(name, truth):
    rows = read(name)
    rows.with_columns(label=pl.col("text").replace_strict(truth)).write_csv(name)
    return rows


def test_rounds_go_back_into_suggest_and_train(run, truth, tiny_encoder):
    flags = "--data", "pile.csv", "--encoder", tiny_encoder, "--rows", 50
    assert run("suggest", *flags, "--out", "1.csv").status == 0
    first = fill("1.csv", truth)
    assert first.columns == ["id", "text", "label", "suggested_label", "picked"]
    assert first.select("id", "text").join(read("pile.csv"), on=["id", "text"]).height == 50
    assert (first["label"].null_count(), first["suggested_label"].null_count()) == (50, 50)

    assert run("suggest", *flags, "--data", "1.csv", "--out", "2.csv").status == 0
    second = fill("2.csv", truth)
    assert second.columns == first.columns
    assert (second["label"].null_count(), second["suggested_label"].null_count()) == (50, 0)
    assert not set(first["text"]) & set(second["text"])

    drawn = pl.concat([first, second]).filter(picked="random")["text"]
    split = split_dataset(Dataset(["pile.csv", "1.csv", "2.csv"]), seed=0)
    assert (len(drawn), len(split.fitted) + len(split.test)) == (20, 100)
    assert len(split.test) >= 15 and set(split.test.texts) <= set(drawn)


def test_a_suggestion_is_never_taken_for_a_label(run, truth, write):
    write("classes.txt", "billing\nshipping\n")
    run("suggest", "--data", "pile.csv", "--classes", "classes.txt", "--out", "1.csv")
    assert set(read("1.csv")["suggested_label"]) == {"billing", "shipping"}
    assert run("train", "--data", "1.csv").status == 2


def test_the_inputs_own_label_column_is_left_to_fill(run, table, tickets):
    texts, labels = tickets
    table("some.csv", message=texts, Category=[*labels[:150], *[""] * 150])
    assert "'Category'" in run("suggest", "--data", "some.csv", "--out", "1.csv").err
    rows, truth = read("1.csv"), dict(zip(texts, labels, strict=True))
    assert rows.columns == ["message", "Category", "suggested_label", "picked"]
    assert set(rows["message"]) <= set(texts[150:])
    assert (rows["message"].replace_strict(truth) == rows["suggested_label"]).mean() > 0.6


def test_predictions_are_not_answers(run, truth, saved):
    run("predict", saved("nbsvm"), "--data", "pile.csv", "--out", "predicted.csv")
    run("suggest", "--data", "predicted.csv", "--out", "1.csv", "--rows", 30)
    rows = fill("1.csv", truth)
    assert (rows["label"].null_count(), rows["input_label"].null_count()) == (30, 0)
    corpus = Dataset("1.csv").training_rows()
    assert corpus.labels == [truth[text] for text in corpus.texts]


def test_several_labels_and_other_formats(run, table, tagged, tmp_path):
    table("some.csv", text=tagged[0], tags=["|".join(own) for own in tagged[1][:200]] + [""] * 100)
    for name in "1.jsonl", "1.xlsx", "1.parquet":
        assert run("suggest", "--data", "some.csv", "--out", name, "--rows", 500).status == 0
    rows = list(map(json.loads, (tmp_path / "1.jsonl").read_text("utf-8").splitlines()))
    assert len(rows) == 100
    assert any(len(row["suggested_label"]) == 2 for row in rows)


@pytest.mark.parametrize("texts", [["one"], ["?", "!"], ["=SUM(A1)", "你好", "same", "SAME"]])
def test_tiny_piles(run, table, texts):
    table("pile.csv", text=texts)
    assert run("suggest", "--data", "pile.csv", "--out", "1.csv").status == 0
    assert len(read("1.csv")) == len(set(map(str.lower, texts)))
    assert not read("1.csv")["text"].str.starts_with("=").any()


@pytest.mark.parametrize(
    ("content", "out", "message"),
    [
        ("text,label\nlate,a\nbroken,b\n", "1.csv", "Every text has a label"),
        ("text\n", "1.csv", "no text to label"),
        ("text\nlate\n", "in.csv", "overwrite an input"),
        ("text\nlate\n", "filled.csv", "may hold your labels"),
    ],
)
def test_refusals(run, write, content, out, message):
    write("in.csv", content)
    filled = write("filled.csv", "an hour's work")
    result = run("suggest", "--data", "in.csv", "--out", out)
    assert (result.status, filled.read_text()) == (2, "an hour's work")
    assert message in result.err
