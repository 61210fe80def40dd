"""Declare an option once, as a dataclass field, for both Python and the command line."""

from collections.abc import Callable
from dataclasses import Field, dataclass, field
from typing import Any


@dataclass(frozen=True)
class Option:
    metavar: str  # Empty for a switch.
    help: str
    flag: str | None = None  # Where it is not the field's name.
    typed_as: Any = None  # The type on the command line, where it is not the field's.
    check: Callable[[str, Any], Any] | None = None  # (name, value) to a plain value, or an error.


def option(default: Any, metavar: str, help: str, **details: Any) -> Any:
    """A field with this default. `details` are the other fields of `Option`."""
    return field(default=default, metadata={"option": Option(metavar, help, **details)})


def declaration(declared: Field[Any]) -> Option:
    return declared.metadata["option"]


def flag(declared: Field[Any]) -> str:
    return declaration(declared).flag or "--" + declared.name.replace("_", "-")
