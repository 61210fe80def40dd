"""Read documents to predict, a batch at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

import polars as pl

from docsort.data.extract.document import Document
from docsort.data.options import ReadOptions
from docsort.data.read.chunks import CHUNK_ROWS, common_schema, widen
from docsort.data.read.reader import read_rows
from docsort.data.read.request import Paths, Request, as_paths, check_all_found
from docsort.data.write.cells import NumberFormats


@dataclass(frozen=True)
class Batch:
    """Consecutive input rows with all their columns, and the text of each."""

    table: pl.DataFrame
    texts: list[str]
    number_formats: NumberFormats = field(default_factory=dict)
    documents: Sequence[Document] = ()  # One for each row, where the texts are from files.


def read_documents(
    sources: Paths,
    options: ReadOptions,
    *,
    prefer: ReadOptions | None = None,
    batch_rows: int = CHUNK_ROWS,
) -> Iterator[Batch]:
    """Yield every row of some files, folders or standard input ("-"), in order.

    Batches have at most `batch_rows` rows, and the columns of all the inputs. An input without rows
    gives one empty batch. `prefer` holds the columns that a model was trained on.
    """
    paths = as_paths(sources)
    request = Request(options, prefer or ReadOptions(), partial=len(paths) > 1)
    readers = [read_rows(path, request) for path in paths]
    firsts = [next(reader) for reader in readers]
    check_all_found(ReadOptions(options.text_columns), [chosen for _, _, chosen in firsts])
    schema = common_schema([chunk.frame for chunk, _, _ in firsts])
    for reader in readers:
        for chunk, texts, _ in chain([firsts.pop(0)], reader):
            frame = widen(chunk.frame, schema) if len(paths) > 1 else chunk.frame
            for start in range(0, max(len(texts), 1), batch_rows):
                part = slice(start, start + batch_rows)
                formats = {name: codes[part] for name, codes in chunk.number_formats.items()}
                yield Batch(
                    frame.slice(start, batch_rows), texts[part], formats, chunk.documents[part]
                )
