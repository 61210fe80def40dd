"""JSON Lines, and JSON files that hold an array of rows."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import polars as pl

from docsort.common.errors import InputError
from docsort.data.read.chunks import Chunk, Schema, chunked, dtype_of, kind_of
from docsort.data.read.source import Source

Record = tuple[int, dict[str, Any]]

_DECODER = json.JSONDecoder(strict=False)  # A typed tab inside a string is harmless.
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def looks_like_json(source: Source) -> bool:
    return bool(re.match(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*("[^"\n]*"\s*,\s*")', source.head))


def read_json(source: Source) -> Iterator[Chunk]:
    """Read the rows twice: any row may bring a new key, or a new type for a key."""
    if _has_a_value_per_line(source):
        schema, records = _schema(_line_records(source)), _line_records(source)
    else:
        whole = _document_records(source)
        schema, records = _schema(whole), iter(whole)
    schema = schema or {"text": pl.String}
    cells = ((row, [record.get(key) for key in schema]) for row, record in records)
    return chunked(cells, schema, typed=True)


def _has_a_value_per_line(source: Source) -> bool:
    first = list(islice((line.strip() for _, line in source.lines() if line.strip()), 2))
    return len(first) == 2 and first[0][0] + first[0][-1] in ("{}", '""', "[]")


def _line_records(source: Source) -> Iterator[Record]:
    for number, line in source.lines():
        if line.strip():
            yield number, _record(_decode(line, source, number), source, number)


def _document_records(source: Source) -> list[Record]:
    with source.open() as file:
        value = _decode(file.read(), source, 1)
    if isinstance(value, dict) and source.format == "json":
        value = _unwrap(value, source)
    items = value if isinstance(value, list) else [value]
    # In spaCy's JSON, each paragraph has its own labels.
    items = [row for item in items for row in _paragraphs(item) or [item]]
    return [(row, _record(item, source, row)) for row, item in enumerate(items, 1)]


def _paragraphs(item: Any) -> list[Any]:
    rows = item.get("paragraphs") if isinstance(item, dict) else None
    return rows if rows and kind_of(rows) == "[dict]" and "cats" in rows[0] else []


def _unwrap(value: dict[str, Any], source: Source) -> list[Any]:
    """The rows of {"data": [rows]}, however deep, or of an object of columns as pandas writes."""
    columns = list(value.values())
    if (
        len(columns) == 1
        and isinstance(columns[0], dict)
        and "[dict]" in map(kind_of, columns[0].values())
    ):
        return _unwrap(columns[0], source)
    arrays = [key for key, item in value.items() if kind_of(item) == "[dict]"]
    arrays = [key for key in arrays if "text" in value[key][0]] or arrays
    if isinstance(value.get("text"), str) or (arrays and isinstance(value.get("data"), dict)):
        return [value]
    if len(arrays) > 1:
        raise InputError(f"{source.name} has rows under each of {arrays}. Save one array per file.")
    if arrays:
        return value[arrays[0]]
    if columns and all(isinstance(item, list) and len(item) == len(columns[0]) for item in columns):
        return [dict(zip(value, cells, strict=True)) for cells in zip(*columns, strict=True)]
    if columns and all(
        isinstance(item, dict) and item.keys() == columns[0].keys() for item in columns
    ):
        if not all(key.isdigit() for key in columns[0]):
            return columns
        return [{name: item[key] for name, item in value.items()} for key in columns[0]]
    return [value]


def _decode(text: str, source: Source, line: int) -> Any:
    try:
        value = _DECODER.decode(text)
        if _SURROGATE_ESCAPE.search(text):  # Half an emoji, left by a cut, cannot be stored.
            units = json.dumps(value, ensure_ascii=False).encode("utf-16", "surrogatepass")
            value = json.loads(units.decode("utf-16", "replace"))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source.name}, line {line + error.lineno - 1}, column {error.colno}: not valid JSON "
            f"({error.msg}). Correct it, or export the file again."
        ) from error
    except (RecursionError, ValueError) as error:
        raise InputError(
            f"{source.name}, line {line}: a value is too deep or too long to read. Remove it."
        ) from error
    return value


def _record(value: Any, source: Source, row: int) -> dict[str, Any]:
    if isinstance(value, dict):
        return value
    if isinstance(value, list) and list(map(type, value)) == [str, dict]:  # As spaCy's examples.
        return {"text": value[0]} | value[1]
    if value is None or isinstance(value, str):
        return {"text": value}
    raise InputError(
        f'{source.name}, row {row}: expected an object such as {{"text": "...", "label": "..."}}, '
        f"not {json.dumps(value)[:40]}."
    )


def _schema(records: Iterable[Record]) -> Schema:
    kinds = defaultdict[str, set[str]](set)
    for _, record in records:
        for key, value in record.items():
            kinds[key].add(kind_of(value))
    return {key: dtype_of(seen) for key, seen in kinds.items()}
