"""`train` and `evaluate`."""

import subprocess
import sys
from pathlib import Path

import keras
import pytest

import docsort

ROOT = Path(__file__).parents[1]
QUICK = ("train", "--model", "nbsvm")


@pytest.fixture
def data(table, tickets):
    return table("tickets.csv", text=tickets[0], label=tickets[1])


def test_the_two_scripts_need_no_arguments_and_make_no_noise(python):
    training, scoring = python(ROOT / "train.py"), python(ROOT / "evaluate.py")
    assert (training.status, scoring.status) == (0, 0), training.err + scoring.err
    assert training.out == scoring.out
    for part in "Accuracy", "macro F1", "micro F1", "Precision", "Taken for", "accuracy: ":
        assert part in scoring.out
    assert "Device: CPU" in training.err
    assert "Chosen on 240 validation rows" in training.err
    assert not any(word in training.err.lower() for word in ("tensorflow", "absl"))
    (warning,) = (line for line in training.err.splitlines() if "warning" in line.lower())
    assert "Going on without it" in warning  # The tests have no hub.


def test_json_gives_the_same_figures_from_any_folder(run, data, tmp_path, monkeypatch):
    trained = run(*QUICK, "--data", data.name, "--json").json
    assert (trained["rows"], trained["train_rows"], len(trained["labels"])) == (60, 300, 5)
    assert trained["seconds"] > 0
    assert trained["accuracy"] > 0.8
    monkeypatch.chdir(tmp_path.parent)
    scored = run("evaluate", tmp_path / "model.keras", "--json").json
    assert scored.items() <= trained.items()


def test_the_threshold_shown_gives_the_accuracy_shown(run):
    point = run(*QUICK, "--json").json["automation"][-1]
    again = run("evaluate", "--min-confidence", point["threshold"], "--json").json
    assert again["min_confidence"].items() <= point.items()
    assert point["accuracy"] >= point["target_accuracy"]


def test_options_that_do_not_apply_are_named(run):
    messages = run(*QUICK, "--epochs", 3, "--device", "gpu").err
    assert "--epochs has no effect on nbsvm" in messages
    assert "--device has no effect on nbsvm" in messages


def test_training_on_every_row(run):
    trained = run(*QUICK, "--test-size", 0, "--json").json
    assert (trained["rows"], trained["train_rows"], trained["accuracy"]) == (0, 300, None)
    assert "trained on every row" in run("evaluate").err


OWN = [chr(0x4E00 + i) for i in range(50)]


def test_held_out_rows_are_never_fitted_on(run, table):
    table("d.csv", text=[f"{word} shared" for word in OWN], label=["a", "b"] * 25)
    run("train", "--model", "lsa-cnn", "--epochs", 1, "--data", "d.csv")
    assert docsort.load("model.keras").classifier_.score(OWN).known.sum() == 40


def test_unlabelled_texts_add_words_but_never_those_of_test_rows(run, table):
    texts = [f"{word} shared" for word in OWN]
    table("d.csv", text=texts, label=["a", "b"] * 25)
    table("more.csv", text=[*texts, *(f"{t}!" for t in texts), "shared novelty", "novelty again"])
    run("train", "--model", "lsa-cnn", "--epochs", 1, "--data", "d.csv", "--unlabelled", "more.csv")
    classifier = docsort.load("model.keras").classifier_
    words = classifier.parts[0].featurizer.vocabulary.words
    assert (classifier.score(OWN).known.sum(), len(words)) == (40, 40 + 2)
    assert classifier.parts[0].network.weights["channel_0"][0][words.index("novelty")].any()


def test_copies_and_groups_do_not_leak_into_the_score(run, table):
    """A thread's word gives its label away, and nothing else does."""
    threads = [i // 5 for i in range(300)]
    labels = ["ab"[thread % 2] for thread in threads]
    words = [chr(0x4E00 + thread) for thread in threads]
    table("copies.csv", text=[f"{w} x" + " " * (i % 5) for i, w in enumerate(words)], label=labels)
    table(
        "d.csv", text=[f"{w} x{i % 5}" for i, w in enumerate(words)], label=labels, thread=threads
    )

    def accuracy(*arguments):
        return run(*QUICK, "--json", "--data", *arguments).json["accuracy"]

    assert accuracy("d.csv") > 0.95
    assert accuracy("d.csv", "--group-column", "thread") < 0.7
    assert accuracy("copies.csv") < 0.7


def test_a_test_file_with_overlap_and_a_new_label(run, table, tickets):
    texts, labels = tickets
    table("a.csv", text=texts[:200], label=labels[:200])
    table("b.csv", Text=[*texts[198:], "hi"], Label=[*map(str.upper, labels[198:]), "other"])
    for result in (
        run(*QUICK, "--data", "a.csv", "--test", "b.csv", "--json"),
        run("evaluate", "--json"),
    ):
        assert (result.json["rows"], result.json["rows_in_training"]) == (103, 2)
        assert result.json["unseen_labels"] == ["other"]
        assert result.json["classes"][-1]["recall"] == 0
        assert "2 of the 103 rows scored also occur" in result.err
        assert "never saw 'other'" in result.err


def test_a_folder_with_its_own_split(run, table, tickets, tmp_path):
    (tmp_path / "set").mkdir()
    table("set/train.csv", text=tickets[0][:250], label=tickets[1][:250])
    table("set/test.csv", text=tickets[0][250:], label=tickets[1][250:])
    assert run(*QUICK, "--data", "set", "--out", "set/m.keras", "--json").json["train_rows"] == 250
    assert run("evaluate", "set/m.keras", "--data", "set", "--json").json["rows"] == 50


def test_scoring_the_training_data_is_called_out(run, data):
    run(*QUICK, "--data", data)
    data.rename("moved.csv")
    result = run("evaluate", "--data", "moved.csv", "--json")
    assert (result.json["rows"], result.json["rows_in_training"]) == (300, 240)
    assert "own training data" in result.err
    assert "no longer there" in run("evaluate").err


def test_a_changed_file_is_noticed(run, data):
    run(*QUICK, "--data", data)
    data.write_bytes(data.read_bytes() + b"one more row,bug\r\n")
    result = run("evaluate")
    assert (result.status, result.out) == (2, "")
    assert "has changed since training" in result.err


def test_a_label_separator_is_remembered(run, table, tagged):
    table("d.csv", text=tagged[0], tags=["; ".join(labels) for labels in tagged[1]])
    trained = run(*QUICK, "--data", "d.csv", "--label-separator", ";", "--json").json
    assert trained["multilabel"]
    assert trained["micro_f1"] > 0.7
    assert run("evaluate", "--json").json["micro_f1"] == trained["micro_f1"]
    assert run("evaluate", "--data", "d.csv", "--json").json["unseen_labels"] == []


def test_two_models_are_compared_on_the_same_rows(run):
    run(*QUICK, "--out", "a.keras")
    starved = run("train", "--model", "tscnn", "--ndm-k", 1, "--epochs", 1, "--out", "b.keras")
    assert "Raise --ndm-k" in starved.err
    found = run("evaluate", "a.keras", "b.keras", "--json").json
    (pair,), (a, b) = found["pairs"], found["models"]
    assert pair["only_first"] - pair["only_second"] == round(60 * (a["accuracy"] - b["accuracy"]))
    assert "a.keras is better" in run("evaluate", "b.keras", "a.keras").out
    Path("b.keras").write_bytes(Path("a.keras").read_bytes())
    assert "may be noise (McNemar's test, p = 1)" in run("evaluate", "a.keras", "b.keras").out
    run(*QUICK, "--out", "b.keras", "--seed", 1)
    assert "held out different rows" in run("evaluate", "a.keras", "b.keras").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train --data absent.csv", "absent.csv"),
        ("train --model bert", "one of auto"),
        ("train --out model.h5", "must end in .keras"),
        ("train --out absent/m.keras", "no folder"),
        ("train --test-size 20", "such as 0.2"),
        ("train --epochs many", "--epochs"),
        ("train --windows 1,x", "windows"),
        ("train --vectors absent.vec", "absent.vec"),
        ("train --text-column absent", "'text', 'label'"),
        ("train --model lsa-cnn --device gpu", "no GPU"),
        ("train --min-confidence 80", "such as 0.8"),
        ("evaluate", "no model file"),
        ("evaluate --report model.keras", ".html"),
    ],
)
def test_a_mistake_ends_in_a_short_message(run, tmp_path, arguments, message):
    result = run(*arguments.split())
    assert (result.status, result.out) == (2, "")
    assert message in result.err.splitlines()[-1]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("failure", "status"), [(KeyboardInterrupt, 130), (OSError(28, "No space left on device"), 2)]
)
def test_a_failure_while_saving_leaves_the_old_model(run, write, monkeypatch, failure, status):
    def save_half(_, path):
        Path(path).write_bytes(b"half")
        raise failure

    old = write("model.keras", "old")
    monkeypatch.setattr(keras.Model, "save", save_half)
    assert run(*QUICK).status == status
    assert (old.read_text(), list(old.parent.iterdir())) == ("old", [old])


def test_a_kill_while_training_leaves_the_old_model(write):
    old = write("model.keras", "old")
    command = [sys.executable, "-m", "docsort", "train"]
    with subprocess.Popen(command, cwd=old.parent, stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("Training") for line in process.stderr)
        process.kill()
    assert (old.read_text(), list(old.parent.iterdir())) == ("old", [old])


def test_options_for_a_network_that_is_left_out_are_named(run, table, tickets):
    table("few.csv", text=tickets[0][:100], label=tickets[1][:100])
    messages = run("train", "--data", "few.csv", "--epochs", 3, "--vectors", "random").err
    for name in "epochs", "vectors":
        assert f"--{name} has no effect on auto: it has no network with fewer than 200" in messages
