"""Whatever docsort writes, it reads back as it was."""

import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from docsort.data.formats import OUTPUT_SUFFIXES
from docsort.data.labels import label_key, label_type, tidy
from docsort.data.options import ReadOptions
from docsort.data.read.documents import read_documents
from docsort.data.read.labelled import read_corpus
from docsort.data.write.cells import cell_text
from docsort.data.write.output import open_output

PIECES = [
    *"'=+-@\",;|#\t\n\r []1aé語\\",
    "_x000D_",
    "<r>",
    "</r>",
    "1,a,",
    "text",
    "sep=",
    "\ufeff",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join) | st.text(max_size=12)
NAMES = st.sampled_from(
    ["a", "'=b", "-ve", "+ve", "@home", "'c", "d, e", 'f "g"', "NA", "007", "é"]
)
WHOLE = st.integers(-(10**14), 10**14)
LABELS = [
    NAMES,
    WHOLE,
    st.lists(NAMES, unique=True),
    st.lists(st.integers(2, 9), unique=True),
]
OTHERS = [TEXTS, WHOLE, st.floats(-1e300, 1e300), st.booleans(), st.dates()]


@st.composite
def tables(draw):
    size = draw(st.integers(1, 5))

    def column(values):
        return draw(st.lists(values, min_size=size, max_size=size))

    other = column(st.none() | draw(st.sampled_from(OTHERS)))
    name = draw(st.sampled_from(["note", "=x", "'@y", "^.*$"]))
    return {"text": column(TEXTS), name: other}, column(draw(st.sampled_from(LABELS)))


def written(folder, suffix, columns, labels):
    multilabel = isinstance(labels[0], list)
    kind = label_type([label for row in labels for label in row] or [""] if multilabel else labels)
    added = {"label": labels, "confidence": [0.5] * len(labels), "status": ["ok"] * len(labels)}
    path = folder / f"out{suffix}"
    with open_output(path, label_type=kind, multilabel=multilabel) as writer:
        writer.write(pl.DataFrame(columns, strict=False), added)
    return path


def as_stored(cell, suffix):
    """CSV has only text, JSON has no dates, and Excel none before 1901 and no empty text."""
    if suffix in (".csv", ".tsv"):
        return cell_text(cell) or ""
    if hasattr(cell, "year") and suffix != ".parquet" and (suffix != ".xlsx" or cell.year <= 1900):
        return cell.isoformat()
    return None if suffix == ".xlsx" and cell == "" else cell


@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
@settings(max_examples=120)
@given(tables())
@example(({"text": ["x,1,a,0.5,ok\ny,1,a,0.5,ok\nz", "<r>x</r>"], "n": [0.1 + 0.2, 1e-12]}, [1, 2]))
@example(({"text": ["a\t1\t2\t3\t4\nb\t1\t2\t3\t4\nc", " "], "n": ["'", "''=1"]}, ["'=b", "-ve"]))
def test_texts_and_other_columns_come_back(tmp_path_factory, suffix, table):
    columns, labels = table
    path = written(tmp_path_factory.getbasetemp(), suffix, columns, labels)
    (batch,) = read_documents(path, ReadOptions())
    assert batch.texts == columns["text"]
    for name, cells in columns.items():
        assert batch.table[name].to_list() == [as_stored(cell, suffix) for cell in cells]


@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
@settings(max_examples=60)
@given(st.sampled_from(LABELS).flatmap(lambda kind: st.lists(kind, min_size=1, max_size=6)))
@example([[], []])
@example([[3], [10]])
@example([[1, 3], [2, 3]])
@example([[1, 2], [3, 4]])
@example(["[0, 10]", "[10, 20]"])
def test_labels_come_back(tmp_path_factory, suffix, labels):
    path = written(tmp_path_factory.getbasetemp(), suffix, {"text": ["x"] * len(labels)}, labels)
    assert repr(read_corpus(path, ReadOptions(label_columns=("label",))).labels) == repr(labels)


@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
@given(st.lists(TEXTS.filter(tidy).map("{}x".format), min_size=1, max_size=5, unique_by=label_key))
def test_any_exact_label_comes_back(tmp_path_factory, suffix, labels):
    path = written(tmp_path_factory.getbasetemp(), suffix, {"text": ["x"] * len(labels)}, labels)
    options = ReadOptions(label_columns=("label",), exact_labels=True)
    assert read_corpus(path, options).labels == labels
