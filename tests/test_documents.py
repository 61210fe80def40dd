"""Documents through the commands and the service."""

import gzip
from pathlib import Path

import pytest
import sample_files as make
from fastapi.testclient import TestClient
from openpyxl import load_workbook

from docsort.common.errors import InputError
from docsort.data.extract.document import Document
from docsort.data.options import ReadOptions
from docsort.data.read.labelled import read_corpus
from docsort.data.write.sorting import Sorter, folder_names
from docsort.serving import service

LATE, CHARGED = "Late parcel\nWhere is my delivery?", "Invoice\nI was charged twice"
INBOX = {
    "a.docx": (make.docx(LATE), "shipping", "ok"),
    "a.eml": (make.eml(LATE), "shipping", "ok"),
    "a.html": (make.html(LATE), "shipping", "ok"),
    "a.pdf": (make.pdf(LATE), "shipping", "ok"),
    "may/b.txt": (CHARGED.encode(), "billing", "ok"),
    "scan.pdf": (make.pdf(""), None, "no_text"),
}
MAILBOX = make.mbox(make.eml(LATE), make.eml(CHARGED))


@pytest.fixture
def predict(run, saved, write):
    for name, (content, *_) in INBOX.items():
        write(f"inbox/{name}", content)
    return lambda *arguments: run("predict", saved("nbsvm"), *arguments)


def outcomes(rows):
    return [(row["path"], row["label"], row["status"]) for row in rows]


def tree(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_a_folder_gives_a_row_for_each_file(predict):
    result = predict("--data", "inbox")
    assert outcomes(result.lines) == [(name, *rest) for name, (_, *rest) in INBOX.items()]
    assert "'scan.pdf'. There is no text" in result.err


@pytest.mark.parametrize("name", [name for name in INBOX if not name.endswith(".txt")])
def test_a_file_alone_is_one_row(predict, name):
    path = f"inbox/{name}"
    assert outcomes(predict("--data", path).lines) == [(path, *INBOX[name][1:])]


def test_a_document_can_be_piped(predict, monkeypatch):
    for name in "a.pdf", "a.docx", "a.eml", "a.html":
        with Path("inbox", name).open() as file:
            monkeypatch.setattr("sys.stdin", file)
            assert [row["label"] for row in predict("--data", "-").lines] == ["shipping"]


def test_a_table_may_name_the_files(predict, write):
    write("inbox/list.csv", "id,file\n1,a.pdf\n2,may\\b.txt\n3,gone.pdf\n4,\n5,inbox/scan.pdf\n")
    rows = predict("--data", "inbox/list.csv", "--file-column", "file", "--copy-to", "to").lines
    assert [row["label"] or row["status"] for row in rows] == [
        *("shipping", "billing", "unreadable", "no_known_text", "no_text")
    ]
    assert set(tree("to")) == {"shipping/a.pdf", "billing/b.txt", "unlabelled/scan.pdf"}


def test_a_rows_other_text_does_not_hide_its_files_failure(predict, table):
    rows = table("rows.csv", file=["inbox/scan.pdf"], subject=[LATE])
    (row,) = predict("--data", rows, "--file-column", "file", "--text-column", "subject").lines
    assert (row["label"], row["status"]) == (None, "no_text")


def test_class_folders_may_hold_any_kind(write, tmp_path, notes):
    write("late/1.pdf", make.pdf("One"))
    write("late/scan.pdf", make.pdf(""))
    write("paid/all.mbox.gz", gzip.compress(make.mbox(make.eml("Two\n"), make.eml("Three\n"))))
    corpus = read_corpus(tmp_path, ReadOptions())
    assert (corpus.texts, corpus.labels) == (["One", "Two", "Three"], ["late", "paid", "paid"])
    assert "(no_text): 'late/scan.pdf'" in notes.text
    with pytest.raises(InputError, match="with no label"):
        read_corpus(tmp_path / "late/1.pdf", ReadOptions())


def test_a_long_document_does_not_stop_a_workbook(predict, write):
    write("inbox/long.txt", "late parcel 😀 " * 9000)
    assert "only the start" in predict("--data", "inbox", "--out", "o.xlsx").err
    assert load_workbook("o.xlsx").active.max_row == len(INBOX) + 2


def test_explain_reads_a_document(predict, run, saved, write):
    def explain(path):
        return run("explain", saved("nbsvm"), "--json", "--data", path)

    assert explain("inbox/a.pdf").json == run("explain", saved("nbsvm"), "--json", LATE).json
    assert explain("inbox/may/b.txt").json["label"] == "billing"
    assert "OCR" in explain("inbox/scan.pdf").err
    assert "2 messages" in explain(write("a.mbox", MAILBOX)).err
    assert "holds rows" in explain(write("a.csv", "text\na")).err


def test_sorting_copies_each_file_once(predict):
    before = tree("inbox")
    expected = {f"{label or 'unlabelled'}/{name}": x for name, (x, label, _) in INBOX.items()}
    for summary in "6 copied", "6 there already":
        assert summary in predict("--data", "inbox", "--copy-to", "sorted").err
        assert (tree("sorted"), tree("inbox")) == (expected, before)


def test_sorting_never_overwrites(predict, write):
    write("sorted/shipping/a.pdf", "mine")
    for _ in range(2):
        predict("--data", "inbox/a.pdf", "--copy-to", "sorted")
        assert tree("sorted") == {"shipping/a.pdf": b"mine", "shipping/a-2.pdf": INBOX["a.pdf"][0]}


def test_a_file_that_was_filed_elsewhere_is_reported(predict, write):
    write("sorted/billing/a.pdf", INBOX["a.pdf"][0])
    assert "another label" in predict("--data", "inbox/a.pdf", "--copy-to", "sorted").err
    assert set(tree("sorted")) == {"billing/a.pdf", "shipping/a.pdf"}


def test_a_mailbox_is_sorted_by_message(predict, write):
    for _ in range(2):
        predict("--data", write("in.mbox", MAILBOX), "--copy-to", "sorted")
    assert set(tree("sorted")) == {"shipping/in.mbox-1.eml", "billing/in.mbox-2.eml"}
    assert [row["label"] for row in predict("--data", "sorted").lines] == ["billing", "shipping"]


def test_a_message_that_is_too_large_is_still_copied(predict, write, monkeypatch):
    monkeypatch.setattr("docsort.data.extract.document.MAX_FILE_BYTES", 9)
    rows = predict("--data", write("in.mbox", MAILBOX), "--copy-to", "sorted").lines
    assert [row["status"] for row in rows] == ["too_large"] * 2
    assert b"".join(content for _, content in sorted(tree("sorted").items())) == MAILBOX


def test_no_label_leads_outside_or_shares_a_folder(write, tmp_path):
    labels = ["..", ".", "../x", "/x", "..\\x", "C:", "a/b", "a_b", "c", "C", "NUL", "", "x" * 999]
    labels += ["unlabelled", ".git", "a\0", 7]
    file = Document("../a.txt", write("a.txt", "a"))
    Sorter(tmp_path / "out/to", labels, []).copy([file] * 2, [labels, []])
    copies = [name.lower().split("/") for name in tree(tmp_path / "out")]
    assert {(top, name) for top, _, name in copies} == {("to", "a.txt")}
    folders = {folder for _, folder, _ in copies}
    assert len(folders) == len(labels) + 1
    assert folder_names(["a/b", "a_b"]) == {"a/b": "a_b-2", "a_b": "a_b"}
    assert not any(name == "nul" or name[0] == "." or {*name} & {*"\\:"} for name in folders)


def test_sorting_refuses_what_would_do_harm(predict, write):
    assert "outside it" in predict("--data", "inbox", "--copy-to", "inbox/sorted").err
    assert "sorts files" in predict("--data", write("a.csv", "text\na"), "--copy-to", "to").err
    assert "outside it" in predict("--data", "inb*", "--copy-to", "inbox/sorted").err
    assert "an input" in predict("--data", "*.csv", "--out", "a.csv").err
    assert "sorts files" in predict("a text", "--copy-to", "to").err
    assert "Cannot copy" in predict("--data", "inbox", "--copy-to", write("file", "")).err
    Path("to").mkdir()
    Path("to/shipping").symlink_to("..")
    assert "A link leads" in predict("--data", "inbox", "--copy-to", "to").err
    assert not Path("a.docx").exists()


@pytest.fixture
def upload(trained):
    def post(path, files, **fields):
        client = TestClient(service.create_app(trained("nbsvm").classifier_))
        return client.post(path, files=[("file", file) for file in files.items()], data=fields)

    return post


def test_uploads_give_the_commands_rows(upload, predict, write):
    write("inbox/z.mbox", MAILBOX)
    options = "--top", 2, "--min-confidence", 0.5
    rows = predict("--data", "inbox", *options).lines
    found = upload("/predict/files", dict(sorted(tree("inbox").items())), top=2, min_confidence=0.5)
    assert found.json() == [{k: v for k, v in row.items() if k != "text"} for row in rows]


def test_an_upload_is_explained(upload, trained):
    (found,) = upload("/explain/files", {"a.pdf": INBOX["a.pdf"][0]}, label="bug").json()
    assert found == {"path": "a.pdf"} | trained("nbsvm").explain([LATE], label="bug")[0]


def test_uploads_are_bounded_each_and_together(upload, trained, monkeypatch):
    assert "/predict/files" in upload("/predict", {"a.txt": b"a"}).json()["detail"]
    assert upload("/predict/files", {"a": bytes(service.MAX_REQUEST_BYTES)}).status_code == 200
    assert upload("/predict/files", {"a": bytes(service.MAX_UPLOAD_BYTES)}).status_code == 413
    monkeypatch.setattr(service, "MAX_HELD_BYTES", 30)
    client = TestClient(service.create_app(trained("nbsvm").classifier_))
    answers = [client.post("/predict", json={"texts": ["a" * n]}) for n in (9, 9, 30, 9)]
    assert [answer.status_code for answer in answers] == [200, 200, 503, 200]
