"""Read a list of classes: a name on each line, or a table of names and descriptions."""

from pathlib import Path

from docsort.common.errors import InputError
from docsort.data.labels import tidy
from docsort.data.options import ReadOptions
from docsort.data.read.documents import read_documents
from docsort.data.read.folders import read_text

_DESCRIPTION = "description"
_FORMS = (
    f"Give a .txt file with a name on each line, or a table with a column {_DESCRIPTION!r} and "
    "the names in its first other column."
)


def read_classes(path: Path) -> list[tuple[str, str]]:
    """Each name, and its description or else nothing."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. {_FORMS}")
    if path.suffix.lower() in ("", ".txt"):
        rows = [(line, "") for line in read_text(path).splitlines()]
    else:
        rows = _table(path)
    return [(tidy(name), description) for name, description in rows if tidy(name)]


def _table(path: Path) -> list[tuple[str, str]]:
    try:
        batches = list(read_documents(path, ReadOptions(text_columns=(_DESCRIPTION,))))
    except InputError as error:
        raise InputError(f"{str(error).partition('. ')[0]}. {_FORMS}") from error
    others = [name for name in batches[0].table.columns if name.casefold() != _DESCRIPTION]
    if not others:
        raise InputError(f"{path} has no column of names. {_FORMS}")
    return [
        ("" if name is None else str(name), description)
        for batch in batches
        for name, description in zip(batch.table[others[0]], batch.texts, strict=True)
    ]
