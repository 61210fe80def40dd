"""The cells of an output table as rows, strict JSON or plain text."""

import base64
import datetime
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

Columns = Mapping[str, Any]  # Lists, or polars Series.
NumberFormats = Mapping[str, Sequence[str | None]]  # How a workbook showed each cell of a column.


def rows_of(columns: Columns) -> Iterator[tuple[Any, ...]]:
    lists = [cells if isinstance(cells, list) else cells.to_list() for cells in columns.values()]
    return zip(*lists, strict=True)


def _plain(value: Any) -> Any:
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value.tolist() if hasattr(value, "tolist") else str(value)


_STRICT = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_plain)
# JSON allows these inside a string, but some line readers take them for line ends.
_LINE_ENDS = {"\x85": "\\u0085", "\u2028": "\\u2028", "\u2029": "\\u2029"}


def json_line(value: Any) -> str:
    """One line of JSON. NaN and infinities, which JSON lacks, are null."""
    try:
        line = _STRICT.encode(value)
    except ValueError:
        lenient = json.dumps(value, default=_plain)
        line = _STRICT.encode(json.loads(lenient, parse_constant=lambda _: None))
    for character, escape in _LINE_ENDS.items():
        line = line.replace(character, escape)
    return line


def cell_text(value: Any) -> str | None:
    """A cell for a format without types: lists and objects are JSON."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list) and len(value) == 2 and {*map(type, value)} <= {int, float}:
        return f"[ {json_line(value)[1:-1]} ]"  # Without the spaces it is a band, such as [0, 10].
    if isinstance(value, bool | list | dict):
        return json_line(value)
    return str(_plain(value))
