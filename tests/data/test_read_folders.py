import pytest

from docsort.common.errors import InputError
from docsort.data.options import ReadOptions
from docsort.data.read.labelled import read_corpus


def test_class_folders_are_read_without_their_clutter(write, tmp_path, notes):
    write("a/1.txt", "£20", "cp1252")
    write("a/deep/2.txt", "très", "utf-16")
    write("b/3", "three")
    write("b/empty.txt", "")
    for clutter in ("a/.DS_Store", "b/Thumbs.db", ".git/x", "__MACOSX/a/y", "README"):
        write(clutter, b"\0" * 9)
    corpus = read_corpus(tmp_path, ReadOptions())
    assert (corpus.texts, corpus.labels) == (["£20", "très", "three"], ["a", "a", "b"])
    assert "'b/empty.txt'" in notes.text
    assert "'README'" in notes.text


def test_a_folder_with_no_classes_is_refused(write, tmp_path):
    write("rows.csv", "x")
    with pytest.raises(InputError, match=r"no class folders.*rows\.csv"):
        read_corpus(tmp_path, ReadOptions())


def test_a_digest_follows_texts_and_labels_but_not_the_format(write):
    def digest(name, content):
        return read_corpus(write(name, content), ReadOptions()).digest()

    first = digest("a.csv", "text,label\none,x\ntwo,y\n")
    assert digest("b.tsv", "label\ttext\r\nx\tone\r\ny\ttwo\r\n") == first
    assert digest("c.csv", "text,label\nonet,x\nwo,y\n") != first
    assert digest("d.csv", "text,label\none,y\ntwo,x\n") != first
