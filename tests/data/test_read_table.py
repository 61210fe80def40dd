"""Rows with and without labels, and later files that correct earlier ones."""

import pytest

from docsort.common.errors import InputError
from docsort.data.options import ReadOptions
from docsort.data.read.labelled import read_corpus
from docsort.data.read.table import read_table

PILE = "id,text,via\n1,one,web\n2,two,web\n3,three,web\n4,four,mail\n5,five,mail\n"
FIRST = "id,text,label,thread\n1,one,a,t\n2,two,tpyo,u\n3,three,,v\n"
BY_ID = ReadOptions(id_column="id")


def test_rows_with_no_label_are_unlabelled_unless_their_text_has_one(write, notes):
    path = write("a.csv", "text,label\none two,a\none  two ,\nthree,\n,\nfour,b\n")
    corpus = read_corpus(path, ReadOptions())
    assert corpus.unlabelled == corpus.take([0]).unlabelled == ["three"]
    assert "found 1 row with no label (row 4)" in notes.text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("pile.csv", PILE),
        ("pile.csv", "text,label\none,\ntwo,\nthree,\nfour,\nfive,\n"),
        ("pile.txt", "one\ntwo\nthree\nfour\nfive\n"),
    ],
)
def test_a_file_with_no_labels_joins_one_that_has_some(write, name, content):
    pile, labels = write(name, content), write("labels.csv", "text,label\ntwo,a\nfour,b\n")
    for sources in [pile, labels], [labels, pile]:
        corpus = read_corpus(sources, ReadOptions())
        assert (corpus.labels, corpus.unlabelled) == (["a", "b"], ["one", "three", "five"])
        assert corpus.options.label_columns == ("label",)
    for options in ReadOptions(), ReadOptions(label_columns=("team",)):
        table = read_table(pile, options)
        assert (table.labels, table.unlabelled) == ([None] * 5, [0, 1, 2, 3, 4])


def test_a_column_that_the_labelled_file_has_too_is_not_a_label(write):
    pile = write("pile.csv", "text,category\none,x\ntwo,y\n")
    labels = write("labels.csv", "text,category,label\none,x,a\n")
    corpus = read_corpus([pile, labels], ReadOptions())
    assert (corpus.labels, corpus.unlabelled) == (["a"], ["two"])


def test_a_table_has_every_row_and_column(write):
    first = write(
        "a.csv", "text,Team,via\none,pay,web\ntwo,,web\n,post,web\nfour,Pay,web\nx,pay,web\n"
    )
    second = write("b.jsonl", '{"text": "five", "Team": "post", "n": [1, {}]}\n')
    table = read_table([first, second], ReadOptions())
    assert table.frame.columns == ["text", "Team", "via", "n"]
    assert table.frame["n"].to_list() == [None] * 5 + [[1, {}]]
    assert table.labels == ["pay", None, None, "pay", "pay", "post"]
    assert (table.labelled, table.unlabelled, table.label_columns) == ([0, 3, 4, 5], [1], ["Team"])
    assert table.rows[1] == f"{first}:3"


def test_a_folder_s_loose_files_have_no_label(write, tmp_path):
    for name in "a/1.txt", "b/2.txt", "loose.txt":
        write(name, name)
    assert read_table(tmp_path, ReadOptions()).labels == ["a", "b", None]


def test_answers_to_suggestions_say_how_their_rows_were_picked(write):
    pile = write("pile.csv", PILE)
    header = "id,text,via,Team,suggested_label,picked\n"
    blank = write("blank.csv", header + "1,one,web,,a,random\n2,two,web,,a,chosen\n")
    assert not read_table([pile, blank], ReadOptions()).corpus
    filled = write("filled.csv", header + "1,one,web,b,a,random\n2,two,web,a,a,chosen\n")
    corpus = read_corpus([pile, filled, write("c.csv", "text,label\nx,a\n")], ReadOptions())
    assert (corpus.labels, corpus.chosen) == (["b", "a", "a"], [False, True, False])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.csv", "id,text,label\n1,one,\n2,two,b\n3,three,b\n"),
        ("b.csv", "ID,Team\n3,b\n2,b\n1,a\n"),
        ("b.csv", "id,label,comment\n2,b,this was typed in haste\n3,b,and this was left out\n"),
        ("b.jsonl", '{"id": 2.0, "label": "b"}\n{"id": 3, "label": "b"}\n'),
    ],
)
def test_a_later_file_corrects_the_cells_that_it_fills(write, name, content):
    sources = [write("a.csv", FIRST), write(name, content)]
    table = read_table(sources, ReadOptions(id_column="id", group_column="thread"))
    assert (table.texts, table.labels) == (["one", "two", "three"], ["a", "b", "b"])
    assert table.corpus.groups == table.frame["thread"].to_list() == ["t", "u", "v"]
    assert table.corpus.unlabelled == []


def test_the_last_correction_wins_and_new_ids_are_added(write, notes):
    second = write("b.csv", "id,text,label\n2,two,b\n4,four,b\n")
    third = write("c.csv", "id,text,label\n2,deux,c\n4,four,c\n")
    corpus = read_corpus([write("a.csv", FIRST), second, third], BY_ID)
    assert (corpus.texts, corpus.labels) == (["one", "deux", "four"], ["a", "c", "c"])
    assert "c.csv corrects 2 earlier rows" in notes.text
    assert "replaces the text of 1 row" in notes.text


def test_an_id_of_several_texts_cannot_be_corrected(write):
    sources = [write("a.csv", FIRST + "1,uno,b,t\n"), write("b.csv", "id,label\n1,c\n")]
    with pytest.raises(InputError, match="the id '1' belongs to several"):
        read_corpus(sources, BY_ID)


def test_a_column_of_paths_gives_the_files_texts(write):
    write("in/docs/a.html", "<p>Late parcel</p>")
    write("in/docs/b.txt", "Refund")
    path = write("in/a.csv", "Team,File,label\nHi,docs/a.html,x\n,docs/b.txt,y\n,gone.pdf,y\n")
    corpus = read_corpus(path, ReadOptions())
    assert [text.strip() for text in corpus.texts] == ["Late parcel", "Refund"]
    assert (corpus.options.file_column, corpus.left_out["text"]) == ("File", [4])
    titled = read_corpus(path, ReadOptions(("team",), file_column="file"))
    assert titled.texts[0].strip() == "Hi\nLate parcel"
    assert read_corpus(path, ReadOptions(), prefer=titled.options).texts == titled.texts
    assert read_corpus(path, ReadOptions(("file",))).texts[0] == "docs/a.html"


def test_running_text_is_not_passed_over_for_paths(write):
    write("a.txt", "Refund")
    path = write("a.csv", "file,summary,label\na.txt,so it goes on,x\n")
    assert read_corpus(path, ReadOptions()).texts == ["so it goes on"]


def test_a_file_of_answers_needs_none_of_the_named_columns(write):
    pile = write(
        "pile.csv", "Body,Team,who,day\none,,p,2/1/1970\ntwo,,q,13/1/1970\nx,b,r,1/1/1970\n"
    )
    answers = write("labels.csv", "text,label,picked\none,a,random\n")
    options = ReadOptions(("body",), ("team",), group_column="who", date_column="day")
    corpus = read_corpus([pile, answers], options)
    assert (corpus.labels, corpus.groups, corpus.dates) == (["b", "a"], ["r", "p"], [0, 86_400])
