"""What a command asks of the readers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from docsort.common.errors import InputError
from docsort.data.options import ReadOptions
from docsort.data.paths import expand
from docsort.data.read.names import name_key

Paths = str | Path | Sequence[str | Path]


@dataclass(frozen=True)
class Request:
    """`options` are the user's. `prefer` are a model's, which count where the file fits them."""

    options: ReadOptions
    prefer: ReadOptions = field(default_factory=ReadOptions)
    labelled: bool = False
    partial: bool = False  # Whether the options serve other files too, so this may fit only some.
    optional: bool = False  # Whether an input that is read for its labels may have none.
    test: bool = False  # Whether the rows are only to be scored, beside training rows.
    corrects: bool = False  # Whether it follows an input with the same ids, and so needs no texts.

    @property
    def needs_labels(self) -> bool:
        return self.labelled and not self.optional

    @property
    def names(self) -> list[str]:
        """Every column that is asked for."""
        return self.options.named_columns + self.prefer.named_columns


def as_paths(paths: Paths) -> list[str | Path]:
    """One path or several, with patterns expanded, and none of them twice."""
    given = [paths] if isinstance(paths, str | Path) else paths
    listed = [path for pattern in given for path in expand(pattern)]
    seen = set()
    for path in listed:
        if (real := Path(path).absolute()) in seen:
            raise InputError(f"{path} is given twice. Pass each file once.")
        seen.add(real)
    return listed


def check_all_found(options: ReadOptions, chosen: Sequence[ReadOptions]) -> None:
    """A column that the user names may be missing from some files, but not from all."""
    found = {name_key(name) for used in chosen for name in used.named_columns}
    for name in options.named_columns:
        if name_key(name) not in found:
            raise InputError(f"None of the files has a column {name!r}. Check its spelling.")
