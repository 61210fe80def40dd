"""What a user may say about how to read a file."""

from dataclasses import asdict, dataclass, fields
from typing import Any

from docsort.common.options import option

# The fields that each name one column, which is read beside the texts and labels.
SIDE_COLUMNS = ("group_column", "weight_column", "id_column", "date_column")


@dataclass(frozen=True)
class ReadOptions:
    """One field for each reading flag. What is left unset is found from the file."""

    text_columns: tuple[str, ...] = option(
        (), "NAME", "The column of texts. Repeat to join several.", flag="--text-column"
    )
    label_columns: tuple[str, ...] = option(
        (), "NAME", "The column of labels. Repeat for a list of labels.", flag="--label-column"
    )
    file_column: str | None = option(
        None, "NAME", "The column of documents' paths, which start from the table's folder."
    )
    group_column: str | None = option(
        None, "NAME", "Rows that share a value here stay on one side of every split."
    )
    weight_column: str | None = option(None, "NAME", "How much each row counts in training.")
    id_column: str | None = option(
        None, "NAME", "A row of a later --data file corrects the row with the same value here."
    )
    date_column: str | None = option(None, "NAME", "Test and validate on the latest rows.")
    day_first: bool | None = option(
        None, "", "How to read dates such as 3/4/2021.", flag="--day-first/--month-first"
    )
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

    @property
    def named_columns(self) -> list[str]:
        sides = (getattr(self, name) for name in ("file_column", *SIDE_COLUMNS))
        return [*self.text_columns, *self.label_columns, *filter(None, sides)]

    def to_json(self) -> dict[str, Any]:
        return {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()}

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> ReadOptions:
        if "label_column" in values:  # Format 1 has one label column, and merges every spelling.
            column = values["label_column"]
            values = values | {"label_columns": [column] if column else [], "exact_labels": False}
        known: dict[str, Any] = {f.name: values[f.name] for f in fields(cls) if f.name in values}
        for name, value in known.items():
            known[name] = tuple(value) if isinstance(value, list) else value
        return cls(**known)
