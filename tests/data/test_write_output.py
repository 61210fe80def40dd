import datetime
import json
import subprocess
import sys
import zipfile

import pandas as pd
import polars as pl
import pytest

from docsort.common.errors import InputError
from docsort.data.formats import OUTPUT_SUFFIXES
from docsort.data.options import ReadOptions
from docsort.data.read.documents import read_documents
from docsort.data.write import workbook
from docsort.data.write.output import FIELDS, open_output


def predictions(*labels):
    count = len(labels)
    return {"label": list(labels), "confidence": [0.5] * count, "status": ["ok"] * count}


def save(path, **columns):
    table = pl.DataFrame(columns)
    with open_output(path) as writer:
        writer.write(table, predictions(*"a" * table.height))
    return path


def load(path):
    return pl.concat(batch.table for batch in read_documents(path, ReadOptions()))


@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
def test_batches_come_back_in_order_beside_the_input(tmp_path, suffix):
    texts = ['a, "b"\nc\td', "é 語", "<r>x</r>"]
    table = pl.DataFrame({"text": texts, "Label": "007", "input_label": "kept"})
    path = tmp_path / f"out{suffix}"
    with open_output(path) as writer:
        writer.write(table[:1], predictions("x"))
        writer.write(table[1:], predictions("y", "z"))
    result = load(path)
    assert result.columns[:4] == ["text", "input_input_Label", "input_label", "label"]
    assert result[:, :3].rows() == table.rows()
    assert result["label"].to_list() == ["x", "y", "z"]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
def test_no_rows_give_a_valid_file(tmp_path, suffix):
    assert load(save(tmp_path / f"out{suffix}", text=pl.Series([], dtype=pl.String))).height == 0


def test_parquet_types_do_not_depend_on_the_first_batch(tmp_path):
    top = [{"label": 7, "confidence": 0.5}]
    with open_output(tmp_path / "a.parquet", (*FIELDS, "top"), int, multilabel=True) as writer:
        writer.write(None, {"label": [None], "confidence": [None], "status": ["x"], "top": [[]]})
        writer.write(None, predictions([7]) | {"top": [top]})
    result = pl.read_parquet(tmp_path / "a.parquet")
    assert result.rows() == [(None, None, "x", []), ([7], 0.5, "ok", top)]


@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
def test_any_column_type_can_be_written(tmp_path, suffix):
    day = datetime.datetime(2024, 5, 6, 7, 8, tzinfo=datetime.UTC)
    path = save(
        tmp_path / f"out{suffix}",
        text=["a", "b"],
        mixed=pl.Series([{"k": 1}, None], dtype=pl.Object),
        long=[2**60, None],
        number=[float("nan"), 1.5],
        stamp=[day, None],
        day=[day.date(), None],
        span=[datetime.timedelta(1), None],
        raw=[b"\xff", None],
        tags=[["x"], []],
    )
    (batch,) = read_documents(path, ReadOptions())
    assert str(batch.table["long"][0]) == str(2**60)
    assert batch.table["mixed"][0] in ({"k": 1}, '{"k": 1}')


def test_csv_cells_do_not_run_as_formulas(tmp_path):
    risky = ["=SUM(A1)", "+cmd|x", "-2+3", "@SUM(1)", "\t=1"]
    harmless = ["-5", "-1.5e3", "+44", "-", "a=b"]
    path = save(tmp_path / "a.csv", text=risky + harmless)
    assert pl.read_csv(path)["text"].to_list() == [f"'{text}" for text in risky] + harmless


@pytest.mark.parametrize(("suffix", "separator"), [(".csv", ","), (".tsv", "\t")])
def test_excel_and_pandas_can_tell_the_encoding(tmp_path, suffix, separator):
    path = save(tmp_path / f"a{suffix}", text=["café"])
    assert path.read_bytes().startswith(b"\xef\xbb\xbftext")
    assert pd.read_csv(path, sep=separator)["text"].tolist() == ["café"]


def test_another_program_s_apostrophes_are_kept(write):
    assert load(write("a.csv", "id,text\n1,'=x\n"))["text"].to_list() == ["'=x"]


def test_xlsx_text_is_neither_formula_nor_link(tmp_path):
    texts = ["=SUM(A1)", "{=1}", "https://example.com", "007"]
    path = save(tmp_path / "a.xlsx", text=texts)
    with zipfile.ZipFile(path) as book:
        sheet = book.read("xl/worksheets/sheet1.xml").decode()
    assert "<f" not in sheet
    assert "hyperlink" not in sheet
    assert load(path)["text"].to_list() == texts


@pytest.mark.parametrize(
    ("texts", "cause"), [(["x" * 32_768], "32,767 characters.*row 2"), (list("abc"), "3 rows")]
)
def test_xlsx_limits_refuse_and_keep_the_old_file(write, monkeypatch, texts, cause):
    monkeypatch.setattr(workbook, "XLSX_ROWS", 3)
    path = write("a.xlsx", "old")
    with pytest.raises(InputError, match=cause):
        save(path, text=texts)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_an_unknown_extension_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.parquet"):
        save(tmp_path / "a.doc", text=["a"])


def test_standard_output_is_strict_json_and_needs_no_polars():
    script = (
        "import sys; from docsort.data.write.output import open_output\n"
        "with open_output(None) as writer:\n"
        "    writer.write({'text': ['\\xe9\\u2028']},"
        " {'label': [7], 'confidence': [float('nan')], 'status': ['ok']})\n"
        "assert 'polars' not in sys.modules"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    (line,) = output.decode().splitlines()
    assert json.loads(line) == {"text": "é\u2028", "label": 7, "confidence": None, "status": "ok"}


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
def test_a_spreadsheet_gets_the_top_labels_as_plain_columns(tmp_path, suffix):
    top = [{"label": "a", "confidence": 0.75}, {"label": "b", "confidence": 0.25}]
    with open_output(path := tmp_path / f"out{suffix}", (*FIELDS, "top"), top=2) as writer:
        writer.write({"text": ["x"], "top_1": ["mine"]}, predictions("a") | {"top": [None]})
        writer.write({"text": ["y"], "top_1": ["too"]}, predictions("a") | {"top": [top]})
    found = load(path).drop("text", *FIELDS)
    assert found.columns == [
        "input_top_1",
        "top_1",
        "top_1_confidence",
        "top_2",
        "top_2_confidence",
    ]
    assert not any(found.row(0)[1:])
    assert list(map(str, found.row(1))) == ["too", "a", "0.75", "b", "0.25"]
