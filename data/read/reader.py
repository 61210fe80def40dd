"""The one reading path: any supported input to chunks of rows and their texts."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from docsort.common.errors import InputError
from docsort.common.messages import log
from docsort.data.formulas import unescape
from docsort.data.limits import check_texts
from docsort.data.options import ReadOptions
from docsort.data.read.chunks import Chunk, chunked
from docsort.data.read.columnar import is_columnar, read_columnar
from docsort.data.read.columns import choose_columns, described
from docsort.data.read.delimited import read_delimited
from docsort.data.read.dialects import Dialect, sniff
from docsort.data.read.folders import is_document, read_document, read_files, read_folder
from docsort.data.read.jsonrows import looks_like_json, read_json
from docsort.data.read.lines import looks_like_fasttext, read_fasttext, read_plain
from docsort.data.read.own_output import is_own_header
from docsort.data.read.request import Request
from docsort.data.read.source import Source, open_source, reading, source_name
from docsort.data.read.values import texts_of


def read_rows(path: str | Path, request: Request) -> Iterator[tuple[Chunk, list[str], ReadOptions]]:
    """Yield each chunk with its texts, and the options with the chosen columns filled in."""
    name, folder, chosen = source_name(path), Path(path).parent, None
    encoding = request.options.encoding
    with reading(path):
        for chunk in _read_chunks(path, request):
            if chunk.escaped and is_own_header(chunk.frame.columns):
                chunk = _unescaped(chunk)
            if chunk.documents:  # The columns that the user names are those of the other inputs.
                own = replace(request.options, text_columns=("text",), file_column=None)
                request = replace(request, options=own)
            if not chosen:
                chosen = choose_columns(chunk.frame, name, folder, request)
                if chunk.frame.width > 1 and not (request.labelled or chunk.documents):
                    log.info(f"{name}: {described(chosen)}.")
            texts = texts_of(chunk, name, chosen.text_columns)
            if chosen.file_column:
                files = read_files(texts_of(chunk, name, [chosen.file_column]), folder, encoding)
                chunk = replace(chunk, documents=files)
                parts = zip(texts, (file.text for file in files), strict=True)
                texts = ["\n".join(filter(None, pair)) for pair in parts]
            check_texts(texts, chunk.rows, name)
            yield chunk, texts, chosen


def _unescaped(chunk: Chunk) -> Chunk:
    names = unescape(pl.Series(chunk.frame.columns))
    frame = pl.DataFrame(dict(zip(names, map(unescape, chunk.frame), strict=True)))
    return replace(chunk, frame=frame, escaped=False)


def _read_chunks(path: str | Path, request: Request) -> Iterator[Chunk]:
    encoding = request.options.encoding
    if Path(path).is_dir():
        yield from read_folder(Path(path), encoding, labelled=request.needs_labels)
        return
    with open_source(path, encoding) as source:
        if is_document(source):
            yield from read_document(source, labelled=request.needs_labels)
        elif is_columnar(source):
            yield from read_columnar(source)
        elif source.format == "xlsx" or source.starts_with(b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            from docsort.data.read.workbook import read_workbook

            yield from read_workbook(source, request)
        else:
            yield from _read_text(source, request)


def _read_text(source: Source, request: Request) -> Iterator[Chunk]:
    options, wanted, labelled = request.options, request.names, request.needs_labels
    if source.head and not options.encoding and not source.encoding.startswith("utf"):
        log.info(f"{source.name} is read as {source.encoding}. --encoding names another encoding.")
    is_table = source.format in ("csv", "tsv")
    is_json = source.format in ("json", "jsonl")
    if not source.head.strip():
        if labelled:
            raise InputError(f"{source.name} is empty. Export it again.")
        if is_table or is_json or not source.head:
            return chunked([], dict.fromkeys(options.text_columns or ["text"], pl.String))
    if is_json or looks_like_json(source):
        return read_json(source)
    if looks_like_fasttext(source, among_tables=is_table):
        return read_fasttext(source)
    dialect = sniff(source, wanted)
    is_named = bool(options.text_columns or options.file_column) and (
        dialect.names > 0 or dialect.width > 1
    )
    is_regular = dialect.width > 1 and dialect.agreement > 0.9 and not dialect.spaced
    has_labels = labelled or (request.labelled and is_regular)
    if is_table or has_labels or is_named or _has_header(source, dialect, wanted):
        return read_delimited(source, dialect, wanted)
    return read_plain(source)


def _has_header(source: Source, dialect: Dialect, wanted: list[str]) -> bool:
    """Prose has commas too, so without a table's extension it takes a header to make a table."""
    if dialect.width == 1:
        return source.head.partition("\n")[0].strip('"\r') in ("text", *wanted)
    if dialect.names > 1:
        return dialect.agreement > 0.5
    return dialect.names == 1 and dialect.agreement > 0.9 and not dialect.spaced
