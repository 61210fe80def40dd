import polars as pl
import pytest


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
