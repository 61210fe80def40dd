import json
from pathlib import Path

import polars as pl
import pytest

from docsort.common.errors import InputError
from docsort.data.dataset import Dataset
from docsort.data.options import ReadOptions


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_files_of_any_format_and_columns_are_joined(write, notes):
    write("a.csv", "text,label\none,Pay\ntwo,\nthree,7\n")
    write("b.jsonl", '{"body": "four", "topic": "pay"}\n{"body": "five", "topic": 7}\n')
    write("c/pay/1.txt", "six")
    rows = Dataset(["a.csv", "b.jsonl", "c"]).training_rows()
    assert rows.texts == ["one", "three", "four", "five", "six"]
    assert rows.labels == ["pay", "7", "pay", "7", "pay"]
    assert rows.rows == ["a.csv:2", "a.csv:4", "b.jsonl:1", "b.jsonl:2", "c:1"]
    assert rows.left_out["label"] == ["a.csv:3"]
    assert "a.csv: found 1 row with no label (row 3)" in notes.text
    assert Dataset(["a.csv", "b.jsonl", "c"]).training_rows(rows.options).digest() == rows.digest()


def test_each_file_uses_the_named_columns_that_it_has(write):
    write("a.csv", "text,team,via\none,pay,web\n")
    write("b.csv", "text,queue,via\ntwo,post,web\n")

    def labels(*names):
        return Dataset(["a.csv", "b.csv"], options=ReadOptions((), names)).training_rows().labels

    assert labels("team", "queue") == ["pay", "post"]
    assert labels("team", "via") == [["pay", "web"], ["web"]]
    assert labels("team") == ["pay"]
    with pytest.raises(InputError, match="None of the files has a column 'typo'"):
        labels("via", "typo")


def test_repeated_label_columns_give_one_list(write):
    write("a.csv", "text,a,b\none,x,y\ntwo,x,X\nthree,,y\nfour,,\n")
    rows = Dataset("a.csv", options=ReadOptions(label_columns=("a", "b"))).training_rows()
    assert (rows.labels, rows.multilabel) == ([["x", "y"], ["x"], ["y"]], True)


@pytest.mark.parametrize(("other", "cause"), [("./a.csv", "twice"), ("imdb", "cannot be joined")])
def test_what_cannot_be_joined_is_refused(write, other, cause):
    write("a.csv", "text,label\none,x\n")
    with pytest.raises(InputError, match=cause):
        Dataset(["a.csv", other]).training_rows()


def test_scoring_takes_a_folder_s_test_rows_and_all_of_a_file(write):
    for name in "d/train.csv", "d/test.csv", "more.csv":
        write(name, f"text,label\n{name},x\n")
    assert Dataset(["d", "more.csv"]).rows_to_score().texts == ["d/test.csv", "more.csv"]


def test_groups_are_read_from_test_rows_that_have_them(write):
    write("a.csv", "text,label,thread\none,x,T1\ntwo,y,\n")
    write("b.csv", "text,label,Thread\nthree,x,t1\nfour,y,\n")
    write("c.csv", "text,label\nfive,x\n")
    options = ReadOptions(group_column="thread")
    rows = Dataset("a.csv", options=options).training_rows()
    assert rows.groups == ["t1", None]
    assert Dataset("a.csv", "b.csv", options).test_rows(rows.options).groups == ["t1", None]
    assert Dataset("b.csv").rows_to_score(rows.options).groups == ["t1", None]
    assert Dataset("a.csv", "c.csv", options).test_rows(rows.options).groups is None


def test_stored_paths_move_with_the_model(write, tmp_path):
    for name in "old/a.csv", "old/sample", "old/t.csv":
        write(name, f"text,label\n{name},x\n")
    options = ReadOptions(("text",), ("label",), exact_labels=True)
    dataset = Dataset(["old/a.csv", "old/sample"], "old/t.csv", options)
    stored = json.dumps(dataset.to_json(Path("old")))
    assert tmp_path.name not in stored
    Path("old").rename("new")
    moved = Dataset.from_json(json.loads(stored), Path("new"))
    assert moved.training_rows().texts == ["old/a.csv", "old/sample"]
    assert (moved.test_rows().texts, moved.options) == (["old/t.csv"], options)


@pytest.mark.parametrize("name", ["sample", "imdb", "-"])
def test_a_name_is_stored_as_it_is(name):
    assert Dataset.from_json(Dataset(name).to_json(Path("a")), Path("b")) == Dataset(name)


def test_format_1_values_are_read(write):
    path = str(write("a.csv", "text,team\none,x\n"))
    options = {"text_columns": ["text"], "label_column": "team", "group_column": None}
    options |= {"label_separator": None, "encoding": None}
    values = {"data": path, "test": None, "options": options, "corpora_dir": None}
    expected = ReadOptions(("text",), ("team",), exact_labels=False)
    assert Dataset.from_json(values, Path("elsewhere")) == Dataset(path, options=expected)


def test_a_local_hsi_test_file_has_the_two_classes_of_training():
    Path("hsi").mkdir()
    for part in "train", "test":
        frame = pl.DataFrame({"text": "x", "label": ["hate", "offensive", "not_offensive"]})
        frame.write_parquet(f"hsi/{part}.parquet")
    assert Dataset("hsi", corpora_dir=".").test_rows().labels == ["hate", "not_offensive"]
