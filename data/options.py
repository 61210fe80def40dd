"""What a user may say about how to read a file."""

from dataclasses import asdict, dataclass, fields
from typing import Any

from docsort.common.options import option


@dataclass(frozen=True)
class ReadOptions:
    """One field for each reading flag. What is left unset is found from the file."""

    text_columns: tuple[str, ...] = option(
        (), "NAME", "The column of texts. Repeat to join several.", flag="--text-column"
    )
    label_columns: tuple[str, ...] = option(
        (), "NAME", "The column of labels. Repeat for a list of labels.", flag="--label-column"
    )
    group_column: str | None = option(
        None, "NAME", "Rows that share a value here stay on one side of every split."
    )
    weight_column: str | None = option(None, "NAME", "How much each row counts in training.")
    label_separator: str | None = option(
        None, "TEXT", "Split each label cell on this: multi-label."
    )
    encoding: str | None = option(None, "NAME", "The encoding of text files, such as cp1251.")
    sheet: str | None = option(None, "NAME", "The sheet of a workbook.")
    exact_labels: bool | None = option(
        None,
        "",
        "Keep labels as typed, or always merge those that differ in case or spaces.",
        flag="--exact-labels/--merge-labels",
    )

    def to_json(self) -> dict[str, Any]:
        return {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()}

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "ReadOptions":
        if "label_column" in values:  # Format 1 has one label column, and merges every spelling.
            column = values["label_column"]
            values = values | {"label_columns": [column] if column else [], "exact_labels": False}
        known: dict[str, Any] = {f.name: values[f.name] for f in fields(cls) if f.name in values}
        for name, value in known.items():
            known[name] = tuple(value) if isinstance(value, list) else value
        return cls(**known)
