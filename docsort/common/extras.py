"""Optional installs."""

from collections.abc import Iterator
from contextlib import contextmanager

from docsort.common.errors import InputError

# The modules of the libraries that light/setup.py leaves out.
NOT_IN_LIGHT = {
    *("tensorflow", "keras", "sklearn", "scipy", "gensim", "liblinear"),
    *("safetensors", "pooch", "requests"),
}


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around the imports of an optional feature."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f'This needs {error.name}. In docsort\'s checkout, run: pip install ".[{extra}]"'
        ) from error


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
