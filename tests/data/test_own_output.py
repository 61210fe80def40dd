"""docsort's predictions are not taken for the truth."""

import polars as pl
import pytest

from docsort.common.errors import InputError
from docsort.data.formats import OUTPUT_SUFFIXES
from docsort.data.options import ReadOptions
from docsort.data.read.documents import read_documents
from docsort.data.read.labelled import read_corpus
from docsort.data.write.output import open_output

TEXTS = [f"this is ticket {i}" for i in range(6)]
TRUTH, GUESSES = ["pay", "post"] * 3, ["post", "pay", "pay"] * 2
ADDED = {"label": GUESSES, "confidence": [0.87654321] * 6, "status": ["ok"] * 6}
TRAINED_ON = ReadOptions(("text",), ("label",))


def predict(source, path, **more):
    with open_output(path, [*ADDED, *more]) as writer:
        for batch in read_documents(source, ReadOptions()):
            writer.write(batch.table, ADDED | more)
    return path


def labels(path, prefer=None, **options):
    return read_corpus(path, ReadOptions(**options), prefer=prefer).labels


@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
@pytest.mark.parametrize("column", ["label", "Label", "Category", "Team", None])
def test_the_person_s_column_is_used_however_often_a_file_is_predicted(table, column, suffix):
    path = table("in.csv", text=TEXTS, via=["web"] * 6, **({column: TRUTH} if column else {}))
    for run in range(3):
        top = {"top": [[{"label": "pay", "confidence": 0.5}]] * 6} if run == 1 else {}
        path = predict(path, path.with_name(f"{run}{suffix}"), **top)
        for prefer in None, TRAINED_ON:
            if column:
                assert labels(path, prefer) == TRUTH
            else:
                with pytest.raises(InputError, match=r"own predictions.*--label-column"):
                    labels(path, prefer)
        assert labels(path, label_columns=("label",)) == GUESSES


EDITS = {
    "sorted": lambda frame: frame[sorted(frame.columns)],
    "capitals": lambda frame: frame.rename(str.title),
    "no status": lambda frame: frame.drop("status"),
    "no confidence": lambda frame: frame.drop("confidence"),
    "percent": lambda frame: frame.with_columns(confidence=pl.lit("88%")),
    "ticked": lambda frame: frame.with_columns(confidence=0.9, status=pl.lit("done")),
    "renamed": lambda frame: frame.rename({"label": "guess"}),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_file_is_still_recognised(write, edit):
    def saved(**columns):
        frame = EDITS[edit](pl.DataFrame({"text": TEXTS, **columns, **ADDED}))
        return write("a.csv", frame.write_csv(separator=";", decimal_comma=True))

    assert labels(saved(checked=TRUTH), TRAINED_ON) == TRUTH
    with pytest.raises(InputError, match="--label-column"):
        labels(saved(), TRAINED_ON)


def test_two_columns_by_people_need_a_choice(table):
    with pytest.raises(InputError, match="could be 'input_label', 'fixed'"):
        labels(table("a.csv", text=TEXTS, input_label=TRUTH, **ADDED, fixed=GUESSES))


def test_a_label_column_called_status_is_followed_to_its_new_name(table):
    path = table("in.csv", text=TEXTS, status=TRUTH)
    trained = read_corpus(path, ReadOptions()).options
    assert labels(predict(path, path.with_name("p.csv")), trained) == TRUTH


def test_a_person_s_own_status_and_confidence_mark_no_predictions(table):
    path = table("a.csv", text=TEXTS, status=["open"] * 6, label=TRUTH, confidence=[0.8] * 6)
    assert labels(path) == TRUTH


def test_only_the_label_of_an_audit_file_is_truth(table):
    added = {"suggestion": GUESSES, "doubt": [0.5] * 6, "problems": ["duplicate"] * 6}
    assert labels(table("a.csv", row=range(6), text=TEXTS, label=TRUTH, **added)) == TRUTH
    with pytest.raises(InputError, match="label column is not evident"):
        labels(table("b.csv", row=range(6), text=TEXTS, **added))
