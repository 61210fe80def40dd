import shutil
from pathlib import Path

import keras
import numpy as np
import pytest

import docsort
import docsort.layers
from docsort import InputError, TextClassifier
from docsort.compression.sizes import parse_size
from docsort.data.dataset import SAMPLE_FILE

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.fixture
def inbox(table, tickets):
    """Texts that are new, and like the tickets."""
    rng, words = np.random.default_rng(0), [text.split() for text in tickets[0][:240]]
    texts = [" ".join(rng.permutation(own)[:-1]) for own in words * 2]
    return table("inbox.csv", text=texts)


@pytest.fixture
def held_out(table, tickets):
    return table("test.csv", text=tickets[0][240:], label=tickets[1][240:])


@pytest.mark.parametrize(
    ("text", "size"),
    [("2MB", 2_000_000), ("1.5 MiB", 1_572_864), ("500k", 500_000), (" .5mb ", 500_000)],
)
def test_sizes_are_read_as_people_type_them(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize("text", ["2", "", "MB", "-1MB", "1,5MB", "2 parsecs"])
def test_a_size_that_is_ambiguous_is_refused(text):
    with pytest.raises(InputError, match="such as 2MB"):
        parse_size(text)


def test_with_its_rows_at_hand_it_fits_and_is_calibrated(run, tickets):
    shutil.copy(SAMPLE_FILE, "t.csv")
    trained = run("train", "--data", "t.csv", "--model", "nbsvm", "--json").json
    size = Path("model.keras").stat().st_size * 7 // 10
    found = run("compress", "model.keras", "--max-size", f"{size}B", "--out", "s.keras", "--json")
    before, after = found.json["before"], found.json["after"]
    assert 0.9 * size < after["bytes"] == Path("s.keras").stat().st_size <= size
    assert "not calibrated" not in found.err
    assert before["accuracy"] == trained["accuracy"]
    assert after["accuracy"] == run("evaluate", "s.keras", "--json").json["accuracy"]
    assert after["agreement"] > 0.85
    graph, texts = keras.models.load_model("s.keras"), np.array(tickets[0][:20], dtype=object)
    expected = docsort.load("s.keras").predict_proba(texts)
    np.testing.assert_allclose(graph.predict_on_batch(texts), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("model", "multilabel"), [("auto", False), ("auto", True), ("lsa-cnn", False)]
)
def test_without_them_it_fits_and_says_that_it_is_not_calibrated(run, saved, model, multilabel):
    size = saved(model, multilabel).stat().st_size // 2
    result = run("compress", saved(model, multilabel), "--max-size", f"{size}B", "--out", "s.keras")
    assert result.status == 0, result.err
    assert Path("s.keras").stat().st_size <= size
    warned = "not calibrated" in result.err
    assert warned != docsort.load("s.keras").classifier_.record.calibrated
    assert warned or model == "lsa-cnn"  # Rounding alone halves that, and moves no confidence.


def test_a_size_that_nothing_fits_names_the_least(run, saved):
    result = run("compress", saved("nbsvm"), "--max-size", "1kB", "--out", "s.keras")
    assert (result.status, Path("s.keras").exists()) == (2, False)
    assert "cannot be made smaller than 0.0" in result.err


def test_it_does_not_write_over_what_it_reads(run, saved, write):
    model = write("m.keras", saved("nbsvm").read_bytes())
    assert run("compress", model, "--out", model).status == 2
    assert model.read_bytes() == saved("nbsvm").read_bytes()


def test_a_student_has_no_encoder_and_agrees(run, tickets, tiny_encoder, inbox, held_out):
    TextClassifier(encoder=tiny_encoder).fit(tickets[0][:90], tickets[1][:90]).save("m.keras")
    flags = "--unlabelled", inbox, "--data", held_out, "--out", "s.keras", "--json"
    after = run("compress", "m.keras", *flags).json["after"]
    teacher, student = docsort.load("m.keras"), docsort.load("s.keras")
    assert teacher.classifier_.parts[-1].kind == "encoder"
    assert "encoder" not in [part.kind for part in student.classifier_.parts]
    assert (student.classes_ == teacher.classes_).all()
    same = student.predict(tickets[0][240:]) == teacher.predict(tickets[0][240:])
    assert after["agreement"] == pytest.approx(same.mean())
    assert after["agreement"] > 0.7


def test_too_few_texts_to_teach_on_are_refused(run, saved, table):
    few = table("few.csv", text=["the app crashes again", "refund me"])
    result = run("compress", saved("nbsvm"), "--unlabelled", few, "--out", "s.keras")
    assert result.status == 2
    assert "at least 200" in result.err


def test_a_guarantee_is_checked_again_or_dropped(run, saved, tickets, held_out, table):
    model = docsort.load(saved("nbsvm"))
    model.guarantee(tickets[0][240:], tickets[1][240:], 0.6).save("m.keras")
    assert docsort.load("m.keras").classifier_.policy.min_confidence is not None

    def stored(*flags):
        result = run("compress", "m.keras", "--out", "s.keras", *flags)
        assert result.status == 0, result.err
        return docsort.load("s.keras").classifier_.policy.min_confidence, result.err

    threshold, notes = stored()
    assert threshold is None
    assert "threshold is dropped" in notes
    assert stored("--data", held_out)[0] is not None
    wrong = table("wrong.csv", text=tickets[0][240:], label=sorted(tickets[1][240:]))
    assert stored("--data", wrong)[0] is None


def test_rows_that_it_learned_from_are_not_scored(run, saved, table, tickets):
    seen = table("seen.csv", text=tickets[0][:50], label=tickets[1][:50])
    result = run("compress", saved("nbsvm"), "--data", seen, "--out", "s.keras")
    assert (result.status, Path("s.keras").exists()) == (2, False)
    assert "trained on every row" in result.err


def test_a_format_1_model_is_written_in_format_2(run):
    old, texts = FIXTURES / "format_1_single.keras", ["Where is my parcel?", "billed twice"]
    assert run("compress", old, "--out", "s.keras").status == 0
    expected = docsort.load(old).predict_proba(texts)
    np.testing.assert_allclose(docsort.load("s.keras").predict_proba(texts), expected, atol=0.01)
