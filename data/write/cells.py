"""The cells of an output table as rows, strict JSON or plain text."""

import base64
import datetime
import json
from collections.abc import Iterator, Mapping, Sequence
from json.encoder import encode_basestring
from types import NoneType
from typing import Any

Columns = Mapping[str, Any]  # Lists, or polars Series.
NumberFormats = Mapping[str, Sequence[str | None]]  # How a workbook showed each cell of a column.


def rows_of(columns: Columns) -> Iterator[tuple[Any, ...]]:
    return zip(*map(_as_list, columns.values()), strict=True)


def _as_list(cells: Any) -> list[Any]:
    return cells if isinstance(cells, list) else cells.to_list()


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
    return _without_line_ends(line)


def json_lines(columns: Columns) -> str:
    """The `json_line` of each row as an object, and a newline. It works a column at a time."""
    row = ", ".join(f"{json_line(name).replace('%', '%%')}: %s" for name in columns)
    cells = zip(*(_json_cells(_as_list(own)) for own in columns.values()), strict=True)
    return _without_line_ends("".join(map(f"{{{row}}}\n".__mod__, cells)))


def _json_cells(cells: list[Any]) -> list[str]:
    kinds = {*map(type, cells)} - {NoneType}
    if kinds <= {str}:
        return ["null" if cell is None else encode_basestring(cell) for cell in cells]
    if kinds <= {int, float, bool}:
        return json_line(cells)[1:-1].split(", ")
    return list(map(json_line, cells))


def _without_line_ends(text: str) -> str:
    for character, escape in _LINE_ENDS.items():
        text = text.replace(character, escape)
    return text


def cell_texts(cells: list[Any]) -> list[str | None]:
    """The `cell_text` of each. Most columns are plain, and need no test of each cell."""
    if {*map(type, cells)} <= {NoneType, str, int, float}:
        return [None if cell is None else str(cell) for cell in cells]
    return list(map(cell_text, cells))


def cell_text(value: Any) -> str | None:
    """A cell for a format without types: lists and objects are JSON."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list) and len(value) == 2 and {*map(type, value)} <= {int, float}:
        return f"[ {json_line(value)[1:-1]} ]"  # Without the spaces it is a band, such as [0, 10].
    if isinstance(value, bool | list | dict):
        return json_line(value)
    return str(_plain(value))
