"""What a user may say about how to read a file."""

from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True)
class ReadOptions:
    """One field for each reading flag. What is left unset is found from the file."""

    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    group_column: str | None = None
    label_separator: str | None = None
    encoding: str | None = None

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "ReadOptions":
        return replace(options := cls(**values), text_columns=tuple(options.text_columns))
