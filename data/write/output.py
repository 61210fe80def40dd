"""Write predictions beside the input's columns. JSON Lines output does not import polars."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from docsort.common.errors import InputError
from docsort.common.messages import log
from docsort.data.formats import OUTPUT_SUFFIXES, format_of
from docsort.data.write.atomic import replace_atomically
from docsort.data.write.cells import Columns, NumberFormats, json_lines

if TYPE_CHECKING:
    import polars as pl

    from docsort.data.write.sinks import Sink

FIELDS = ("label", "confidence", "status")
_SPREADSHEETS = ("csv", "tsv", "xlsx")


class Writer:
    """Joins each batch's input columns to its predictions, and passes them to the format."""

    def __init__(self, sink: Sink, fields: list[str], ranks: int = 0) -> None:
        """With `ranks`, the field `top` becomes a label and a confidence for each."""
        self._sink = sink
        self._fields = fields
        self._ranks = ranks
        self._renames: dict[str, str] | None = None

    def write(
        self,
        table: pl.DataFrame | Mapping[str, list[Any]] | None,
        predictions: Mapping[str, list[Any]],
        number_formats: NumberFormats | None = None,
    ) -> None:
        """Write one batch. `table` holds the input's columns, the same ones in every batch."""
        if table is None or isinstance(table, Mapping):
            inputs: dict[str, Any] = dict(table or {})
        else:
            inputs = table.to_dict()
        added = {name: predictions[name] for name in self._fields}
        if self._ranks:
            added |= _by_rank(added.pop("top"), self._ranks)
        if self._renames is None:
            self._renames = _renames(list(inputs), list(added))
        columns = {self._renames.get(name, name): values for name, values in inputs.items()}
        formats = {self._renames.get(k, k): v for k, v in (number_formats or {}).items()}
        self._sink(columns | added, formats)

    def finish(self) -> None:
        """Give an output that got no batch its header."""
        if self._renames is None:
            self.write(None, {name: [] for name in self._fields})


def check_format(path: str | Path) -> None:
    if Path(path).suffix.lower() not in OUTPUT_SUFFIXES:
        raise InputError(
            f"Cannot write {path}: end its name in one of {', '.join(OUTPUT_SUFFIXES)}."
        )


@contextmanager
def open_output(
    path: str | Path | None,
    fields: Sequence[str] = FIELDS,
    label_type: type = str,
    multilabel: bool = False,
    top: int = 0,
) -> Iterator[Writer]:
    """Open a file in the format of its extension, or JSON Lines on standard output for None.

    `fields` are the columns that follow the input's. `label_type` is str, int, float or bool.
    `top` is the length of the lists in the field of that name, which a spreadsheet gets as plain
    columns. The file appears only when the block ends without an error.
    """
    with _open_sink(path, label_type, multilabel) as sink:
        writer = Writer(sink, list(fields), top if path and format_of(path) in _SPREADSHEETS else 0)
        yield writer
        writer.finish()


@contextmanager
def _open_sink(path: str | Path | None, label_type: type, multilabel: bool) -> Iterator[Sink]:
    if path is None:
        sys.stdout.flush()
        yield lambda columns, _: _write_json_lines(sys.stdout.buffer, columns)
        return
    check_format(path)
    with replace_atomically(path) as temporary:
        if format_of(temporary) == "jsonl":
            with temporary.open("wb") as file:
                yield lambda columns, _: _write_json_lines(file, columns)
        else:
            from docsort.data.write.sinks import open_table_sink

            with open_table_sink(temporary, label_type, multilabel) as sink:
                yield sink


def _write_json_lines(file: BinaryIO, columns: Columns) -> None:
    lines = json_lines(columns).encode(errors="backslashreplace")
    file.writelines(lines.splitlines(keepends=True))  # An unbuffered pipe may cut one long write.
    file.flush()


def _by_rank(lists: list[Any], ranks: int) -> dict[str, list[Any]]:
    return {
        f"top_{rank + 1}{suffix}": [ranked[rank][key] if ranked else None for ranked in lists]
        for rank in range(ranks)
        for suffix, key in (("", "label"), ("_confidence", "confidence"))
    }


def _renames(names: list[str], fields: list[str]) -> dict[str, str]:
    """New names for input columns that clash, in any letter case, with a prediction column."""
    taken = {name.lower() for name in names}
    renames = {}
    for name in names:
        if name.lower() in fields:
            new = f"input_{name}"
            while new.lower() in taken:
                new = f"input_{new}"
            taken.add(new.lower())
            renames[name] = new
            log.info(f"The input's column {name!r} is kept as {new!r}.")
    return renames
