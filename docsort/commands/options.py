"""Options that several commands share."""

from os.path import isfile
from pathlib import Path
from typing import Annotated, Any

import typer

from docsort.common.defaults import MAX_NOVELTY
from docsort.common.errors import InputError
from docsort.data.formats import document_format, format_of

DEFAULT_MODEL = Path("model.keras")


def option(metavar: str, description: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=description, **settings)


def _probability(value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:
        raise typer.BadParameter(f"expected a probability from 0 to 1, such as 0.8, not {value}.")
    return value


Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A .keras file made by docsort.")]
MinConfidence = Annotated[
    float | None,
    option(
        "P", "Give no label below this confidence. 0 gives every text one.", callback=_probability
    ),
]
MaxNovelty = Annotated[
    float | None,
    option(
        "P",
        f"Above this novelty ({MAX_NOVELTY}), a text is out of scope. 1 turns that off.",
        callback=_probability,
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")]


def refuse_file_names(texts: list[str]) -> None:
    """`docsort predict MODEL tickets.csv` would label the name, and look as if it had worked."""
    for text in texts:
        if (format_of(text) or document_format(text)) and isfile(text):  # noqa: PTH113
            raise InputError(f"{text} is a file, not a text. Pass it with --data.")
