"""The papers' corpora as their publishers give them: where from, and how each is laid out."""

import csv
import io
import re
import tarfile
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from docsort.common.errors import InputError
from docsort.common.messages import log
from docsort.common.progress import track

_ATTEMPTS = 3
_TIMEOUT_SECONDS = 30

Row = tuple[str, str, Any]  # The part ("train", "test" or "all"), the text and the label.


@dataclass(frozen=True)
class Download:
    file: str
    url: str | None  # None where the publisher has no direct link.
    checksum: str | None  # None where none is published.
    rows: Callable[[Path], Iterator[Row]]
    origin: str = ""  # What to look for, where there is no link.


def _members(archive: Path) -> Iterator[tuple[str, bytes]]:
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            yield from ((name, zipped.read(name)) for name in zipped.namelist())
        return
    with tarfile.open(archive, "r|gz") as tar:
        for member in tar:
            if file := member.isfile() and tar.extractfile(member):
                yield member.name, file.read()


def _class_folders(pattern: str, encoding: str) -> Callable[[Path], Iterator[Row]]:
    def rows(archive: Path) -> Iterator[Row]:
        for name, data in sorted(_members(archive)):
            if found := re.fullmatch(pattern, name):
                part = found.groupdict().get("part", "all")
                yield part, data.decode(encoding, errors="replace"), found["label"]

    return rows


def _zhang_tables(archive: Path) -> Iterator[Row]:
    """Zhang, Zhao and LeCun's layout: a class number, a title and a text."""
    files = {Path(name).name: data for name, data in _members(archive)}
    classes = files["classes.txt"].decode().splitlines()
    for part in ("train", "test"):
        for number, *cells in csv.reader(io.StringIO(files[f"{part}.csv"].decode())):
            yield part, " ".join(cells), classes[int(number) - 1]


def _reuters(archive: Path) -> Iterator[Row]:
    files = dict(_members(archive))
    for name, *labels in map(str.split, files["reuters/cats.txt"].decode().splitlines()):
        part = "test" if name.startswith("test/") else "train"
        yield part, files[f"reuters/{name}"].decode("latin-1"), labels


_TWEET_CLASSES = {
    "The tweet is not offensive": "not_offensive",
    "The tweet uses offensive language but not hate speech": "offensive",
    "The tweet contains hate speech": "hate",
}


def _tweets(table: Path) -> Iterator[Row]:
    with table.open(encoding="latin-1", newline="") as file:
        for cells in csv.reader(file):
            if cells and cells[5] in _TWEET_CLASSES:  # Some copies have a header.
                yield "all", re.sub(r"@\w+", "@user", cells[19]), _TWEET_CLASSES[cells[5]]


DOWNLOADS = {
    "imdb": Download(
        "aclImdb_v1.tar.gz",
        "https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz",
        "sha256:c40f74a18d3b61f90feba1e17730e0d38e8b97c05fde7008942e91923d1658fe",
        _class_folders(r"aclImdb/(?P<part>train|test)/(?P<label>pos|neg)/.+\.txt", "utf-8"),
    ),
    "agnews": Download(
        "ag_news_csv.tar.gz",
        "https://drive.google.com/uc?export=download&id=0Bz8a_Dbh9QhbUDNpeUdjb0wxRms",
        "sha256:4e2fc37d369e6e317a8b62d0d2f11d379f8c3dde60c07c35a46b069a246498ad",
        _zhang_tables,
    ),
    "dbpedia": Download(
        "dbpedia_csv.tgz",
        "https://s3.amazonaws.com/fast-ai-nlp/dbpedia_csv.tgz",
        "sha256:42db5221ddedddb673a4cabcc5f3a7d869714c878bcfe4ba94b29d14aa38e417",
        _zhang_tables,
    ),
    "hsi": Download(
        "twitter-hate-speech-classifier-DFE-a845520.csv",
        None,
        None,
        _tweets,
        origin="a copy of CrowdFlower's Hate Speech Identification data set (14,509 tweets)",
    ),
    "20news": Download(
        "20news-bydate.tar.gz",
        "https://ndownloader.figshare.com/files/5975967",
        "sha256:8f1b2514ca22a5ade8fbb9cfa5727df95fa587f4c87b786e15c759fa66d95610",
        _class_folders(r"20news-bydate-(?P<part>train|test)/(?P<label>[^/]+)/\d+", "latin-1"),
    ),
    "reuters": Download(
        "reuters.zip",
        "https://raw.githubusercontent.com/nltk/nltk_data/"
        "550b6625bcef1f2abff2ff770a5a0d272c9c6b2a/packages/corpora/reuters.zip",
        "sha256:9a59a43823f02a6e2777075c989a3dc454e4b6f68e0332ee3c0e8264075b62f5",
        _reuters,
    ),
    "bbc": Download(
        "bbc-fulltext.zip",
        "http://mlg.ucd.ie/files/datasets/bbc-fulltext.zip",
        None,
        _class_folders(r"bbc/(?P<label>[^/]+)/\d+\.txt", "utf-8"),
    ),
}


def cached_file(name: str) -> Path:
    """Where a corpus's download is kept. `DOCSORT_CACHE` moves the folder."""
    import pooch

    folder = pooch.utils.cache_location(pooch.os_cache("docsort"), "DOCSORT_CACHE")
    return folder / DOWNLOADS[name].file


def published_parts(name: str) -> dict[str, list[tuple[str, Any]]]:
    """Each part's texts and labels. The first call downloads them."""
    path, parts = _fetch(name), defaultdict(list)
    try:
        for part, text, label in DOWNLOADS[name].rows(path):
            parts[part].append((text, label))
    except tarfile.TarError, zipfile.BadZipFile, csv.Error, LookupError, ValueError, EOFError:
        parts.clear()
    if set(parts) not in ({"all"}, {"train", "test"}):
        raise InputError(f"{path} is not the {name} corpus. Delete it, and try again.")
    return parts


def _fetch(name: str) -> Path:
    import pooch

    download, path = DOWNLOADS[name], cached_file(name)
    advice = (
        f"Save {download.file} from {download.url or download.origin} as {path}, or pass "
        f"--corpora-dir with a folder that holds {name}/."
    )
    if download.url is None:
        if not path.is_file():
            raise InputError(f"{name} has no direct download. {advice}")
        return path
    if not path.exists():
        log.info(f"Downloading {download.url} to {path}.")
    pooch.get_logger().setLevel("WARNING")
    store = pooch.Pooch(
        path.parent,
        base_url="",
        registry={path.name: download.checksum},
        urls={path.name: download.url},
        retry_if_failed=_ATTEMPTS - 1,
    )
    try:
        return Path(store.fetch(path.name, downloader=_save))
    except OSError as error:
        raise InputError(f"Cannot download {name}: {_first_cause(error)}. {advice}") from error
    except ValueError as error:
        raise InputError(f"The download of {name} has the wrong checksum. {advice}") from error


def _save(url: str, target: str, _: object) -> None:
    """A downloader for pooch that shows docsort's progress."""
    import requests

    with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0))
        with Path(target).open("wb") as file, track("Downloading", size) as advance:
            for block in response.iter_content(1 << 16):
                file.write(block)
                if size:
                    advance(len(block))


def _first_cause(error: BaseException) -> BaseException:
    """requests wraps a plain "Connection refused" in several long messages."""
    earlier = error.__cause__ or error.__context__
    return _first_cause(earlier) if earlier else error
