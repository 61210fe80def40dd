"""Notes, warnings and progress on standard error."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from docsort.common.messages import log

# Labels and texts come from files, and must not be able to drive the terminal.
_CONTROLS = {code: f"\\x{code:02x}" for code in [*range(32), *range(127, 160)]}


def printable(value: object) -> str:
    return str(value).translate(_CONTROLS)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        # Looked up each time: a progress bar replaces sys.stderr to keep lines above itself.
        print(prefix + printable(record.getMessage()), file=sys.stderr, flush=True)


@contextmanager
def showing_notes() -> Iterator[None]:
    handler, level, propagate = _Handler(), log.level, log.propagate
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = propagate
