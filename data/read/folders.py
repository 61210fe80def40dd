"""Files that are documents: one alone, those in a folder, or those that a table names."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import polars as pl

from docsort.common.errors import InputError
from docsort.common.messages import listing, log
from docsort.data.extract.document import FAILURES, Document
from docsort.data.extract.office import text_parts
from docsort.data.extract.pool import extract, extract_one
from docsort.data.extract.readers import HEAD_BYTES, detect_format, messages
from docsort.data.formats import document_format
from docsort.data.limits import check_length
from docsort.data.read.chunks import Chunk, chunked
from docsort.data.read.source import Source, open_source, reading

_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "__pycache__", "icon\r"}


def read_folder(folder: Path, encoding: str | None, *, labelled: bool) -> Iterator[Chunk]:
    """A row for each document: its `path`, `text` and, if labelled, its top folder as `label`."""
    files = list(_files(folder))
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
    with ExitStack() as stack:
        documents = []
        for file in files:
            name, unpacked = _printable(file.relative_to(folder).as_posix()), file
            if document_format(file) == "mbox" and file.is_file():
                with suppress(InputError, OSError):  # Reading it will name the cause.
                    unpacked = stack.enter_context(open_source(file, encoding)).path
            documents += _split(Document(name, file, name.rpartition("/")[0]), unpacked)
        yield from _chunks(extract(documents, encoding), labelled)


def is_document(source: Source) -> bool:
    """Whether a file that is given alone is a document or a mailbox, and not rows."""
    found = detect_format(source.name, source.first_bytes(HEAD_BYTES))
    if document_format(source.name) or found not in ("zip", "ole"):
        return found is not None
    with suppress(BadZipFile), ZipFile(source.path) as archive:  # Workbooks start alike.
        return bool(text_parts(archive))
    return False


def read_document(source: Source, *, labelled: bool = False) -> Iterator[Chunk]:
    """As `read_folder`, for one file."""
    if labelled:
        raise InputError(
            f"{source.name} is a document, with no label. Pass a folder with a sub-folder for "
            "each class, or a table of paths and labels with --file-column."
        )
    file = Path(source.name) if Path(source.name).is_file() else source.path
    documents = _split(Document(_printable(source.name), file), source.path)
    return _chunks(extract(documents, source.given_encoding), labelled=False)


def read_files(cells: Sequence[str], base: Path, encoding: str | None) -> list[Document]:
    """A document for each path, which is sought from `base` and then from the current folder."""

    def document(cell: str) -> Document:
        names = cell, cell.strip().replace("\\", "/")
        places = [folder / name for folder in (base, Path()) for name in names]
        return Document(cell, next(filter(os.path.isfile, places), None))

    found = iter(list(extract([document(cell) for cell in cells if cell.strip()], encoding)))
    return [next(found) if cell.strip() else Document(cell, None) for cell in cells]


def read_text(file: Path, encoding: str | None = None) -> str:
    """A whole file as one text."""
    with reading(file), open_source(file, encoding) as source:
        if is_document(source):
            return _only_text(source)
        if not source.head:  # It refuses a file that is not text.
            return ""
        with source.open() as stream:
            text = stream.read()
    check_length(len(text), source.name)
    return text


def entries(folder: Path) -> list[Path]:
    """What a folder holds, less what is hidden or is the system's."""
    return sorted(
        entry
        for entry in folder.iterdir()
        if not entry.name.startswith((".", "~$")) and entry.name.lower() not in _CLUTTER
    )


def _files(folder: Path, parents: tuple[Path, ...] = ()) -> Iterator[Path]:
    real = folder.resolve()
    if real in parents:  # A link back to a folder that is being read.
        return
    for entry in entries(folder):
        if entry.is_dir():
            yield from _files(entry, (*parents, real))
        else:
            yield entry


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")


def _split(document: Document, unpacked: Path) -> list[Document]:
    found = messages(replace(document, file=unpacked))
    return found if len(found) > 1 else [document]


def _chunks(documents: Iterable[Document], labelled: bool) -> Iterator[Chunk]:
    held: list[Document] = []

    def cells(document: Document) -> list[str]:
        held.append(document)
        return [document.name, document.text, document.name.partition("/")[0]]

    columns = ["path", "text", "label"] if labelled else ["path", "text"]
    for chunk in chunked(enumerate(map(cells, documents), 1), dict.fromkeys(columns, pl.String)):
        yield replace(chunk, documents=held.copy())
        held.clear()


def _only_text(source: Source) -> str:
    document, *others = messages(Document(source.name, source.path))
    if others:
        raise InputError(f"{source.name} holds {len(others) + 1:,} messages. Pass one of them.")
    document = extract_one(document, source.given_encoding)
    if failure := document.failure:
        raise InputError(f"Cannot read {source.name} ({failure}). {FAILURES[failure]}.")
    return document.text
