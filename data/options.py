"""What a user may say about how to read a file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """One field for each reading flag. What is left unset is found from the file."""

    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    group_column: str | None = None
    label_separator: str | None = None
    encoding: str | None = None
