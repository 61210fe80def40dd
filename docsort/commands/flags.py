"""Give a command a flag for each field of its dataclass parameters, and refuse repeated ones."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import Field, fields, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, get_args, get_origin

import typer
from typer.core import TyperCommand, TyperOption

from docsort.common.options import declaration, flag


class StrictCommand(TyperCommand):
    """Refuses a repeat of an option that takes one value, where typer would keep the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if (
                times > 1
                and isinstance(option, TyperOption)
                and not (option.multiple or option.is_flag)
            ):
                ctx.fail(
                    f"{option.opts[0]} takes one value, but was given {times} times. Keep one."
                )
        return super().parse_args(ctx, args)


class Only:
    """In `Annotated[SomeOptions, Only(...)]`, the fields that become flags."""

    def __init__(self, *names: str) -> None:
        self.names = names

    def allows(self, name: str) -> bool:
        return name in self.names


class AllBut(Only):
    def allows(self, name: str) -> bool:
        return name not in self.names


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """`command` in the form that typer reads, where each option is a parameter of its own."""
    parameters: list[Parameter] = []
    groups: dict[str, tuple[type, list[Field[Any]]]] = {}
    for name, parameter in signature(command).parameters.items():
        kind, *notes = _annotations(parameter.annotation)
        if isinstance(kind, type) and is_dataclass(kind):
            chosen = [f for f in fields(kind) if all(only.allows(f.name) for only in notes)]
            groups[name] = kind, chosen
            parameters += map(_parameter, chosen)
        else:
            parameters.append(parameter.replace(kind=Parameter.KEYWORD_ONLY))

    @wraps(command)
    def flat(**given: Any) -> None:
        built = {name: kind(**dict(_take(given, own))) for name, (kind, own) in groups.items()}
        command(**given, **built)

    flat.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    flat.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return flat


def _annotations(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) is Annotated else (annotation,)


def _parameter(declared: Field[Any]) -> Parameter:
    """A field whose default is an empty tuple is a flag that can be repeated."""
    details, repeats = declaration(declared), declared.default == ()
    kind: Any = list[str] | None if repeats else details.typed_as or declared.type
    info = typer.Option(flag(declared), metavar=details.metavar or None, help=details.help)
    return Parameter(
        declared.name,
        Parameter.KEYWORD_ONLY,
        default=None if repeats else declared.default,
        annotation=Annotated[kind, info],
    )


def _take(given: dict[str, Any], declared: list[Field[Any]]) -> Iterator[tuple[str, Any]]:
    for field in declared:
        value = given.pop(field.name)
        yield field.name, tuple(value or ()) if field.default == () else value
