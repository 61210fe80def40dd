"""Which files a --data path stands for: its shards, and its training, validation and test parts."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from docsort.common.errors import InputError
from docsort.common.messages import listing
from docsort.data.formats import format_of
from docsort.data.paths import expand
from docsort.data.read.folders import entries
from docsort.data.read.source import reading

_TRAIN = ("train", "training")
_VALIDATION = ("validation", "valid", "val", "dev")
_TEST = ("test", "testing", "eval", "evaluation")
_WORDS = (*_TRAIN, *_VALIDATION, *_TEST)
_WORD = re.compile(rf"(?<![a-z])({'|'.join(_WORDS)})(?![a-z])")
_SERIAL = re.compile(r"[0-9a-f]{16}|\d+")
_NOT_DATA = re.compile(r"(?i)readme|licen[cs]e|dataset_(info|dict)|state\.json|_")
_MOST_DEPTH = 2  # As in SUBSET/data/train-00000-of-00001.parquet.


class Parts(NamedTuple):
    train: Sequence[Path]
    validation: Sequence[Path] = ()
    test: Sequence[Path] = ()


def locate(path: str | Path) -> Parts:
    """A file, a pattern's files, a folder's parts or shards, or else the folder itself."""
    if str(path) == "-":
        return Parts([Path(path)])
    paths = list(map(Path, expand(path)))
    with reading(path):
        paths[0].stat()
        if len(paths) > 1 or not paths[0].is_dir():
            return Parts(paths)
        return _parts(paths[0]) or Parts(_shards(paths[0]) or paths)


def _parts(folder: Path, depth: int = 0) -> Parts | None:
    found = entries(folder)
    inner = [entry for entry in found if entry.is_dir()]
    # Among class folders, "train" may be a class and "training.csv" a stray file.
    has_classes = sum(entry.name.lower() not in _WORDS for entry in inner) * 2 >= len(inner) > 0

    def part(words: Sequence[str], like: str | None = None) -> list[Path]:
        for word in words:
            named = [entry for entry in found if _is_called(entry, word, has_classes)]
            if like and word != "test":  # Beside train.csv, eval.json may be anything.
                named = [entry for entry in named if _pattern(entry) == like]
            if not named and not has_classes:
                named = [entry for entry in found if _has_word(entry, word, like)]
            if len({(_pattern(entry), format_of(entry)) for entry in named}) > 1:
                raise InputError(
                    f"{folder} holds {listing([entry.name for entry in named])}. Name the files "
                    "to use with --data and --test."
                )
            if named:
                return named
        return []

    def files(named: list[Path]) -> list[Path]:
        return [path for e in named for path in (e.is_dir() and _shards(e)) or [e]]

    if train := part(_TRAIN[:1] if has_classes else _TRAIN):
        like = _pattern(train[0])
        return Parts(*map(files, (train, part(_VALIDATION, like), part(_TEST, like))))
    if whole := part(["all"]):
        return Parts(files(whole))
    if depth < _MOST_DEPTH and inner and all(_parts(entry, depth + 1) for entry in inner):
        if len(inner) > 1:
            names = listing([entry.name for entry in inner])
            raise InputError(f"{folder} holds the data sets {names}. Name one with --data.")
        return _parts(inner[0], depth + 1)
    return None


def _is_called(entry: Path, word: str, has_classes: bool) -> bool:
    """Whether it is a data file, a tree of class folders or a folder of shards of that name."""
    if entry.name.lower().partition(".")[0] != word:
        return False
    if not entry.is_dir():
        return bool(format_of(entry)) or entry.suffix.lower() == ".gz"
    return any(child.is_dir() for child in entries(entry)) or bool(
        not has_classes and _shards(entry)
    )


def _has_word(entry: Path, word: str, like: str | None) -> bool:
    """As train-00000-of-00002.parquet, tweets_test.csv and cooking.valid have."""
    name = entry.name.lower()
    is_data = _is_table(entry) or name.removesuffix(".txt").endswith(f".{word}")
    return is_data and _WORD.findall(name) == [word] and like in (None, _pattern(entry))


def _shards(folder: Path) -> list[Path]:
    """The tables of a folder that holds nothing else, if only numbers tell their names apart."""
    files = [entry for entry in entries(folder) if not _NOT_DATA.match(entry.name)]
    names = {_SERIAL.sub("0", file.name) for file in files}
    return files if len(names) == 1 and all(map(_is_table, files)) else []


def _is_table(entry: Path) -> bool:
    return format_of(entry) not in (None, "text") and entry.is_file()


def _pattern(entry: Path) -> str:
    return _SERIAL.sub("0", _WORD.sub("*", entry.name.lower()))
