import numpy as np
import openpyxl
import polars as pl
import pytest

from docsort.evaluation.label_noise import doubts
from docsort.models.policy import one_hot, to_probabilities


def test_each_kind_of_problem_is_found(run, table, tickets):
    texts, labels = tickets
    table(
        "d.csv",
        text=[*texts, texts[0].upper(), texts[1], "", "hi"],
        label=[*labels, labels[0], "odd", "bug", ""],
    )
    table("t.csv", text=[texts[5], "new"], label=[labels[5], "sales"])
    found = run("audit", "--data", "d.csv", "--test", "t.csv", "--json").json
    del found["problems"]["probably_mislabelled"]
    assert found["problems"] == {
        "no_text": [304],
        "no_label": [305],
        "conflicting_labels": [3, 303],
        "duplicate": [302, 303],
        "also_in_test": [7],
    }
    assert found["only_in_test"] == ["sales"]
    assert found["classes"][-1] == {"label": "odd", "rows": 1, "share": 1 / 302}
    assert found["characters"]["longest"] == max(map(len, texts))
    assert "conflicting labels" in run("audit", "--data", "d.csv").out


@pytest.mark.parametrize("multilabel", [False, True])
def test_flipped_labels_come_first_in_a_file_that_can_be_trained_on(
    run, table, tickets, multilabel
):
    texts, labels = tickets[0], list(tickets[1])
    flipped = range(0, 300, 29)
    for i in flipped:
        labels[i] = "bug" if labels[i] == "returns" else "returns"
    table("d.csv", text=texts, label=[f'["{label}"]' for label in labels] if multilabel else labels)
    assert run("audit", "--data", "d.csv", "--out", "fix.csv").status == 0
    written = pl.read_csv("fix.csv")
    assert sorted(written["row"]) == list(range(2, 302))
    assert len({i + 2 for i in flipped} & set(written["row"][: len(flipped)])) >= 7
    trained = run("train", "--model", "nbsvm", "--data", "fix.csv", "--json").json
    assert (trained["train_rows"], trained["multilabel"]) == (300, multilabel)


def drawn(sharpness, rows=4000, classes=8):
    """A calibrated model's logits, and labels that are all sound."""
    rng = np.random.default_rng(0)
    logits = sharpness * rng.normal(size=(rows, classes))
    return logits, (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)


@pytest.mark.parametrize("sharpness", [0.3, 1, 3, 10])
def test_a_models_own_errors_are_not_flagged(sharpness):
    logits, labels = drawn(sharpness)
    assert (doubts(logits, one_hot(labels, 8), False) >= 0.5).mean() < 0.005
    several = np.random.default_rng(1).random(logits.shape) < to_probabilities(logits - 4, True)
    assert (doubts(logits - 4, several, True) >= 0.5).mean() < 0.005


@pytest.mark.parametrize("one_way", [False, True])
def test_wrong_labels_are_flagged_whether_scattered_or_all_one_way(one_way):
    logits, labels = drawn(10)
    rng = np.random.default_rng(1)
    wrong = (rng.random(4000) < 0.2) & (labels == 0) if one_way else rng.random(4000) < 0.05
    labels[wrong] += 1 if one_way else rng.integers(1, 8, wrong.sum())
    doubt = doubts(logits / 1.3, one_hot(labels % 8, 8), False)
    assert wrong[doubt >= 0.5].mean() > 0.85
    assert (doubt[wrong] >= 0.5).mean() > 0.6


def test_a_weak_model_flags_next_to_nothing(run, table, tickets):
    table("d.csv", text=tickets[0][:25], label=tickets[1][:25])
    found = run("audit", "--data", "d.csv", "--json").json
    assert found["agreement"] <= 0.8
    assert found["problems"]["probably_mislabelled"] == []


@pytest.mark.parametrize("texts", [["one", "two"], ["ab", "cd", "ef", "gh"]])
def test_rows_that_share_nothing(run, table, texts):
    table("d.csv", text=texts, label=["a", "b"] * (len(texts) // 2))
    assert run("audit", "--data", "d.csv", "--json").json["most_doubtful"] == []


def test_the_encoder_is_used(run, table, tickets, tiny_encoder):
    table("d.csv", text=tickets[0][:40], label=tickets[1][:40])
    for name, encoder in ("with", tiny_encoder), ("without", "none"):
        result = run("audit", "--data", "d.csv", "--encoder", encoder, "--out", f"{name}.csv")
        assert ("Using the encoder" in result.err) == (name == "with")
    assert not pl.read_csv("with.csv")["doubt"].equals(pl.read_csv("without.csv")["doubt"])


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_the_file_keeps_every_row_and_column(run, table, tickets, suffix):
    columns = {
        "id": [f"{i:04}" for i in range(62)],
        "body": [*tickets[0][:60], " ", "=not labelled yet"],
        "category": [*tickets[1][:60], "bug", ""],
        "doubt": ["mine"] * 62,
    }
    table("d.csv", **columns)
    assert run("audit", "--data", "d.csv", "--out", f"once.{suffix}").status == 0
    assert run("audit", "--data", f"once.{suffix}", "--out", "twice.parquet").status == 0
    found = pl.read_parquet("twice.parquet").rename({"input_doubt": "doubt", "doubt": "new"})
    assert found["problems"][-2:].to_list() == ["no_text", "no_label"]
    assert "input_suggestion" not in found.columns
    assert found.sort("id").select(*columns).fill_null("").to_dict(as_series=False) == columns


def test_a_workbooks_formats_follow_their_rows(run, tickets):
    book = openpyxl.Workbook()
    book.active.append(["text", "label", "cost"])
    for i in range(40):
        book.active.append([tickets[0][i], tickets[1][i], i])
        book.active.cell(i + 2, 3).number_format = "0.00" if i % 2 else "0%"
    book.save("d.xlsx")
    assert run("audit", "--data", "d.xlsx", "--out", "fix.xlsx").status == 0
    costs = openpyxl.load_workbook("fix.xlsx").active["C"][1:]
    assert [cell.number_format for cell in costs] == [
        "0.00" if c.value % 2 else "0%" for c in costs
    ]


def test_inputs_with_other_column_names_give_one_file_to_train_on(run, table, tickets):
    texts, labels = tickets
    table("a.csv", text=texts[:40], label=labels[:40])
    table("b.csv", body=texts[40:80], category=labels[40:80])
    assert run("audit", "--data", "a.csv", "--data", "b.csv", "--out", "fix.csv").status == 0
    before = run("audit", "--data", "a.csv", "--data", "b.csv", "--json").json
    after = run("audit", "--data", "fix.csv", "--json").json
    assert (after["rows"], after["classes"]) == (80, before["classes"])
