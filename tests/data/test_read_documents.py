import gzip
import io
import json

import polars as pl
import pytest

from docsort.common.errors import InputError
from docsort.data import limits
from docsort.data.options import ReadOptions
from docsort.data.read import chunks
from docsort.data.read.documents import read_documents
from docsort.data.read.folders import read_text


def texts(source, prefer=None, **options):
    batches = read_documents(source, ReadOptions(**options), prefer=prefer)
    return [text for batch in batches for text in batch.texts]


def test_every_row_and_column_comes_back_unchanged(write):
    path = write("a.csv", 'id,text,label\n007," a\nb ",X \n008,,\n1e3,c,NA\n')
    batches = list(read_documents(path, ReadOptions(), batch_rows=2))
    assert [batch.texts for batch in batches] == [[" a\nb ", ""], ["c"]]
    assert pl.concat(batch.table for batch in batches).rows() == [
        ("007", " a\nb ", "X "),
        ("008", "", ""),
        ("1e3", "c", "NA"),
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("one, two\n\n  \nthree, four", ["one, two", "", "  ", "three, four"]),
        ("a\rb\x0cc\u2028d\r\ne\r\n", ["a\rb\x0cc\u2028d", "e"]),
        ("thanks, review\nbye, now\n", ["thanks, review", "bye, now"]),
        ('"open\n[x] done\n', ['"open', "[x] done"]),
        ("\n", [""]),
        ("", []),
        ("id,text\n1,one\n", ["one"]),
        ("text\none, two\n", ["one, two"]),
        ('{"text": "one"}\n{"text": null}\n', ["one", ""]),
        ('["one", "two"]', ["one", "two"]),
        ("__label__a one\n", ["one"]),
    ],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_standard_input_is_told_by_its_content(monkeypatch, content, expected, pack):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(pack(content.encode()))))
    assert texts("-") == expected


def test_a_single_column_keeps_commas_and_empty_rows(write):
    path = write("a.csv", 'text\nthanks, review\n\n"c, d"\n""\n\n')
    assert texts(path) == ["thanks, review", "", "c, d", ""]


def test_a_first_row_that_may_be_a_header_is_not_guessed_at(write):
    path = write("a.csv", "great product\nawful service\n")
    with pytest.raises(InputError, match="may be a header or data"):
        texts(path)
    assert texts(path, text_columns=("column_1",)) == ["great product", "awful service"]
    assert texts(path, text_columns=("great product",)) == ["awful service"]


@pytest.mark.parametrize("word", ["Feedback", "text"])
def test_a_text_that_could_name_a_column_makes_no_title_of_the_rows_above(write, word):
    rows = ["my box is late", "the bill is wrong", "", word, "it will not start"]
    assert texts(write("a.csv", "\n".join(["Ticket note", *rows]))) == rows


def test_a_short_first_row_with_an_id_is_data(write):
    path = write("a.csv", "T-1,very late\nT-2,the bill is far too high\n")
    assert texts(path) == ["very late", "the bill is far too high"]


def test_a_single_column_may_have_a_text_of_many_lines(write):
    letter = "Dear team,\nmy parcel is late\nThank you"
    assert texts(write("a.csv", f'text\nwhere is my box\n"{letter}"\n')) == [
        "where is my box",
        letter,
    ]


def test_a_title_may_stand_above_a_single_column(write):
    assert texts(write("a.csv", "May tickets\n\nFeedback\none\ntwo\n")) == ["one", "two"]


def test_several_files_give_the_union_of_their_columns(write):
    first = write("a.csv", "id,text\n007,one\n")
    second = write("b.jsonl", '{"id": 8, "body": "two", "paid": true}')
    batches = list(read_documents([first, second], ReadOptions()))
    assert [batch.texts for batch in batches] == [["one"], ["two"]]
    assert [row for batch in batches for row in batch.table.to_dicts()] == [
        {"id": "007", "text": "one", "body": None, "paid": None},
        {"id": 8, "text": None, "body": "two", "paid": True},
    ]


def test_closed_standard_input_is_refused(monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    with pytest.raises(InputError, match="Standard input is closed"):
        texts("-")


def test_a_whole_file_over_the_limit_is_refused(write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DOCUMENT_CHARS", 3)
    assert read_text(write("a.txt", "abc")) == "abc"
    with pytest.raises(InputError, match=r"b\.txt has a document of 4 characters"):
        read_text(write("b.txt", "abcd"))


def test_the_model_s_columns_are_preferred(write):
    path = write("a.csv", "Subject,text\nhi,there\n")
    assert texts(path, ReadOptions(("subject", "text"), ("label",))) == ["hi\nthere"]


def test_late_keys_and_mixed_types_are_kept(write, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 1)
    rows = [{"text": "a", "id": 1}, {"text": 5, "id": "x"}, {"id": 2**70, "late": {"k": [1]}}]
    path = write("a.jsonl", "\n".join(map(json.dumps, rows)))
    batches = list(read_documents(path, ReadOptions()))
    assert [batch.texts for batch in batches] == [["a"], ["5"], [""]]
    blank = dict.fromkeys(["text", "id", "late"])
    assert [batch.table.to_dicts()[0] for batch in batches] == [blank | row for row in rows]


def test_half_an_emoji_does_not_stop_the_reading(write):
    assert texts(write("a.jsonl", r'{"text": "\ud83d\ude00 cut \ud83d"}')) == ["😀 cut \ufffd"]


def test_rows_come_before_the_file_is_read_to_its_end(write):
    path = write("a.csv", "id,text\n" + "1,fine\n" * chunks.CHUNK_ROWS + "2,one,too many\n")
    batches = read_documents(path, ReadOptions())
    assert len(next(batches).texts) == chunks.CHUNK_ROWS
    with pytest.raises(InputError, match="3 cells"):
        next(batches)


def test_long_documents_make_short_batches(write, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_CHARS", 10)
    batches = read_documents(write("a.txt", "a long document\nb\nc\n"), ReadOptions())
    assert [len(batch.texts) for batch in batches] == [1, 2]


@pytest.mark.parametrize("rows", [0, 25_000])
def test_parquet_keeps_its_order_and_types(tmp_path, rows):
    frame = pl.select(id=pl.int_range(rows, dtype=pl.UInt16)).with_columns(text=pl.lit("x"))
    frame.write_parquet(tmp_path / "a.parquet", row_group_size=3000)
    tables = [batch.table for batch in read_documents(tmp_path / "a.parquet", ReadOptions())]
    assert pl.concat(tables).equals(frame)
    assert tables[0].schema == frame.schema


def test_a_folder_gives_paths_and_texts(write, tmp_path):
    write("b.txt", "")
    write("a/c.txt", "one\ntwo")
    (batch,) = read_documents(tmp_path, ReadOptions())
    assert batch.table.rows() == [("a/c.txt", "one\ntwo"), ("b.txt", "")]
