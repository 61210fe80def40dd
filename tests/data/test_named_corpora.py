import hashlib
import io
import socket
import tarfile
import threading
import time
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import polars as pl
import pytest

from docsort import InputError
from docsort.common import progress
from docsort.data.corpora.downloads import DOWNLOADS, cached_file
from docsort.data.corpora.named import read_named

ZHANG = {
    "x_csv/classes.txt": b"World\nSports\n",
    "x_csv/train.csv": b'"1","Title","Body, ""quoted"""\n"2","Goal","Scored"\n',
    "x_csv/test.csv": b'"2","Match","Won"\n',
}
ZHANG_ROWS = (
    [('Title Body, "quoted"', "World"), ("Goal Scored", "Sports")],
    [("Match Won", "Sports")],
)
LAYOUTS = {
    "imdb": (
        {
            "aclImdb/train/neg/0_1.txt": "très bad".encode(),
            "aclImdb/train/pos/0_9.txt": b"good",
            "aclImdb/train/unsup/0_0.txt": b"unlabelled",
            "aclImdb/train/urls_pos.txt": b"addresses",
            "aclImdb/test/pos/1_8.txt": b"fine",
        },
        ([("très bad", "neg"), ("good", "pos")], [("fine", "pos")]),
    ),
    "20news": (
        {"20news-bydate-train/sci.med/1": b"caf\xe9", "20news-bydate-test/sci.med/2": b"pill"},
        ([("café", "sci.med")], [("pill", "sci.med")]),
    ),
    "agnews": (ZHANG, ZHANG_ROWS),
    "dbpedia": (ZHANG, ZHANG_ROWS),
    "reuters": (
        {
            "reuters/cats.txt": b"test/1 wheat grain\ntest/2 zinc\ntraining/3 wheat grain\n",
            "reuters/test/1": b"one",
            "reuters/test/2": b"a class that training lacks",
            "reuters/training/3": b"three",
        },
        ([("three", "grain")], [("one", "grain")]),
    ),
}


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Serve a corpus's archive on loopback, in place of its publisher."""
    monkeypatch.setenv("DOCSORT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(time, "sleep", lambda _: None)  # Between attempts.
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

    def serve(name, files):
        path = tmp_path / DOWNLOADS[name].file
        if path.suffix == ".zip":
            with zipfile.ZipFile(path, "w") as archive:
                for member, data in files.items():
                    archive.writestr(member, data)
        else:
            with tarfile.open(path, "w:gz") as archive:
                for member, data in files.items():
                    entry = tarfile.TarInfo(member)
                    entry.size = len(data)
                    archive.addfile(entry, io.BytesIO(data))
        url = f"http://127.0.0.1:{server.server_port}/{path.name}"
        checksum = hashlib.sha256(path.read_bytes()).hexdigest()
        monkeypatch.setitem(DOWNLOADS, name, replace(DOWNLOADS[name], url=url, checksum=checksum))
        return path

    yield serve
    server.shutdown()
    server.server_close()


def rows_of(name, corpora_dir=None):
    return tuple(list(zip(p.texts, p.labels, strict=True)) for p in read_named(name, corpora_dir))


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_publishers_archive_is_downloaded_once(publish, name):
    files, expected = LAYOUTS[name]
    path = publish(name, files)
    assert rows_of(name) == expected
    path.unlink()
    assert rows_of(name) == expected


def test_bbc_is_split_70_to_30(publish):
    files = {
        f"bbc/{c}/{i:03}.txt": f"{c} {i}".encode() for c in ("sport", "tech") for i in range(10)
    }
    publish("bbc", files | {"bbc/README.TXT": b"about"})
    assert list(map(len, rows_of("bbc"))) == [14, 6]


def test_hsi_says_where_to_put_the_file_and_keeps_two_classes(publish):
    with pytest.raises(InputError, match=r"no direct download.*CrowdFlower.*cache"):
        read_named("hsi")
    labels = [
        "is not offensive",
        "uses offensive language but not hate speech",
        "contains hate speech",
    ]
    lines = [f"{',' * 5}The tweet {labels[i % 3]}{',' * 14}@name said {i}\n" for i in range(12)]
    cached_file("hsi").parent.mkdir()
    cached_file("hsi").write_text("".join(lines))
    for part in rows_of("hsi"):
        assert sorted(label for _, label in part) == ["hate"] * 2 + ["not_offensive"] * 2
        assert all(text.startswith("@user said") for text, _ in part)


def test_a_failed_download_says_what_to_put_where(publish):
    path = publish("imdb", LAYOUTS["imdb"][0])
    path.write_bytes(b"something else")
    with pytest.raises(InputError, match="wrong checksum"):
        read_named("imdb")
    path.unlink()
    with pytest.raises(
        InputError, match=r"Cannot download imdb: 404 .* Save aclImdb.*--corpora-dir"
    ):
        read_named("imdb")
    assert not list(cached_file("imdb").parent.iterdir())


def test_a_refused_connection_is_named(publish, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/"
        monkeypatch.setitem(DOWNLOADS, "imdb", replace(DOWNLOADS["imdb"], url=url))
        with pytest.raises(InputError, match=r"imdb: \[Errno \d+\] Connection refused\. Save"):
            read_named("imdb")


def test_a_download_is_tried_again_and_shows_progress(publish, monkeypatch, notes):
    def cut_short(handler):
        handler.send_head().close()

    answers = [lambda handler: handler.send_error(503), cut_short, SimpleHTTPRequestHandler.do_GET]
    monkeypatch.setattr(SimpleHTTPRequestHandler, "do_GET", lambda handler: answers.pop(0)(handler))
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0)
    publish("imdb", LAYOUTS["imdb"][0])
    assert (rows_of("imdb"), answers) == (LAYOUTS["imdb"][1], [])
    assert "Downloading: 100%" in notes.text


def test_local_copies_get_the_same_task(tmp_path):
    (tmp_path / "reuters").mkdir()
    for part, labels in ("train", [["b", "a"], ["c"]]), ("test", [["b"], ["c", "d"]]):
        frame = pl.DataFrame({"text": ["one", "two"], "label": labels})
        frame.write_parquet(tmp_path / "reuters" / f"{part}.parquet")
    assert rows_of("reuters", tmp_path) == ([("one", "a"), ("two", "c")], [("two", "c")])
    with pytest.raises(InputError, match=r"no folder .*imdb"):
        read_named("imdb", tmp_path)
