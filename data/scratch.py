"""The folders that hold spooled input and half-written output."""

import os
import secrets
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_live: set[Path] = set()
_lock = threading.RLock()  # Re-entrant, since a signal handler may interrupt its holder.


@contextmanager
def scratch_folder(beside: Path | None = None) -> Iterator[Path]:
    """A folder that lasts for the block: hidden next to `beside`, or in the temporary folder."""
    name = f"docsort-{secrets.token_hex(6)}"
    folder = beside.with_name(f".{name}") if beside else Path(tempfile.gettempdir(), name)
    folder = folder.absolute()
    try:
        with _lock:
            _live.add(folder)
            # On Windows 0o700 sets an owner-only ACL, which a file keeps when it is moved out.
            folder.mkdir(0o777 if beside and os.name == "nt" else 0o700)
        yield folder
    finally:
        _remove(folder)


def remove_scratch() -> None:
    """Delete every live scratch folder. Any thread may call this, just before the process ends."""
    with _lock:
        for folder in list(_live):
            _remove(folder)


def _remove(folder: Path) -> None:
    with _lock:
        # Under another name, the folder gets no new file from a thread that is still writing.
        try:
            doomed = folder.rename(folder.with_name(f"{folder.name}-old"))
        except OSError:
            doomed = folder
        shutil.rmtree(doomed, ignore_errors=True)
        _live.discard(folder)
