"""Files with a document on each line: plain text, and fastText's format."""

import re
from collections.abc import Iterator

import polars as pl

from docsort.data.read.chunks import Chunk, chunked
from docsort.data.read.source import Source

_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*")


def read_plain(source: Source) -> Iterator[Chunk]:
    return chunked(((row, [line]) for row, line in source.lines()), {"text": pl.String})


def looks_like_fasttext(source: Source) -> bool:
    lines = [line for line in source.head.split("\n") if line.strip()]
    return sum(bool(_LABEL.search(line)) for line in lines) * 2 > len(lines)


def read_fasttext(source: Source) -> Iterator[Chunk]:
    """Labels may stand anywhere in a line. They are lists if any line has more than one."""
    multilabel = any(len(set(_LABEL.findall(line))) > 1 for _, line in source.lines())

    def cells(line: str) -> list[object]:
        labels = [label.rstrip(",") for label in _LABEL.findall(line)]
        label = (labels if multilabel else labels[0]) if labels else None
        return [_LABEL.sub("", line).strip(), label]

    records = ((row, cells(line)) for row, line in source.lines() if line.strip())
    schema = {"text": pl.String, "label": pl.List(pl.String) if multilabel else pl.String}
    return chunked(records, schema)
