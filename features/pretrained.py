"""Pretrained word vectors, by name or from a file."""

import contextlib
import struct
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import IO

import numpy as np

from docsort.common.errors import InputError
from docsort.common.extras import needs
from docsort.common.messages import counted, log
from docsort.data.scratch import scratch_folder
from docsort.features.tokens import fold
from docsort.features.vocabulary import Vocabulary

# Short names for two of gensim-data's sets. Each is a download of a gigabyte or more.
NAMED = {"word2vec": "word2vec-google-news-300", "fasttext": "fasttext-wiki-news-subwords-300"}
_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
# Of its header: the dimensions, the hash buckets, the words and the labels.
_FASTTEXT_HEADER = struct.Struct("<8x i 28x i 24x i i")
_DAMAGED = (
    *(OSError, EOFError, ValueError, IndexError, zlib.error, zipfile.BadZipFile),
    *(AssertionError, struct.error),  # From gensim's fastText reader.
)
_LOW_COVERAGE = 0.3
_GENSIM = "./third_party/gensim"

# A word, and its vector as numbers or as unparsed text.
Entry = tuple[str, np.ndarray | bytes]


@dataclass(frozen=True)
class Pretrained:
    vectors: np.ndarray  # A row for each word of the vocabulary.
    found: np.ndarray  # Which rows came from the file. The others are random.
    skipped: int  # Entries whose word holds a space or broken UTF-8.


def random_vectors(words: int, dimensions: int, seed: int = 0) -> np.ndarray:
    """Uniform in [-0.05, 0.05]."""
    return (np.random.default_rng(seed).random((words, dimensions), np.float32) - 0.5) / 10


def pretrained_vectors(source: str | Path, vocabulary: Vocabulary, seed: int = 0) -> Pretrained:
    """Read word2vec (text or binary), GloVe or fastText vectors, and report their coverage.

    A word takes the vector of its own spelling or else of the first that folds to it ("Paris").
    """
    path = _download(NAMED[str(source)]) if str(source) in NAMED else Path(source)
    try:
        chosen, skipped = _choose(_entries(path, vocabulary), set(vocabulary.words))
        matrix = np.array([_numbers(vector) for vector in chosen.values()], np.float32, ndmin=2)
        if not np.isfinite(matrix).all():
            raise ValueError("some numbers are not finite")
    except InputError:
        raise
    except _DAMAGED as error:
        raise InputError(
            f"Cannot read word vectors from {path}: {str(error)[:200]}. Expected a word2vec, GloVe "
            "or fastText file."
        ) from error
    rows = vocabulary.look_up(list(chosen))
    vectors = random_vectors(len(vocabulary), matrix.shape[1], seed)
    vectors[rows[rows >= 0]] = matrix[rows >= 0]
    found = np.isin(np.arange(len(vocabulary)), rows)
    (log.warning if found.mean() < _LOW_COVERAGE else log.info)(
        f"{path.name} covers {found.sum():,} of {counted(len(found), 'word')} ({found.mean():.0%});"
        " the others start random."
        + (f" Skipped {counted(skipped, 'word')} with a space or broken UTF-8." if skipped else "")
    )
    return Pretrained(vectors, found, skipped)


def _download(name: str) -> Path:
    from unittest.mock import patch

    with needs(_GENSIM):
        import gensim.downloader

    log.info(f"Fetching {name} through gensim, unless it is cached.")
    try:
        with scratch_folder() as folder, contextlib.redirect_stdout(sys.stderr):  # Its progress.
            # gensim never removes an unfinished download, and has no setting for where it goes.
            within = SimpleNamespace(mkdtemp=partial(tempfile.mkdtemp, dir=folder))
            with patch.object(gensim.downloader, "tempfile", within):
                return Path(gensim.downloader.load(name, return_path=True))
    except Exception as error:  # A wrong checksum is a bare Exception.
        raise InputError(
            f"Cannot download {name}: {error}. Check the network, or pass a vector file to "
            "--vectors."
        ) from error


def _choose(
    entries: Iterable[Entry], wanted: set[str]
) -> tuple[dict[str, np.ndarray | bytes], int]:
    """The first usable entry is kept even if unwanted, since it gives the vectors' size."""
    chosen: dict[str, np.ndarray | bytes] = {}
    exact, skipped = set(), 0
    for word, vector in entries:
        key = fold(word)
        if " " in word or "\ufffd" in word:
            skipped += 1
        elif (key in wanted or not chosen) and key not in exact:
            if word == key:
                exact.add(key)
            if word == key or key not in chosen:
                chosen[key] = vector
    if not chosen:
        raise ValueError("it holds no vectors")
    return chosen, skipped


def _numbers(vector: np.ndarray | bytes) -> np.ndarray:
    return np.array(vector.split(), np.float32) if isinstance(vector, bytes) else vector


def _entries(path: Path, vocabulary: Vocabulary) -> Iterator[Entry]:
    with _open(path) as file:
        first = file.readline(1 << 20).removeprefix(b"\xef\xbb\xbf")
        header = first.split()
        has_header = len(header) == 2 and all(map(bytes.isdigit, header))
        line = file.readline(1 << 20) if has_header else first
        size = _trailing_numbers(line)
        if size and (not has_header or size >= int(header[1])):
            yield from _text_entries(chain([line], file), int(header[1]) if has_header else size)
            return
    is_fasttext = first.startswith(_FASTTEXT_MAGIC)
    if not is_fasttext and (not has_header or path.suffix == ".zip"):
        raise ValueError("its first line is neither a header nor a word and its numbers")
    with needs(_GENSIM):
        from gensim.models import KeyedVectors, fasttext
    if is_fasttext:  # Its subwords give every word a vector.
        _check_fasttext(path)
        subwords = fasttext.load_facebook_vectors(str(path))
        yield from ((word, subwords[word]) for word in vocabulary.words if word in subwords)
    else:
        loaded = KeyedVectors.load_word2vec_format(str(path), binary=True, unicode_errors="replace")
        yield from zip(loaded.index_to_key, loaded.vectors, strict=True)


def _check_fasttext(path: Path) -> None:
    """gensim reads no classifiers, and never returns from a file that ends among its words."""
    with _open(path) as file:
        dimensions, buckets, words, labels = _FASTTEXT_HEADER.unpack(
            file.read(_FASTTEXT_HEADER.size)
        )
        if labels:
            raise InputError(
                f"{path} is a supervised fastText model. Pass the .vec file that fastText wrote "
                "beside it, or an unsupervised model."
            )
        file.seek(4 * dimensions * (buckets + words))
        if not file.read(1):
            raise ValueError("it is cut short")


def _text_entries(lines: Iterable[bytes], size: int) -> Iterator[Entry]:
    """gensim's text reader parses every number in the file, and stops at a word with a space."""
    for number, line in enumerate(map(bytes.rstrip, lines), 1):
        if not line:
            continue
        line = line.replace(b"\t", b" ")
        if (word_parts := line.count(b" ") + 1 - size) < 1:
            raise ValueError(f"entry {number:,} has fewer than {size} numbers")
        *word, vector = line.split(b" ", word_parts)
        yield b" ".join(word).rstrip(b" ").decode(errors="replace"), vector


def _trailing_numbers(line: bytes) -> int:
    fields = line.split()[1:]
    for size, field in enumerate(reversed(fields)):
        try:
            float(field)
        except ValueError:
            return size
    return len(fields)


def _open(path: Path) -> IO[bytes]:
    import smart_open

    if path.suffix != ".zip":
        return smart_open.open(str(path.absolute()), "rb")  # Unpacks .gz and .bz2.
    archive = zipfile.ZipFile(path)
    if len(names := archive.namelist()) != 1:
        raise ValueError(f"the archive holds {len(names)} files; unpack the one you want")
    return archive.open(names[0])
