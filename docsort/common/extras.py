"""Optional installs."""

from collections.abc import Iterator
from contextlib import contextmanager

from docsort.common.errors import InputError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around the imports of an optional feature."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f'This needs {error.name}. In docsort\'s checkout, run: pip install ".[{extra}]"'
        ) from error
