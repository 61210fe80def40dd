import datetime
import re
import zipfile

import openpyxl
import pytest
import xlsxwriter

from docsort.common.errors import InputError
from docsort.data.options import ReadOptions
from docsort.data.read.documents import read_documents
from docsort.data.read.labelled import read_corpus
from docsort.data.write.output import open_output

ROWS = [(f"this is ticket number {i}", "pay" if i < 10 else "post") for i in range(20)]
LEGEND = [("Category", "Description"), ("pay", "All about bills"), ("post", "All about boxes")]


@pytest.fixture
def book(tmp_path):
    def save(change=lambda sheet: None, **sheets):
        made = openpyxl.Workbook()
        made.remove(made.active)
        for name, rows in (sheets or {"Data": [("text", "label"), *ROWS]}).items():
            sheet = made.create_sheet(name)
            for row in rows:
                sheet.append(row)
        change(made.worksheets[0])
        made.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return save


def pairs(path, **options):
    corpus = read_corpus(path, ReadOptions(**options))
    return list(zip(corpus.texts, corpus.labels, strict=True))


def test_the_data_is_read_rather_than_its_legend(book, notes):
    path = book(Legend=LEGEND, Tickets=[("Customer note", "Team"), *ROWS])
    assert pairs(path) == ROWS
    assert "not 'Legend'" in notes.text
    assert [label for _, label in pairs(path, sheet="legend")] == ["pay", "post"]
    with pytest.raises(InputError, match=r"no sheet 'June'.*'Legend', 'Tickets'"):
        pairs(path, sheet="June")


@pytest.mark.parametrize("june", [[("Body", "Topic"), *ROWS[:9]], [("Note", "Team"), *ROWS[:2]]])
def test_two_sheets_of_data_need_a_choice(book, june):
    with pytest.raises(InputError, match=r"'May', 'June'.*--sheet"):
        pairs(book(May=[("Note", "Team"), *ROWS], June=june))


def test_merged_labels_fill_their_rows(book):
    assert pairs(book(lambda sheet: [sheet.merge_cells(r) for r in ("B2:B11", "B12:B21")])) == ROWS


def test_formulas_with_no_value_are_named(book):
    path = book(Data=[("text", "label", "note"), ("a", "pay", "=1+1"), ("b", '=LOWER("X")')])
    with pytest.raises(InputError, match=r"'label' has formulas with no value \(row 3\)"):
        pairs(path)
    (batch,) = read_documents(path, ReadOptions())
    assert batch.table["note"].to_list() == ["=1+1", None]


@pytest.mark.parametrize("value", [0, "pay"])
def test_a_formula_counts_only_if_it_was_computed(tmp_path, value):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as made:
        sheet = made.add_worksheet()
        sheet.write_column(0, 0, ["text", "a"])
        sheet.write(0, 1, "label")
        sheet.write_formula(1, 1, '=LOWER("PAY")', None, value)
    if value:
        assert pairs(tmp_path / "a.xlsx") == [("a", "pay")]
    else:
        with pytest.raises(InputError, match="formulas with no value"):
            pairs(tmp_path / "a.xlsx")


def test_an_error_cell_is_no_label_and_stops_nothing(book, notes):
    path = book(Data=[("text", "label", "note"), ("a", "pay", "#NAME?"), ("b", "#N/A", 3)])
    assert pairs(path) == [("a", "pay")]
    assert "no label (row 3)" in notes.text


def test_other_columns_come_out_as_they_went_in(book, tmp_path):
    day, time = datetime.datetime(2024, 5, 6), datetime.time(9, 36)
    rows = [
        ("text", "zip", "rate", "at", "flag", "day", "share"),
        ("a", 501, 0.1234567890123, time, True, day, 0.25),
        (7, 502, "n/a", time, 2, day.replace(hour=7), 0.5),
        ("c", 503, 1e-12, datetime.timedelta(hours=30), False, None, 1),
    ]
    codes = {"B": "00000", "F": "dd/mm/yyyy", "G": "0%"}

    def style(sheet):
        for column, code in codes.items():
            for cell in sheet[column][1:]:
                cell.number_format = code

    (batch,) = read_documents(book(style, Data=rows), ReadOptions())
    for name in "o.xlsx", "o.csv":
        with open_output(tmp_path / name, []) as writer:
            writer.write(batch.table, {}, batch.number_formats)
    sheet = openpyxl.load_workbook(tmp_path / "o.xlsx").active
    expected = [rows[0], *((row[0], f"00{row[1]}", *row[2:]) for row in rows[1:])]
    assert repr(list(sheet.values)) == repr(expected)
    assert [sheet[cell].number_format for cell in ("F2", "G3")] == ["dd/mm/yyyy", "0%"]
    first = (tmp_path / "o.csv").read_text("utf-8").splitlines()[1]
    assert first.startswith("a,00501,0.1234567890123,09:36:00,true,2024-05-06")


def edited(path, part, old, new):
    copy = path.with_name("edited.xlsx")
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(copy, "w") as target:
        assert re.search(old, source.read(part))
        for name in source.namelist():
            data = source.read(name)
            target.writestr(name, re.sub(old, new, data) if name == part else data)
    return copy


def test_a_formula_whose_value_is_empty_is_a_missing_label(book):
    path = book(Data=[("text", "label"), ("a", "pay"), ("b", '=""')])
    computed = edited(path, "xl/worksheets/sheet1.xml", b'<c r="B3">', b'<c r="B3" t="str">')
    assert pairs(computed) == [("a", "pay")]


def test_invalid_styles_do_not_hide_the_values(book):
    path = book(Data=[("text", "label"), ("a", 1)])
    assert pairs(edited(path, "xl/styles.xml", b"gray125", b"plaid")) == [("a", 1)]
