"""`--classes`: names and descriptions, with labelled rows and without."""

import pytest
from sklearn.base import clone

import docsort
from docsort import TextClassifier
from docsort.common.errors import InputError
from docsort.models.settings import Settings

TEXTS = ["the giraffe", "a violin"]


def test_names_alone_make_a_model_that_says_it_is_not_calibrated(tiny_encoder, run, write, table):
    write("names.txt", "giraffe\r\n\r\n violin \r\n")
    table("test.csv", text=TEXTS, label=["giraffe", "violin"])
    write("more.txt", "the giraffe\nmy giraffe\nour giraffe\nmy violin\nour violin\n")
    given = "--classes", "names.txt", "--test", "test.csv", "--unlabelled", "more.txt"
    result = run("train", "--encoder", tiny_encoder, *given, "--json")
    assert (result.json["accuracy"], result.json["train_rows"]) == (1, 0)
    assert [part["unlabelled rows"] for part in result.json["parts"]] == [4]
    assert "not calibrated" in result.err
    assert "sample" not in result.err
    assert run("evaluate", "--data", "test.csv", "--json").json["calibrated"] is False
    assert docsort.load("model.keras").predict(TEXTS).tolist() == ["giraffe", "violin"]


def test_descriptions_stand_in_for_names_that_are_codes(tiny_encoder, table):
    path = table("classes.csv", code=["B7", "A1"], description=["giraffe", "violin"])
    model = clone(TextClassifier(encoder=tiny_encoder, classes=path)).fit([], None)
    assert model.predict(TEXTS).tolist() == ["B7", "A1"]
    with pytest.raises(InputError, match="'B7', 'A1' are not words"):
        TextClassifier(encoder=tiny_encoder, classes=["B7", "A1"]).fit([], None)


def test_one_code_among_names_is_read_as_it_is(tiny_encoder, notes):
    model = TextClassifier(encoder=tiny_encoder, classes=["giraffe", "violin", "w2"]).fit([], None)
    assert model.predict(["w2", "violin"]).tolist() == ["w2", "violin"]
    assert "'w2' are not words" in notes.text


def test_descriptions_add_to_labelled_rows(tiny_encoder, notes):
    def log_odds(classes):
        model = TextClassifier(encoder=tiny_encoder, classes=classes)
        model.fit([f"app {letter}" for letter in "abcdef"], [0, 1] * 3)
        return model.decision_function(["app giraffe", "app violin"])

    giraffe, violin = log_odds({"0": "giraffe", 1: "violin", "spare": "want"}) - log_odds(None)
    assert (giraffe < -1, violin > 1) == (True, True)
    assert "names 'spare', which no row has" in notes.text


@pytest.mark.parametrize(
    ("name", "contents", "more", "message"),
    [
        ("c.txt", "giraffe\nviolin", ["--encoder", "none"], "without --encoder none"),
        ("c.txt", "giraffe\nviolin", ["--model", "nbsvm"], "Only an encoder"),
        ("c.txt", "giraffe\nviolin", ["--folds", "2"], "need labelled rows"),
        ("c.txt", "giraffe", [], "must name 2 to"),
        ("c.txt", "\n", [], "must give some names"),
        ("c.txt", "Giraffe\ngiraffe", [], "more than once"),
        ("c.csv", "name,about\na,b\n", [], "a table with a column 'description'"),
        ("c.csv", "description\nsome words\n", [], "no column of names"),
        ("c.txt", None, [], "There is no file c.txt"),
    ],
)
def test_bad_classes_are_refused(tiny_encoder, run, write, name, contents, more, message):
    if contents:
        write(name, contents)
    encoder = [] if "--encoder" in more else ["--encoder", tiny_encoder]
    result = run("train", "--classes", name, *encoder, *more)
    assert result.status != 0
    assert message in " ".join(result.err.split())


@pytest.mark.parametrize("classes", [3, [None], {"a": 1}, []])
def test_classes_of_the_wrong_type_are_refused(classes):
    with pytest.raises(InputError, match="must give some names"):
        Settings(classes=classes)
