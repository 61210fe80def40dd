"""Optional installs."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from docsort.common.errors import InputError

# The modules of the libraries that light/setup.py leaves out.
NOT_IN_LIGHT = {
    *("tensorflow", "keras", "sklearn", "scipy", "smart_open", "liblinear"),
    *("safetensors", "pooch", "requests"),
}


@contextmanager
def needs(requirement: str) -> Iterator[None]:
    """Around the imports of an optional feature. `requirement` is what pip is given for it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs {error.name}. In docsort's checkout, run: pip install {requirement}"
        ) from error


def needs_extra(extra: str) -> AbstractContextManager[None]:
    return needs(f'".[{extra}]"')


@contextmanager
def needs_plain_install(kind: type[Exception] = InputError) -> Iterator[None]:
    """Say why one of docsort's own requirements is missing."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (name := str(error.name).partition(".")[0]) not in NOT_IN_LIGHT:
            raise
        raise kind(
            f"This needs {name}, which the light install leaves out: that one only predicts, "
            "explains, serves and exports to ONNX. In docsort's checkout, run: pip install ."
        ) from error
