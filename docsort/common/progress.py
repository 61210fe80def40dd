"""Progress with time left, on standard error, while the `docsort` logger shows notes."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from docsort.common.messages import log

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def track(description: str, steps: int) -> Iterator[Callable[[int], None]]:
    """Gives a function to tell of steps done. A terminal gets a bar, a log file lines."""
    if not (log.isEnabledFor(logging.INFO) and sys.stderr.isatty()):
        yield _line_writer(description, steps)
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task(description, total=steps)
        yield lambda done: bar.advance(task, done)


def _line_writer(description: str, steps: int) -> Callable[[int], None]:
    start = written = time.monotonic()
    done = 0

    def advance(more: int) -> None:
        nonlocal done, written
        done, now = done + more, time.monotonic()
        if now - written >= _SECONDS_BETWEEN_LINES:
            written = now
            left = (now - start) * (steps - done) / done
            log.info("%s: %d%%, %.0f s left", description, 100 * done // steps, left)

    return advance
