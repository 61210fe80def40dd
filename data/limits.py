"""The stated limits, and the refusals beyond them."""

from collections.abc import Iterable
from itertools import count

from docsort.common.errors import InputError

MAX_DOCUMENT_CHARS = 50_000_000
MAX_CLASSES = 5_000
MAX_UNPACKED_BYTES = 4 * 2**30
# For each file that is a document, and each message of a mailbox.
MAX_FILE_BYTES = 256 * 2**20  # As it is, and unpacked.
MAX_FILE_MEMORY = 2**30
MAX_FILE_SECONDS = 60

# Up to this many classes, one row each may be a first try at the product rather than a mistake.
_FEW_CLASSES = 20
_MIN_ROWS_PER_CLASS = 1.25


def check_texts(
    texts: Iterable[str], rows: Iterable[int] | None = None, source: str = "The input"
) -> None:
    """Refuse a document over the size limit. `rows` and `source` say where the texts are from."""
    for row, text in zip(count(1) if rows is None else rows, texts, strict=False):
        if len(text) > MAX_DOCUMENT_CHARS:
            check_length(len(text), source, f" in row {row}")


def check_length(n_chars: int, source: str, where: str = "") -> None:
    if n_chars > MAX_DOCUMENT_CHARS:
        raise InputError(
            f"{source} has a document of {n_chars:,} characters{where}; the limit is "
            f"{MAX_DOCUMENT_CHARS:,}. Split or shorten it."
        )


def check_classes(n_classes: int, n_rows: int) -> None:
    """Refuse too many classes, and labels that are nearly all different, as ids are."""
    if n_classes > _FEW_CLASSES and n_rows < n_classes * _MIN_ROWS_PER_CLASS:
        raise InputError(
            f"The {n_rows:,} rows have {n_classes:,} different labels, which look like ids rather "
            "than classes. Name the column of classes with --label-column."
        )
    if n_classes > MAX_CLASSES:
        raise InputError(
            f"There are {n_classes:,} classes; the limit is {MAX_CLASSES:,}. Merge the rare ones, "
            "or name another column with --label-column."
        )


def check_unpacked(n_bytes: int, source: str) -> None:
    """Refuse a compressed file or a pipe that holds more than the limit."""
    if n_bytes > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{source} holds more than {MAX_UNPACKED_BYTES / 2**30:g} GiB, the limit for "
            "compressed or piped input. Pass an uncompressed CSV or JSON Lines file, or Parquet."
        )
