"""What a command asks of the readers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from docsort.common.errors import InputError
from docsort.data.options import ReadOptions
from docsort.data.read.names import name_key

Paths = str | Path | Sequence[str | Path]


@dataclass(frozen=True)
class Request:
    """`options` are the user's. `prefer` are a model's, which count where the file fits them."""

    options: ReadOptions
    prefer: ReadOptions = field(default_factory=ReadOptions)
    labelled: bool = False
    partial: bool = False  # Whether the options serve other files too, so this may fit only some.

    @property
    def names(self) -> list[str]:
        """Every column that is asked for."""
        return _named_columns(self.options) + _named_columns(self.prefer)


def as_paths(paths: Paths) -> list[str | Path]:
    """One path or several, none of them twice."""
    listed = [paths] if isinstance(paths, str | Path) else list(paths)
    seen = set()
    for path in listed:
        if (real := Path(path).absolute()) in seen:
            raise InputError(f"{path} is given twice. Pass each file once.")
        seen.add(real)
    return listed


def check_all_found(options: ReadOptions, chosen: Sequence[ReadOptions]) -> None:
    """A column that the user names may be missing from some files, but not from all."""
    found = {name_key(name) for used in chosen for name in _named_columns(used)}
    for name in _named_columns(options):
        if name_key(name) not in found:
            raise InputError(f"None of the files has a column {name!r}. Check its spelling.")


def _named_columns(options: ReadOptions) -> list[str]:
    names = (
        *options.text_columns,
        *options.label_columns,
        options.group_column,
        options.weight_column,
    )
    return [name for name in names if name]
