"""Folders of splits and shards, patterns, and test rows that have no labels."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from docsort.common.errors import InputError
from docsort.data.dataset import Dataset
from docsort.data.options import ReadOptions
from docsort.data.origin import Origin
from docsort.data.read.documents import read_documents
from docsort.data.read.locations import locate

TRAIN = "id,via,text,target\n1,web,one,a\n2,web,two,b\n"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


# The training, validation and test files, and others.
@pytest.mark.parametrize(
    "files",
    [
        "train.csv | | Test.jsonl.gz | train.py eval.json test_labels.csv sample_submission.csv",
        "train.csv | dev.csv | | train_old.csv test_predictions.csv images/1.png",
        "all.parquet | | | README.md",
        "data.csv | | | README.md",
        "part-00000.parquet part-00001.parquet | | | _SUCCESS",
        "data/train-0-of-2.parquet data/train-1-of-2.parquet | data/validation-0-of-1.parquet "
        "| data/test-0-of-1.parquet | README.md data/unsupervised-0-of-1.parquet",
        "en/train/0000.parquet en/train/0001.parquet | | en/test/0000.parquet |",
        "train/data-0-of-1.arrow | val/data-0-of-1.arrow | | train/state.json dataset_dict.json",
        "tweets_training.csv | tweets_validation.csv | | train_test.csv",
        "cooking.train | cooking.valid | | cooking.txt",
    ],
)
def test_a_folder_s_parts(write, files):
    for name in files.replace("|", " ").split():
        write(f"d/{name}", "x")
    found = [[path.relative_to("d").as_posix() for path in part] for part in locate("d")]
    assert found == [part.split() for part in files.split("|")[:3]]


@pytest.mark.parametrize(
    ("files", "train", "test"),
    [
        ("train/a/1 test/a/1", "train", ["test"]),
        ("imdb/train/a/1 imdb/test/a/1", "imdb/train", ["imdb/test"]),
        ("train/1 test/1 bus/1", ".", []),
        ("train/1.json bus/1.json training.csv", ".", []),
        ("a/train.txt b/1.txt", ".", []),
    ],
)
def test_class_folders_are_not_parts(write, files, train, test):
    for name in files.split():
        write(name, "x")
    parts = locate(".")
    assert (parts.train, list(parts.test)) == ([Path(train)], list(map(Path, test)))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ("d/train.csv d/train.json", r"'train\.csv', 'train\.json'"),
        ("d/en_train.csv d/de_train.csv", r"'de_train\.csv', 'en_train\.csv'"),
        ("d/en/train.csv d/de/train.csv", "data sets 'de', 'en'"),
        ("other", "No such file"),
    ],
)
def test_locate_refuses_to_guess(write, files, cause):
    for name in files.split():
        write(name, "x")
    with pytest.raises(InputError, match=cause):
        locate("d")


def test_a_pattern_stands_for_its_files(write):
    for name in "b.csv", "a.csv", "[a].csv":
        write(f"d/{name}", f"text,label\n{name},x\n")
    dataset = Dataset("d/?.csv")
    assert dataset.training_rows().texts == ["a.csv", "b.csv"]
    assert dataset.paths == [Path("d/a.csv"), Path("d/b.csv")]
    assert [b.texts for b in read_documents("**/?.csv", ReadOptions())] == [["a.csv"], ["b.csv"]]
    assert Dataset("d/[a].csv").training_rows().texts == ["[a].csv"]


def parts_of(dataset):
    rows = dataset.training_rows()
    others = (
        read(rows.options, rows.labels) for read in (dataset.validation_rows, dataset.test_rows)
    )
    return [part and part.texts for part in (rows, *others)]


@pytest.mark.parametrize("kind", ["parquet", "arrow"])
@pytest.mark.parametrize("label", [1, -1, None])
def test_shards_are_joined_and_validation_stands_in_for_hidden_test_labels(kind, label):
    Path("data").mkdir()
    for name, own in {"train-0": 0, "train-1": 1, "validation-0": 0, "test-0": label}.items():
        frame = pl.DataFrame({"text": [name], "label": [own]})
        (frame.write_parquet if kind == "parquet" else frame.write_ipc_stream)(
            f"data/{name}.{kind}"
        )
    rest = [["validation-0"], ["test-0"]] if label == 1 else [None, ["validation-0"]]
    assert parts_of(Dataset(".")) == [["train-0", "train-1"], *rest]
    assert Dataset(".").rows_to_score().texts == rest[1]


def test_minus_one_is_no_label_only_where_the_file_says_so():
    frame = pl.DataFrame({"text": ["x", "y", "z"], "label": [0, 1, -1]})
    features = {"text": {"dtype": "string"}, "label": {"names": ["sad", "glad"]}}
    notes = {"huggingface": json.dumps({"info": {"features": features}})}
    frame.write_parquet("hub.parquet", metadata=notes)
    frame.write_parquet("own.parquet")
    frame[2].write_parquet("test.parquet")
    assert Dataset("hub.parquet").training_rows().unlabelled == ["z"]
    assert parts_of(Dataset("own.parquet", "test.parquet")) == [["x", "y", "z"], None, ["z"]]


@pytest.mark.parametrize(
    "test",
    [
        "id,text\n3,x\n4,y\n",
        "id,via,text\n3,web,x\n4,web,y\n",
        "text,topic\nx,web\n",
        "text,target\nx,?\ny,?\n",
    ],
)
def test_a_test_file_with_no_labels_is_not_scored(write, notes, test):
    write("d/train.csv", TRAIN)
    write("d/test.csv", test)
    for dataset in Dataset("d"), Dataset("d/train.csv", "d/test.csv"):
        assert parts_of(dataset) == [["one", "two"], None, None]
        origin = Origin.of(dataset, dataset.training_rows(), None, np.array([False, True]))
        assert origin.test_rows().texts == ["two"]
    assert "test.csv' has no labels" in notes.text
    with pytest.raises(InputError, match="--label-column"):
        Dataset("d").rows_to_score(ReadOptions(("text",), ("target",)), ["a", "b"])


def test_a_test_file_may_call_its_labels_otherwise(write):
    dataset = Dataset(write("a.csv", TRAIN), str(write("b.csv", "id,text,Team\n3,x,a\n4,y,b\n")))
    assert parts_of(dataset)[2] == ["x", "y"]


@pytest.mark.parametrize("name", ["unsup", "Unlabelled"])
def test_a_folder_of_unlabelled_files_is_no_class(write, name):
    for folder in "pos", "neg", name:
        write(f"d/train/{folder}/1.txt", folder)
    rows = Dataset("d").training_rows()
    assert (rows.labels, rows.unlabelled) == (["neg", "pos"], [name])


def test_ids_in_the_place_of_a_headerless_file_s_labels_are_not_scored(write):
    write("d/train.csv", "a,so it goes on\na,as it was before\nb,and then it ends\n")
    write("d/test.csv", "".join(f"{number},one more of them\n" for number in range(9)))
    assert parts_of(Dataset("d"))[2] is None
