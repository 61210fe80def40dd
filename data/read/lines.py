"""Files with a document on each line: plain text, and fastText's format."""

import re
from collections.abc import Iterator

import polars as pl

from docsort.data.read.chunks import Chunk, chunked
from docsort.data.read.source import Source

_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*")
_LABELS_THEN_MARK = re.compile(r"""^(?:["' ]*+__label__[^\s,;|"']++["' ]*+[,;|]?)++(?<=[,;|])""")
_QUOTED = re.compile(r'\s*"((?:[^"]|"")*+)"\s*')


def read_plain(source: Source) -> Iterator[Chunk]:
    return chunked(((row, [line]) for row, line in source.lines()), {"text": pl.String})


def looks_like_fasttext(source: Source, *, among_tables: bool) -> bool:
    """Under a table's name, it takes a first line with a label and then a space."""
    lines = [_unquoted(line) for line in source.head.splitlines() if line.strip()]
    first = next((line for line in lines[:2] if not line.isidentifier()), "")  # Past a header.
    if among_tables and not re.search(r"(^| )__label__[^\s,;|]+( |$)", first):
        return False
    return sum(bool(_LABEL.search(line.lstrip('"'))) for line in lines) * 2 > len(lines)


def read_fasttext(source: Source) -> Iterator[Chunk]:
    """Labels may stand anywhere in a line. They are lists if any line has more than one."""
    # A comma ends the labels only if it does so in every line. Otherwise it may be in a name.
    labelled = (_unquoted(line) for _, line in source.lines() if "__label__" in line)
    marked = all(map(_LABELS_THEN_MARK.match, labelled))

    def split(line: str) -> tuple[str, list[str]]:
        line = _unquoted(line)
        if marked and (start := _LABELS_THEN_MARK.match(line)):
            labels = re.findall(r"""__label__([^\s,;|"']+)""", start[0])
            return _unquoted(line[start.end() :]).strip(), labels
        line = line.replace(",__label__", " __label__")
        return _LABEL.sub("", line).strip(), [label.rstrip(",") for label in _LABEL.findall(line)]

    multilabel = any(len(set(split(line)[1])) > 1 for _, line in source.lines())

    def cells(line: str) -> list[object]:
        text, labels = split(line)
        return [text, (labels if multilabel else labels[0]) if labels else None]

    records = ((row, cells(line)) for row, line in source.lines() if line.strip())
    schema = {"text": pl.String, "label": pl.List(pl.String) if multilabel else pl.String}
    return chunked(records, schema)


def _unquoted(cell: str) -> str:
    return found[1].replace('""', '"') if (found := _QUOTED.fullmatch(cell)) else cell
