"""The log for notes and warnings, and wording that messages share."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

log = logging.getLogger("docsort")


def listing(items: Sequence[object], most: int = 5) -> str:
    """The first few items, quoted and cut short where they are text, and how many follow."""
    shown = ", ".join(
        repr(item if len(item) <= 60 else item[:57] + "...") if isinstance(item, str) else str(item)
        for item in items[:most]
    )
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def counted(number: int, noun: str) -> str:
    """For example "1 row" or "2,000 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def silence() -> Iterator[None]:
    """For work whose notes the user has already seen."""
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)
