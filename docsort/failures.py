"""End the command line with a short message after a mistake, or a failure of the system."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn, TextIO

from docsort.common.console import printable
from docsort.common.errors import InputError
from docsort.common.extras import needs_plain_install

_NO_MEMORY = "Out of memory. Use fewer rows or a smaller model, or allow the process more memory."
_NO_THREAD = "Cannot start a thread. Allow the process more memory or more threads."
# Libraries report these in types of their own, so they are known by the type's name or the text.
_SIGNS = {
    "MemoryError": _NO_MEMORY,
    "ResourceExhaustedError": _NO_MEMORY,  # TensorFlow.
    "Cannot allocate memory": _NO_MEMORY,
    "std::bad_alloc": _NO_MEMORY,
    "failed to map segment": _NO_MEMORY,  # Loading a shared library.
    "can't start new thread": _NO_THREAD,
    "could not spawn threads": _NO_THREAD,  # polars.
    "UnavailableError": "Lost contact with the cluster. Start every worker again.",  # TensorFlow.
}


@contextmanager
def reporting_failures() -> Iterator[None]:
    """The status is 2 for a mistake and 1 for the system's failure. A bug keeps its traceback."""
    _fill_closed_streams()
    try:
        try:
            with needs_plain_install():
                yield
        except SystemExit:
            sys.stdout.flush()  # At exit it is too late to report a failure.
            raise
    except InputError as error:
        _fail(str(error), 2)
    except BrokenPipeError:
        _fail(None, 1)
    except BaseException as error:  # A panic in Rust is not an Exception.
        if not (message := _system_failure(error)):
            raise
        _fail(message, 1)


def _fill_closed_streams() -> None:
    """Otherwise the next file to be opened takes a closed stream's descriptor, and its output.

    Input and output are opened the wrong way round, so that using them is still an error.
    """
    streams = (
        ("stdin", os.O_WRONLY, "r"),
        ("stdout", os.O_RDONLY, "w"),
        ("stderr", os.O_WRONLY, "w"),
    )
    for name, access, mode in streams:
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, access)
            setattr(sys, name, os.fdopen(descriptor, mode, errors="backslashreplace"))


def _system_failure(error: BaseException) -> str | None:
    described = _describe(error)
    for sign, message in _SIGNS.items():
        if sign in described:
            return message
    if isinstance(error, OSError):
        cause = error.strerror or error
        if not _flush(sys.stdout):
            return f"Cannot write to standard output: {cause}."
        return f"Cannot use {error.filename}: {cause}." if error.filename else f"{cause}."
    return _system_failure(error.__cause__) if error.__cause__ else None


def _describe(error: BaseException) -> str:
    """The types and text of an error, and of those that led to it."""
    earlier = _describe(error.__context__) if error.__context__ else ""
    return f"{[kind.__name__ for kind in type(error).__mro__]} {error} {earlier}"


def _fail(message: str | None, status: int) -> NoReturn:
    _flush(sys.stdout)
    if message:
        with suppress(OSError):
            print(f"Error: {printable(message)}", file=sys.stderr)
    _flush(sys.stderr)
    sys.exit(status)


def _flush(stream: TextIO) -> bool:
    """Whether it worked. What cannot be written is discarded, or Python would try again at exit."""
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return False
    return True
