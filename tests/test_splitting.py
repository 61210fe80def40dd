"""Which rows `train` learns from, validates on and tests on."""

import numpy as np
import pytest

from docsort import workflow
from docsort.data.dataset import Dataset
from docsort.data.options import ReadOptions
from docsort.data.splits import hold_out_among, hold_out_latest
from docsort.models.settings import Settings
from docsort.models.training import fitting
from docsort.splitting import split_dataset

DAYS = np.random.default_rng(0).permutation(300)
DATES = [str(np.datetime64("2024-01-01") + day) for day in DAYS]


@pytest.fixture
def jobs(monkeypatch):
    """Those that training prepares."""
    seen, prepare = [], fitting.prepare_job

    def spy(*arguments):
        seen.append((prepared := prepare(*arguments))[0])
        return prepared

    monkeypatch.setattr(fitting, "prepare_job", spy)
    return seen


def test_the_latest_rows_test_and_the_next_latest_validate(tickets, table, jobs):
    path = table("rows.csv", text=tickets[0], label=tickets[1], sent=DATES)
    split = split_dataset(Dataset(path, options=ReadOptions(date_column="sent")), seed=0)
    workflow.train(split, Settings("nbsvm"))
    day_of, (job,) = dict(zip(tickets[0], DAYS, strict=True)), jobs
    assert sorted(map(day_of.get, split.test.texts)) == list(range(240, 300))
    validated = [day_of[job.documents.texts[row]] for row in job.validation.rows]
    assert sorted(validated) == list(range(192, 240))
    assert len(job.training_rows) == 240


def test_evaluate_finds_the_same_latest_rows_and_folds_are_refused(tickets, table, run):
    table("rows.csv", text=tickets[0], label=tickets[1], sent=DATES, same=["2024-05-06"] * 300)
    train = "train", "--model", "nbsvm", "--data", "rows.csv", "--date-column"
    trained = run(*train, "sent", "--json")
    assert "latest rows, from 2024-08-28" in trained.err
    assert run("evaluate", "--json").json["classes"] == trained.json["classes"]
    assert "--folds would test on earlier rows" in run(*train, "sent", "--folds", 3).err
    assert "No rows are later than the others" in run(*train, "same").err


def test_a_date_a_group_and_the_first_row_of_a_class_are_not_parted():
    dates, ids = np.array([1, 2, 3, 4, 5, 5, 5, 6, 8, 7]), np.array([0, 1, 2, 3, 4, 5, 6, 0, 8, 9])
    indicators = np.eye(2, dtype=bool)[[0] * 8 + [1, 1]]
    held = hold_out_latest(indicators, ids, 0.45, dates)
    assert np.flatnonzero(held).tolist() == [4, 5, 6, 8]


def test_rows_that_were_chosen_and_their_copies_are_never_held_out():
    indicators, ids = np.eye(2, dtype=bool)[[0, 1] * 50], np.append(np.arange(99), 0)
    allowed = np.arange(100) >= 70
    assert hold_out_among(indicators, ids, 0.1, allowed, 0)[70:99].sum() == 10
    every = hold_out_among(indicators, ids, 0.5, allowed, 0)
    assert np.flatnonzero(every).tolist() == list(range(70, 99))


@pytest.mark.parametrize(("model", "used"), [("auto", 60), ("nbsvm", 0)])
def test_rows_with_no_label_are_learned_from_where_that_helps(
    model, used, tickets, table, jobs, notes
):
    copies = [text.upper() for text in tickets[0][:20]]
    path = table("rows.csv", text=tickets[0][:120] + copies, label=tickets[1][:60] + [""] * 80)
    workflow.train(split_dataset(Dataset(path), seed=0), Settings(model))
    assert sorted(jobs[0].documents.texts[48:]) == sorted(tickets[0][60 : 60 + used])
    assert ("60 rows with no label too" if used else "no label are left out") in notes.text
    assert "has no effect" not in notes.text


def test_a_validation_file_validates_and_is_not_trained_on(tickets, table, tmp_path, jobs):
    (tmp_path / "set").mkdir()
    for name, rows in (
        ("train", slice(100)),
        ("validation", slice(100, 150)),
        ("test", slice(150, 170)),
    ):
        table(f"set/{name}.csv", text=tickets[0][rows], label=tickets[1][rows])
    training = workflow.train(split_dataset(Dataset(tmp_path / "set"), 0), Settings("nbsvm"))
    assert [jobs[0].documents.texts[i] for i in jobs[0].validation.rows] == tickets[0][100:150]
    assert (len(jobs[0].training_rows), len(training.trial.rows)) == (100, 20)
