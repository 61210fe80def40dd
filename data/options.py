"""What a user may say about how to read a file."""

from dataclasses import dataclass, replace
from typing import Any

from docsort.common.options import option


@dataclass(frozen=True)
class ReadOptions:
    """One field for each reading flag. What is left unset is found from the file."""

    text_columns: tuple[str, ...] = option(
        (), "NAME", "The column of texts. Repeat to join several.", flag="--text-column"
    )
    label_column: str | None = option(None, "NAME", "The column of labels.")
    group_column: str | None = option(
        None, "NAME", "Rows that share a value here stay on one side of every split."
    )
    label_separator: str | None = option(
        None, "TEXT", "Split each label cell on this: multi-label."
    )
    encoding: str | None = option(None, "NAME", "The encoding of text files, such as cp1251.")

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "ReadOptions":
        return replace(options := cls(**values), text_columns=tuple(options.text_columns))
