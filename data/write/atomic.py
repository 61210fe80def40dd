"""Write a file so that a failure leaves the previous one whole."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from docsort.common.errors import InputError

_NO_ROOM = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]


def check_writable(path: str | Path, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse a path that cannot be written, or that is an input or a file in an input folder."""
    with _writing(path):
        target = _resolve(path)
        if not target.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {target.parent}. Create it.")
        if target.exists():
            _check_replaceable(path, target, inputs)
        with _scratch(target):
            pass


@contextmanager
def replace_atomically(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path with the same name, which replaces `path` if the block succeeds.

    It lies in a hidden folder beside the target. Other files left in that folder are removed.
    The path may be made a folder, but never replaces one.
    """
    check_writable(path)
    target = _resolve(path)
    with _writing(path):
        scratch = _scratch(target)
    with scratch as folder:
        temporary = Path(folder) / Path(path).name
        try:
            yield temporary
        except Exception as error:
            # Libraries wrap the system's error in their own types, but all of them quote it.
            if not isinstance(error, InputError) and any(text in str(error) for text in _NO_ROOM):
                raise InputError(
                    f"Cannot write {path}: the disk is full. Free some space or choose another "
                    "place; the previous file, if any, is unchanged."
                ) from error
            raise
        with _writing(path):
            if temporary.is_file():
                with temporary.open("rb+") as file:
                    os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)


def _check_replaceable(path: str | Path, target: Path, inputs: Iterable[str | Path]) -> None:
    if not target.is_file():
        kind = "a folder" if target.is_dir() else "not an ordinary file"
        raise InputError(f"Cannot write {path}: it is {kind}. Give a file name.")
    for source in map(_resolve, inputs):
        if source in target.parents or (source.exists() and target.samefile(source)):
            raise InputError(f"Writing {path} would overwrite an input. Choose another name.")
    if not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only. Choose another name.")


def _resolve(path: str | Path) -> Path:
    return Path(os.path.realpath(path))  # Unlike Path.resolve, this survives a loop of links.


def _scratch(target: Path) -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(
        prefix=".docsort-", dir=target.parent, ignore_cleanup_errors=True
    )


@contextmanager
def _writing(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error
