"""The page's requests, and what they leave on disk."""

import csv
import errno
import os
import time
from contextlib import contextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.testclient import TestClient

from docsort.common.errors import InputError
from docsort.data.dataset import Dataset
from docsort.data.options import ReadOptions
from docsort.labelling.labels_file import LabelsFile
from docsort.labelling.launch import open_app
from docsort.labelling.pile import Pile
from docsort.labelling.work import Answer, Work
from docsort.models.settings import Settings
from docsort.serving.server import listen


class Page(TestClient):
    def state(self):
        return self.get("/api/state").json()

    def sizes(self):
        return {own["name"]: own["count"] for own in self.state()["classes"]}

    def ask(self, path, **body):
        return self.post(f"/api/{path}", json=body)

    def answer(self, *labels, key=None):
        for name in labels:
            self.ask("classes/add", name=name)
        return self.ask(f"texts/{key or self.state()['next']}/answer", labels=labels)

    def wait(self, holds):
        for _ in range(1200):
            if holds(state := self.state()):
                return state
            time.sleep(0.05)
        raise AssertionError(state)


@pytest.fixture
def labels(tmp_path):
    return tmp_path / "labels.csv"


@pytest.fixture
def start(table, tickets, labels):
    pile = table("pile.csv", text=tickets[0][:80])

    @contextmanager
    def open_page(data=pile, multilabel=False, out=labels, encoder="none", **settings):
        chosen = Settings(encoder=encoder, **settings)
        with open_app([str(data)], ReadOptions(), chosen, multilabel, out) as app:
            yield Page(app)

    return open_page


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_each_answer_is_on_disk_at_once_and_one_in_five_is_random(start, labels, tickets):
    truth = dict(zip(*tickets, strict=True))
    with start() as page:
        page.wait(lambda state: not state["starting"])
        for number in range(1, 31):
            text = page.get(f"/api/texts/{page.state()['next']}").json()["text"]
            page.answer(truth[text])
            assert (len(rows := rows_of(labels)), rows[-1]["text"]) == (number, text)
            time.sleep(0.02)
    corpus = Dataset(labels).training_rows()
    assert corpus.labels == [truth[text] for text in corpus.texts]
    drawn = [text for text, chosen in zip(corpus.texts, corpus.chosen, strict=True) if not chosen]
    assert drawn == Pile(tickets[0][:80]).texts[: len(drawn)]
    assert 6 <= len(drawn) < 30


def test_skip_none_and_undo(start, labels):
    with start() as page:
        first = page.state()["next"]
        page.answer("a")
        page.ask(f"texts/{first}/skip")  # From a tab that is behind.
        second = page.state()["next"]
        page.ask(f"texts/{second}/skip")
        page.answer()
        assert [row["label"] for row in rows_of(labels)] == ["a", "", "none of these"]
        page.ask("undo")
        assert page.ask("undo").json()["next"] == second
        assert (len(rows_of(labels)), page.sizes()) == (1, {"a": 1})
    with start() as page:
        assert "nothing to undo" in page.ask("undo").text
        assert page.get("/api/review?order=latest").json()["entries"][0]["key"] == first


def test_a_file_with_every_answer_undone_opens(start):
    with start() as page:
        page.answer("a")
        page.ask("undo")
    with start() as page:
        assert (page.sizes(), page.answer("a").json()["labelled"]) == ({"a": 0}, 1)


def test_a_port_that_is_taken(run):
    listener, address = listen("127.0.0.1", 0)
    with listener:
        result = run("label", "--data", "pile.csv", "--port", listener.getsockname()[1])
    assert (result.status, address in result.err) == (2, True)


def test_classes_outlast_a_restart_whatever_the_inputs_call_them(start, table, tickets):
    data = table("some.csv", text=tickets[0][:9], label=["bill", "pay", "pay", *[""] * 6])
    before, classes = data.read_bytes(), ["Bill", "unused"]
    with start(data, classes=classes) as page:
        assert page.sizes() == {"Bill": 1, "unused": 0, "pay": 2}
        assert "has texts" in page.ask("classes/rename", name="pay").text
        page.ask("classes/rename", name="unused")
        page.ask("classes/rename", name="Bill", to="money")
        page.ask("classes/rename", name="pay", to=" MONEY")
        assert page.sizes() == {"money": 3}
        page.ask("undo")
        assert page.sizes() == {"money": 1, "pay": 2}
        page.ask("classes/rename", name="pay", to="money")
        page.ask(f"texts/{page.state()['next']}/answer", labels=["pay"])  # From an older tab.
        page.ask("classes/add", name="later")
    with start(data, classes=[*classes, "new"]) as page:
        assert page.sizes() == {"money": 4, "later": 0, "new": 0}
    assert data.read_bytes() == before


def test_several_labels(start, labels):
    with start(multilabel=True) as page:
        page.answer("a", "b, c"), page.answer(), page.answer("a")
    assert Dataset(labels).training_rows().labels == [["a", "b, c"], [], ["a"]]
    with start() as page:
        page.ask("classes/rename", name="a", to="b, c")
        assert (page.state()["labelled"], page.sizes()) == (3, {"b, c": 2})


TRICKY = st.lists(st.sampled_from([*"a ,;\"'=\n\r\t\ufeffé😂", "NA", "[]", "007"]), min_size=1).map(
    "".join
)


@given(st.lists(st.tuples(TRICKY, TRICKY), min_size=1, max_size=5), st.booleans())
def test_any_texts_and_names_come_back(tmp_path_factory, pairs, multilabel):
    path = tmp_path_factory.mktemp("round") / "labels.csv"
    pile, work, file = (
        Pile(text for text, _ in pairs),
        Work(multilabel=multilabel),
        LabelsFile(path),
    )
    for row, (_, name) in zip(range(len(pile)), pairs, strict=False):
        name = " ".join(name.replace("\ufeff", "").split())
        work = work.with_answers({row: Answer((name,) if name else None, "random")})
        file.write(pile, work)
    again = LabelsFile(path)
    assert again.texts == pile.texts
    assert again.read(pile, multilabel) == work


def test_a_row_that_was_half_written_is_dropped(start, labels):
    with start() as page:
        page.answer("a")
    whole = labels.read_bytes()
    labels.write_bytes(whole + b'"two\nlin')
    labels.with_name(".labels.csv.appending").write_text(f"{len(whole)} {len(whole) + 30}")
    with start() as page:
        assert (page.state()["labelled"], labels.read_bytes()) == (1, whole)


def test_an_answer_that_cannot_be_written_is_refused(start, labels, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with start() as page:
        page.answer("a")
        key = page.state()["next"]
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", full)
            assert "No space left" in page.answer("a").text
        assert page.state()["next"] == key
        page.answer("b")
    assert [row["label"] for row in rows_of(labels)] == ["a", "b"]


def test_edits_in_a_spreadsheet_are_kept(start, labels):
    with start() as page:
        page.answer("a")
        text = rows_of(labels)[0]["text"].replace('"', '""')
        edited = f'text;label;picked;note\r\n"{text}";A;random;ask Zoë\r\ntrès tard;b;;\r\n'
        labels.write_text(edited, encoding="utf-16")
        assert "Another program has changed" in page.answer("a").text
    with start() as page:
        page.answer("b")
    found = [(row["label"], row["note"]) for row in rows_of(labels)]
    assert found == [("a", "ask Zoë"), ("b", ""), ("b", "")]


def test_what_cannot_be_the_labels_file(start, write, tmp_path):
    with start(), pytest.raises(InputError, match="Another docsort label"), start():
        pass
    folder = write("texts/a.txt", "late").parent
    for options, message in [
        ({"out": tmp_path / "pile.csv"}, "overwrite an input"),
        ({"out": write("other.csv", "text,label\nlate,a\n")}, "not written by docsort label"),
        ({"out": tmp_path / "labels.xlsx"}, "must end in .csv"),
        ({"out": folder / "labels.csv", "data": folder}, "outside that folder"),
    ]:
        with pytest.raises(InputError, match=message), start(**options):
            pass


def test_bad_requests_change_nothing(start, labels):
    with start(classes=["a", "b"]) as page:
        here = f"texts/{page.state()['next']}/answer"
        for path, body, message in [
            (here, {"labels": ["c"]}, "no class"),
            (here, {"labels": ["a", "b"]}, "--multi-label"),
            (here, {"labels": "a"}, "valid list"),
            ("texts/0/answer", {"labels": ["a"]}, "Reload"),
            ("classes/add", {"name": " "}, "needs a name"),
            ("train", {}, "two classes"),
        ]:
            response = page.ask(path, **body)
            assert (response.status_code, message in response.text) == (422, True), response.text
        assert page.get("/download").status_code == 422
    assert not labels.exists()


def test_search_takes_words_as_they_are(start, table):
    texts = ["x " * 300 + "C++ ÉCHEC", "c échec", "échec c++ again", "other"]
    with start(table("d.csv", text=texts)) as page:
        found = page.get("/api/search", params={"query": "Échec c++"}).json()
        assert found["count"] == 2
        assert all("échec" in entry["excerpt"].lower() for entry in found["entries"])
        page.answer("a", key=found["entries"][0]["key"])
        again = page.get("/api/search", params={"query": "Échec c++"}).json()
        assert [entry["labels"] for entry in again["entries"]] == [None, ["a"]]


def test_labelling_goes_on_if_the_encoder_fails(start, write):
    with start(encoder=write("encoder/config.json", "{}").parent) as page:
        assert "Cannot use the encoder" in page.wait(lambda state: state["failure"])["failure"]
        assert page.answer("a").json()["labelled"] == 1
