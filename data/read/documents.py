"""Read documents to predict, a batch at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from docsort.data.options import ReadOptions
from docsort.data.read.chunks import CHUNK_ROWS
from docsort.data.read.reader import read_rows


@dataclass(frozen=True)
class Batch:
    """Consecutive input rows with all their columns, and the text of each."""

    table: pl.DataFrame
    texts: list[str]


def read_documents(
    source: str | Path,
    options: ReadOptions,
    *,
    prefer: ReadOptions | None = None,
    batch_rows: int = CHUNK_ROWS,
) -> Iterator[Batch]:
    """Yield every row of a file, a folder or standard input ("-"), in order.

    Batches have at most `batch_rows` rows. An input without rows gives one empty batch, which
    carries the columns. `prefer` holds the columns that a model was trained on.
    """
    for chunk, texts, _ in read_rows(source, options, prefer, labelled=False):
        for start in range(0, max(len(texts), 1), batch_rows):
            yield Batch(chunk.frame.slice(start, batch_rows), texts[start : start + batch_rows])
