"""Folders of documents, and which files a --data path stands for."""

import os
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from docsort.common.errors import InputError
from docsort.common.messages import listing, log
from docsort.data.formats import format_of
from docsort.data.limits import check_length
from docsort.data.read.chunks import Chunk, chunked
from docsort.data.read.source import open_source, reading

_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "__pycache__", "icon\r"}


def locate(path: str | Path) -> tuple[Path, Path | None]:
    """The training data that a --data path stands for, and its test data if it has any."""
    path = Path(path)
    with reading(path):
        if str(path) == "-":
            return path, None
        path.stat()
        if not path.is_dir():
            return path, None
        if train := _part(path, "train"):
            return train, _part(path, "test")
        return _part(path, "all") or path, None


def read_folder(folder: Path, encoding: str | None, *, labelled: bool) -> Iterator[Chunk]:
    """A row for each file: its `path`, its `text` and, if labelled, its top folder as `label`."""
    files = list(_documents(folder))
    if labelled:
        loose = [file.name for file in files if file.parent == folder]
        files = [file for file in files if file.parent != folder]
        if not files:
            raise InputError(
                f"{folder} has no class folders with documents in them, and no train.* or all.* "
                f"file. Pass a data file{f', such as {listing(loose, 3)}' if loose else ''}."
            )
        if loose:
            log.warning(f"{folder}: left out files in no class folder: {listing(loose)}.")

    def cells(file: Path) -> list[str]:
        name = _relative(file, folder)
        return [name, read_text(file, encoding), name.partition("/")[0]]

    columns = ["path", "text", "label"] if labelled else ["path", "text"]
    return chunked(enumerate(map(cells, files), 1), dict.fromkeys(columns, pl.String))


def read_text(file: Path, encoding: str | None = None) -> str:
    """A whole file as one document."""
    with reading(file), open_source(file, encoding) as source:
        if not source.head:  # It refuses a file that is not text.
            return ""
        with source.open() as stream:
            text = stream.read()
    check_length(len(text), source.name)
    return text


def _relative(file: Path, folder: Path) -> str:
    return os.fsencode(file.relative_to(folder).as_posix()).decode(errors="backslashreplace")


def _entries(folder: Path) -> list[Path]:
    return sorted(
        entry
        for entry in folder.iterdir()
        if not entry.name.startswith((".", "~$")) and entry.name.lower() not in _CLUTTER
    )


def _documents(folder: Path, parents: tuple[Path, ...] = ()) -> Iterator[Path]:
    real = folder.resolve()
    if real in parents:  # A link back to a folder that is being read.
        return
    for entry in _entries(folder):
        if entry.is_dir():
            yield from _documents(entry, (*parents, real))
        else:
            yield entry


def _part(folder: Path, name: str) -> Path | None:
    """The data file, or the tree of class folders, that is called `name`."""
    found = [
        entry
        for entry in _entries(folder)
        if entry.name.lower().partition(".")[0] == name
        and (
            any(child.is_dir() for child in _entries(entry))
            if entry.is_dir()
            else format_of(entry) or entry.suffix.lower() == ".gz"
        )
    ]
    if len(found) > 1:
        names = listing([entry.name for entry in found])
        raise InputError(f"{folder} holds {names}. Name the files to use with --data and --test.")
    return found[0] if found else None
