"""A table's first rows, from which its columns are told, and how to find a column by name."""

import re
from collections.abc import Callable, Collection, Sequence
from itertools import takewhile

import polars as pl

from docsort.common.errors import InputError
from docsort.common.messages import listing
from docsort.data.read.names import name_key
from docsort.data.read.nested import field_cells, fields_of
from docsort.data.read.own_output import OwnColumns
from docsort.data.write.cells import cell_text

_SAMPLE_ROWS = 2_000
_SPARSE = 0.25
_GUESS = re.compile(r"(suggestion|prediction)s?\.|[.-]suggestion\b")


def head_of(frame: pl.DataFrame, wanted: Sequence[str]) -> pl.DataFrame:
    """With a column for each nested field, and a mixed column as text if most of it is."""
    head = frame.head(_SAMPLE_ROWS)
    columns, fields = head.to_dict(), fields_of(head)
    for path in wanted:
        if path not in columns and any(cell is not None for cell in field_cells(frame, path)):
            fields[path] = field_cells(head, path)
    for path, cells in fields.items():
        columns.setdefault(path, pl.Series(cells, dtype=pl.Object))
    for name, column in columns.items():
        cells = [c for c in column.to_list() if c is not None] if column.dtype == pl.Object else []
        if sum(isinstance(cell, str) for cell in cells) * 2 > len(cells):
            columns[name] = pl.Series(list(map(cell_text, column.to_list())), dtype=pl.String)
    return pl.DataFrame(columns)


def tiers(head: pl.DataFrame, frame: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A table's own columns, and its nested fields; in both, without a model's guesses."""
    fields = [name for name in head.columns if name not in frame.columns]
    guesses = list(filter(_GUESS.search, head.columns))
    return without(head, [*fields, *guesses]), without(head, [*frame.columns, *guesses])


def spill(head: pl.DataFrame) -> list[str]:
    """The last columns, where they have no name and are nearly empty."""

    def is_spill(name: str) -> bool:
        is_unnamed = re.fullmatch(r"column_\d+|Unnamed: \d+", name)
        return bool(is_unnamed) and len(filled_cells(head[name])) < _SPARSE * head.height

    return list(takewhile(is_spill, head.columns[:1:-1]))


def filled_cells(column: pl.Series) -> list[str]:
    return [text for cell in column.to_list() if (text := cell_text(cell))]


def preferred(head: pl.DataFrame, names: Sequence[str], own: OwnColumns) -> tuple[str, ...]:
    """Another table's columns in this one, if it has them all."""
    found = [_users_column(head, name, own) for name in names]
    return tuple(names[0] for names in found) if all(len(names) == 1 for names in found) else ()


def without(frame: pl.DataFrame, names: Collection[str]) -> pl.DataFrame:
    """`drop` would take a name such as "*" for a pattern."""
    return pl.DataFrame({column.name: column for column in frame if column.name not in names})


def _users_column(frame: pl.DataFrame, name: str, own: OwnColumns) -> list[str]:
    """Where docsort's output has taken a column's name, the column has "input_" before it."""
    found = matches(frame, name)
    if found and all(column in own.all for column in found):
        found = matches(frame, f"input_{name}")
    return [column for column in found if column not in own.all]


def matches(frame: pl.DataFrame, name: str) -> list[str]:
    return [name] if name in frame.columns else called(frame, {name_key(name)})


def called(
    frame: pl.DataFrame, keys: Collection[str], key: Callable[[str], str] = name_key
) -> list[str]:
    return [name for name in frame.columns if key(name) in keys]


def require(frame: pl.DataFrame, source: str, name: str, flag: str) -> str:
    found = matches(frame, name)
    found = [name for name in found if not name.startswith(f"{found[0]} (")]  # Not its repeats.
    if len(found) != 1:
        raise InputError(
            f"{source} has {'more than one' if found else 'no'} column {name!r}. "
            f"Pass {flag} with one of: {listing(found or frame.columns, 30)}."
        )
    return found[0]


def only(found: list[str], frame: pl.DataFrame, source: str, role: str) -> str:
    if len(found) == 1:
        return found[0]
    cause = f"could be {listing(found)}" if found else "is not evident"
    span = ", or give FIRST..LAST," * (role == "label")
    several = f" (repeat it{span} for several)" * bool(found)
    raise InputError(
        f"{source}: the {role} column {cause}. Name it with --{role}-column{several}; "
        f"the columns are {listing(frame.columns, 30)}."
    )
