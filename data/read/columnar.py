"""Parquet and Arrow files."""

import json
from collections.abc import Iterator
from contextlib import suppress

import polars as pl

from docsort.common.errors import InputError
from docsort.data.read.chunks import CHUNK_ROWS, Chunk
from docsort.data.read.source import Source


def is_columnar(source: Source) -> bool:
    return source.format in ("parquet", "arrow") or source.starts_with(b"PAR1\x15")


def read_columnar(source: Source) -> Iterator[Chunk]:
    kind, names, done = "Arrow" if source.format == "arrow" else "Parquet", {}, 0
    try:
        if kind == "Parquet":
            table = pl.scan_parquet(source.path, glob=False, hive_partitioning=False)
            names = _class_names(source)
        else:
            read = pl.read_ipc if source.starts_with(b"ARROW1") else pl.read_ipc_stream
            table = read(source.path.read_bytes()).lazy()
        for frame in table.collect_batches(chunk_size=CHUNK_ROWS):
            rows = range(done + 1, done + 1 + frame.height)
            yield Chunk(frame, rows, typed=True, class_names=names)
            done += frame.height
        if not done:
            yield Chunk(pl.DataFrame(schema=table.collect_schema()), [], typed=True)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(
            f"{source.name} is damaged, or is not in the {kind} format. Export it again."
        ) from error


def _class_names(source: Source) -> dict[str, list[str]]:
    """What Hugging Face's `datasets` notes of its columns of class numbers."""
    with suppress(ValueError, LookupError, TypeError, AttributeError), source.path.open("rb") as f:
        features = json.loads(pl.read_parquet_metadata(f)["huggingface"])["info"]["features"]
        return {name: own["names"] for name, own in features.items() if "names" in own}
    return {}
