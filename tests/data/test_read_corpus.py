import csv
import gzip
import io
import json

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from docsort.common.errors import InputError
from docsort.data import limits
from docsort.data.options import ReadOptions
from docsort.data.read.labelled import read_corpus

TEXTS = ["£20 refund is still due", "très vite, the app froze", "why was I charged twice"]
LABELS = ["billing", "crème", "billing"]
ROWS = [{"text": text, "label": label} for text, label in zip(TEXTS, LABELS, strict=True)]
FRAME = pl.DataFrame(ROWS)
CSV = FRAME.write_csv()
BODY = FRAME.write_csv(include_header=False)


def read(path, prefer=None, **options):
    return read_corpus(path, ReadOptions(**options), prefer=prefer)


def pairs(path, **options):
    corpus = read(path, **options)
    return list(zip(corpus.texts, corpus.labels, strict=True))


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def parquet(frame):
    buffer = io.BytesIO()
    frame.write_parquet(buffer)
    return buffer.getvalue()


def workbook(**sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return buffer.getvalue()


SHEET = [("text", "label"), *FRAME.rows()]
SAME = {
    "clean.csv": CSV,
    "UPPER.CSV": CSV,
    "semicolons.csv": FRAME.write_csv(separator=";"),
    "tabs.csv": FRAME.write_csv(separator="\t"),
    "pipes.txt": FRAME.write_csv(separator="|"),
    "bom.csv": "\ufeff" + FRAME.write_csv(quote_style="always"),
    "crlf.csv": CSV.replace("\n", "\r\n"),
    "cr.csv": CSV.replace("\n", "\r"),
    "no-final-newline.csv": CSV.rstrip(),
    "windows.csv": CSV.encode("cp1252"),
    "unicode.txt": FRAME.write_csv(separator="\t").encode("utf-16"),
    "no-bom.csv": CSV.encode("utf-16-le"),
    "other-sep.csv": "sep=~\r\n" + FRAME.write_csv(separator="~"),
    "fenced.csv": f"```csv\n{CSV}```\n",
    "footer.csv": CSV + "Three tickets in all\n",
    "left-off-ends.csv": "text,label,note\n" + BODY,
    "sep-line.csv": "sep=;\n" + FRAME.write_csv(separator=";"),
    "title.csv": "Feedback\nExported:,today\n\n" + CSV,
    "title-and-own-names.csv": "Tickets in May\nv1,v2\n" + BODY,
    "blank-rows.csv": "\n" + CSV.replace("\n", "\n\n,\n  \n"),
    "header-spelling.csv": " Text , LABEL \n" + BODY,
    "other-names.csv": "Message,Category\n" + BODY,
    "odd-names.csv": "*,^a.*$\n" + BODY,
    "no-header.csv": BODY,
    "no-header.tsv": FRAME.select("label", "text").write_csv(separator="\t", include_header=False),
    "repeated-header.csv": CSV.replace("crème\n", "crème\ntext,label\n"),
    "trailing-separator.csv": CSV.replace("\n", ",\n"),
    "one-trailing-separator.csv": CSV.replace("crème", "crème,"),
    "spaced.csv": "label, text\n" + "".join(f'{row["label"]}, "{row["text"]}" \n' for row in ROWS),
    "index.csv": FRAME.with_row_index("i").write_csv().removeprefix("i"),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "rows.jsonl": json_lines(ROWS) + "\n",
    "lines.json": json_lines(ROWS),
    "array.json": json.dumps(ROWS, indent=2),
    "array.jsonl": json.dumps(ROWS),
    "wrapped.json": json.dumps({"count": 3, "data": ROWS}),
    "columns.json": json.dumps({"text": TEXTS, "label": LABELS}),
    "pandas.json": json.dumps({"text": dict(enumerate(TEXTS)), "label": dict(enumerate(LABELS))}),
    "fasttext.train": "".join(f"__label__{row['label']} {row['text']}\n" for row in ROWS),
    "rows[1].parquet": parquet(FRAME.with_columns(pl.col("label").cast(pl.Categorical))),
    "book.xlsx": workbook(data=SHEET),
    "cover.xlsx": workbook(cover=[["Tickets"]], data=[["May"], [], *([None, *r] for r in SHEET)]),
}


@pytest.mark.parametrize("name", SAME)
def test_an_ordinary_file_reads_as_a_clean_one(write, name):
    assert pairs(write(name, SAME[name])) == FRAME.rows()


REFUSED = {
    "empty.csv": ("", "is empty"),
    "header-only.csv": ("text,label\n", "no rows"),
    "comma.csv": ("text,label\nfine,a\nhello, world,b\n", "row 3: 3 cells"),
    "pushed.csv": ("text,label,note\nfine,a,\nok,a,\nhello, world,b,\n", "row 4: 4 cells"),
    "broken.csv": (
        "id,text,label,day\n1,x,a,5\n2,y,a,5\n3,two\nlines,b,6\n",
        "row 4: 2 cells.*line break",
    ),
    "unclosed.csv": ('text,label\n"open,a\nnext,b\n', "line 2: a quote is not closed"),
    "swallowed.csv": ('text,label\n"open,a\nnext,b\n"x, y",c\n', "line 2: a quote"),
    "two-labels.csv": ("text,label,label\nhi,a,b\n", "'label', 'label \\(2\\)'.*--label-column"),
    "two-texts.csv": ("x,y,label\nso it goes on,as it was before,a\n", "--text-column.*'x', 'y'"),
    "no-text.csv": ("id,label\nT-1,a\nT-2,b\n", "text column is not evident"),
    "serials.csv": ("No,text\n" + "".join(f"{n},x\n" for n in range(9)), "label column is not"),
    "no-label.csv": ("text\nhello\n", "--label-column"),
    "late-byte.csv": ((CSV + BODY * 2000).encode() + b"caf\xe9,a\n", "near .*caf.*--encoding"),
    "binary.csv": (bytes(range(256)) * 9, "--encoding"),
    "text-first.csv": ("text,label\nfine,a\ntwo\nlines,b\nok,a\n", "row 3: 1 cell .*line break"),
    "text-last.csv": ("id,label,text\n1,a,so far so good\n2,b,two\nlines\n", "row 4: 1 cell "),
    "no-id.csv": ("id,text,label,via\n1,x,a,web\n2,y,b,web\nz,a,web\n", "row 4: 3 cells"),
    "no-middle.csv": ("id,text,label\n1,x,a\n2,b\n3,y,b\n", "row 3: 2 cells"),
    "inches.csv": ('text,label\nx,a\n"Open,a\nnext,b\nTV 55",b\ny,b\n', "lines 3 to 5"),
    "inches-last.csv": ('label,text\na,x y\nb,"Open\na,TV 55"\nb,y\n', "lines 3 to 4"),
    "tab-in-cell.tsv": ('text\tlabel\nx\ta\n"one\ttwo\nthree"\tb\n', "lines 3 to 4"),
    "inches-ids.csv": ('id,text\n1,x\n2,"Open\n3,TV 55"\n', "lines 3 to 4"),
    "inches-names.csv": ('text;who\n"a;ab\nb;cd\nc;ef\nd";gh\n', "lines 2 to 5"),
    "inches-alone.csv": ('text\nwell, so\n"Open\nnext\nTV 55"\n', "line 3"),
    "inches-plain.csv": ('text\nso late\n"Open it\nnext one\nTV 55"\n', "lines 3 to 5"),
    "late-header.csv": ("first one,a\ntext,label\nx,a\ny,b\n", "row 1.*title or data"),
    "sparse-start.csv": ("only a text,\n" + BODY, "row 1.*title or data"),
    "one-list.csv": ("text,label\nx,a\ny,b\nz,['c']\n", "written as a list"),
    "cut.csv.gz": (gzip.compress(CSV.encode())[:-9], "damaged gzip"),
    "cut.parquet": (parquet(FRAME)[:-20], "Parquet"),
    "cut.xlsx": (workbook(data=SHEET)[:-200], "not a workbook"),
    "sheets.xlsx": (workbook(May=SHEET, June=SHEET), "'May', 'June'"),
    "cut.jsonl": (json_lines(ROWS)[:-9], "line 3"),
    "numbers.json": ("[1, 2]", "row 1: expected an object"),
    "nested.jsonl": (json_lines([{"text": "hi", "label": {"a": "b"}}]), "nested"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_file_is_refused_with_its_cause(write, name):
    content, cause = REFUSED[name]
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(write(name, content))


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv: No such file"):
        read(tmp_path / "gone.csv")


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(st.lists(st.text('ab é,;|"\n\r\t'), min_size=1, max_size=8), st.sampled_from(",;\t"))
def test_what_a_csv_writer_wrote_comes_back(tmp_path_factory, texts, separator):
    rows = [(f"x{text}", "k") for text in texts]
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("text", "label"), *rows])
    try:
        assert pairs(path) == rows
    except InputError:  # Quoted lines may each look like a whole row.
        assert any(separator in text and ("\n" in text or "\r" in text) for text in texts)


def test_stray_quotes_in_a_tsv_file_merge_no_rows(write):
    texts = ['"open and never closed', "plain", 'a nail of 5"', '"Great" value', '"again']
    path = write("a.tsv", "label\ttext\n" + "".join(f"a\t{text}\n" for text in texts))
    assert read(path).texts == texts


def test_a_quoted_tsv_cell_may_hold_lines(write):
    assert pairs(write("a.tsv", 'label\ttext\na\t"one\ntwo"\n')) == [("one\ntwo", "a")]


def test_typed_quotes_in_a_csv_file_are_text(write):
    path = write("a.csv", 'text,label\n"Great" value,a\na 5" nail,b\n')
    assert read(path).texts == ['"Great" value', 'a 5" nail']


def test_a_row_of_words_that_name_columns_is_data(write):
    path = write("a.csv", "text,kind\nfirst,a\nmessage,review\nlast,a\n")
    assert read(path).texts == ["first", "message", "last"]


def test_incomplete_rows_are_left_out_and_named(write, notes):
    corpus = read(write("a.csv", 'Title\ntext,label\n"two\nlines",a\n ,a\n\nbare,\nfine,b\n'))
    assert (corpus.texts, corpus.rows) == (["two\nlines", "fine"], [3, 7])
    assert "1 row with no text (row 4)" in notes.text
    assert "1 row with no label (row 6)" in notes.text


def test_sheet_rows_keep_their_numbers_and_types(write):
    corpus = read(write("a.xlsx", workbook(s=[[], [], SHEET[0], ["a", 3.0], [], ["b", 10]])))
    assert (repr(corpus.labels), corpus.rows) == ("[3, 10]", [4, 6])


def test_a_sheet_keeps_na_among_numbers(write):
    rows = [SHEET[0], ["a", 3], ["b", "NA"], ["c", "null"]]
    assert read(write("a.xlsx", workbook(s=rows))).labels == ["3", "NA", "null"]


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["3", "10", "-7"], [3, 10, -7]),
        (["3.0", "3", " 4"], [3, 3, 4]),
        (["007", "7"], ["007", "7"]),
        (["1.0", "1.1", "1.10"], ["1.0", "1.1", "1.10"]),
        (["NA", "None", "null", "nan"], ["NA", "None", "null", "nan"]),
        (["billing", "Billing", "Billing ", "BILLING."], ["Billing"] * 4),
        (["[bug]", "(none)"], ["[bug]", "(none)"]),
        (["['a', 'b']", '["b"]', "[]", "c"], [["a", "b"], ["b"], [], ["c"]]),
        (["['a' 'b, c']", "[A, d]", "['a']"], [["a", "b, c"], ["a", "d"], ["a"]]),
        (["[1, 2]", "[3]"], [[1, 2], [3]]),
        (["[0 1]", "[ 2 10]", "[2]"], [[0, 1], [2, 10], [2]]),
        (["[1, 0, 0]", "[0 1 1]", "[0. 0. 0.]", "[0.0, 0.0, 1.0]"], [[0], [1, 2], [], [2]]),
        (["[1, 2]", "[3]", "2"], [[1, 2], [3], [2]]),
        (["a", "b", "[]"], ["a", "b"]),
        (["a", "b", "[10, 20]"], ["a", "b", "[10, 20]"]),
        (["[0, 10]", "[10, 20]"], ["[0, 10]", "[10, 20]"]),
        (["[Old] Pay, bills [EU]", "[bug]"], ["[Old] Pay, bills [EU]", "[bug]"]),
        (["a", "b", "a", "['a', 'b']"], [["a"], ["b"], ["a"], ["a", "b"]]),
        (["a|x", "b|x", "a", "b"], [["a", "x"], ["b", "x"], ["a"], ["b"]]),
        (["a#b", "b#a"], [["a", "b"], ["b", "a"]]),
        (["1,2", "2,3", "1", "2", "3"], [[1, 2], [2, 3], [1], [2], [3]]),
        (["C", "C#", "C#", "C++", "C/C++"], ["C", "C#", "C#", "C++", "C/C++"]),
        (["Pay, bills", "Pay, bills", "Pay"], ["Pay, bills", "Pay, bills", "Pay"]),
        (["'-ve", "'+ve", "'tis"], ["-ve", "+ve", "'tis"]),
    ],
)
def test_labels_of_an_untyped_file(write, cells, labels):
    path = write("a.csv", pl.DataFrame({"text": "words", "label": cells}).write_csv())
    assert repr(read(path).labels) == repr(labels)


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["3", "10"], ["3", "10"]),
        ([3, None, 10, float("nan")], [3, 10]),
        ([True, False], [True, False]),
        ([0.5, 1], [0.5, 1.0]),
        ([7, "7", 8], [7, 7, 8]),
        ([7, "other"], ["7", "other"]),
        ([["a", "A", "a"], [], None, "b"], [["a"], [], ["b"]]),
    ],
)
def test_labels_of_a_typed_file(write, cells, labels):
    path = write("a.jsonl", json_lines({"text": "words", "label": cell} for cell in cells))
    assert repr(read(path).labels) == repr(labels)


def test_merged_labels_and_chosen_columns_are_noted(write, notes):
    read(write("a.csv", "id,Body,Topic\n1,x,Billing\n2,y,billing \n3,z,billing\n"))
    assert "text from 'Body', labels from 'Topic'" in notes.text
    assert "'Billing', 'billing ', 'billing' are the one class 'billing'" in notes.text


def test_a_label_separator_makes_lists(write, notes):
    path = write("a.csv", "text,label\nx,a | b\ny,a\nz,b\nnone,\n")
    assert not read(path).multilabel
    assert "--label-separator '|'" in notes.text
    corpus = read(path, label_separator="|")
    assert (corpus.labels, corpus.multilabel) == ([["a", "b"], ["a"], ["b"]], True)
    assert read(path, prefer=corpus.options).labels == corpus.labels


def test_labels_that_may_be_joined_get_a_warning_and_can_be_kept_whole(write, notes):
    assert read(write("a.csv", "text,label\nx,a#b\ny,c#d\n")).labels == ["a#b", "c#d"]
    assert "--label-separator '#'" in notes.text
    path = write("b.csv", "text,label\nx,a|b\ny,b|a\n")
    assert read(path, exact_labels=True).labels == ["a|b", "b|a"]
    assert read(path, prefer=ReadOptions(label_columns=("label",))).labels == ["a|b", "b|a"]


@pytest.mark.parametrize(
    "text",
    [
        "Hi, team\nmy parcel, again",
        "It cost\n1,200 pounds",
        "Ask:\n1, why?\n2, when?",
        "a, b\nc, d\ne, f\ng, h\ni, j",
    ],
)
@pytest.mark.parametrize("order", ["text label", "label text", "id text label"])
def test_a_real_cell_of_many_lines_is_one_text(write, text, order):
    frame = pl.DataFrame({"id": [16, 17, 18], "text": ["x", text, "y"], "label": ["p", "q", "p"]})
    assert read(write("a.csv", frame[order.split()].write_csv())).texts == ["x", text, "y"]


def test_a_declared_separator_wins(write):
    path = write("a.csv", "sep=;\ntext;label\nreview,class,topic;a\n")
    assert pairs(path) == [("review,class,topic", "a")]


def test_several_fasttext_labels_make_lists(write):
    path = write("a.txt", "__label__a __label__b one\ntwo __label__a\nunlabelled\n")
    assert pairs(path) == [("one", ["a", "b"]), ("two", ["a"])]


def test_named_columns_are_joined_grouped_and_taken(write):
    path = write("a.csv", "Subject,Body,Team,Thread ID\nhi,there,a,7\n,only,b,\nx,y,a,\n")
    corpus = read(
        path, text_columns=("subject", "body"), label_columns=("team",), group_column="thread_id"
    )
    assert corpus.texts == ["hi\nthere", "only", "x\ny"]
    assert corpus.options == ReadOptions(("Subject", "Body"), ("Team",), group_column="Thread ID")
    assert corpus.groups == ["7", None, None]
    part = corpus.take([1, 0])
    assert (part.labels, part.rows, part.groups[1]) == (["b", "a"], [3, 2], "7")


def test_preferred_columns_yield_to_the_user_and_to_the_file(write):
    path = write("a.csv", "text,title,label\nlong,short,a\n")
    prefer = ReadOptions(("title",), ("gone",), group_column="gone too")
    assert pairs(path, prefer=prefer) == [("short", "a")]
    assert pairs(path, prefer=prefer, text_columns=("text",)) == [("long", "a")]
    with pytest.raises(InputError, match=r"no column 'x'.*--label-column.*'title'"):
        read(path, label_columns=("x",))


def test_a_ten_megabyte_document_is_read_whole(write):
    text = "word " * 2_000_000
    assert read(write("a.csv", f"text,label\n{text},a\nshort,b\n")).texts == [text, "short"]


@pytest.mark.parametrize("name", ["packed.csv.gz", "book.xlsx"])
def test_the_unpacked_size_is_limited(write, monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 50)
    with pytest.raises(InputError, match="limit for compressed"):
        read(write(name, SAME[name]))


def test_weights_follow_their_rows(write):
    path = write("a.csv", "text,label,n,who\nw,a,2,p\n,a,,p\nx,b,0,q\ny,b,0.5,r\n")
    corpus = read(path, weight_column="N", group_column="who")
    assert (corpus.texts, corpus.weights, corpus.groups) == (["w", "y"], [2, 0.5], ["p", "r"])
    with pytest.raises(InputError, match="row 2: a weight must be"):
        read(path, weight_column="who")


def test_a_table_inside_a_tsv_cell_is_text(write):
    texts = ["x", "\n".join(["Scores", *(f"{i}\t{i * 7}\t9" for i in range(9))]), "y"]
    frame = pl.DataFrame({"id": [1, 2, 3], "text": texts, "label": ["p", "q", "p"]})
    assert read(write("a.tsv", frame.write_csv(separator="\t"))).texts == texts
