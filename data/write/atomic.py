"""Write a file so that a failure leaves the previous one whole."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from docsort.common.errors import InputError
from docsort.data.scratch import scratch_folder

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def check_writable(path: str | Path, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse a path that cannot be written, or that is an input or a file in an input folder."""
    with _writing(path):
        target = _resolve(path)
        if not target.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {target.parent}. Create it.")
        if target.exists():
            _check_replaceable(path, target, inputs)
        with scratch_folder(target):
            pass


@contextmanager
def replace_atomically(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path with the same name, which replaces `path` if the block succeeds.

    It lies in a hidden folder beside the target. Other files left in that folder are removed.
    The path may be made a folder, but never replaces one.
    """
    check_writable(path)
    target = _resolve(path)
    with ExitStack() as stack:
        with _writing(path):
            temporary = stack.enter_context(scratch_folder(target)) / Path(path).name
        try:
            yield temporary
        except Exception as error:
            if not isinstance(error, InputError) and _is_out_of_room(error, temporary):
                raise InputError(
                    f"Cannot write {path}: the disk is full. Free some space or choose another "
                    "place; the previous file, if any, is unchanged."
                ) from error
            raise
        with _writing(path):
            if temporary.is_file():
                with temporary.open("rb+") as file:
                    os.fsync(file.fileno())
            _move_into_place(temporary, target, path)


def _move_into_place(finished: Path, target: Path, path: str | Path) -> None:
    """A target that was opened or locked in the meantime must not cost the finished result."""
    try:
        if target.is_file():
            shutil.copymode(target, finished)
        finished.replace(target)
    except OSError as error:
        names = (target.with_stem(f"{target.stem}-{number}") for number in count(2))
        kept = finished.rename(next(name for name in names if not os.path.lexists(name)))
        raise InputError(
            f"Cannot replace {path}: {error.strerror}. The result is in {kept} instead."
        ) from error


def _is_out_of_room(error: BaseException | None, temporary: Path) -> bool:
    """Native libraries drop the system's error number. Writing a little more brings it back."""
    while error:
        if isinstance(error, OSError) and error.errno in _NO_ROOM:
            return True
        error = error.__context__
    try:
        with (temporary / "probe" if temporary.is_dir() else temporary).open("ab") as file:
            file.write(os.urandom(2**20))
    except OSError as refusal:
        return refusal.errno in _NO_ROOM
    return False


def _check_replaceable(path: str | Path, target: Path, inputs: Iterable[str | Path]) -> None:
    if not target.is_file():
        kind = "a folder" if target.is_dir() else "not an ordinary file"
        raise InputError(f"Cannot write {path}: it is {kind}. Give a file name.")
    for source in map(_resolve, inputs):
        if source in target.parents or (source.exists() and target.samefile(source)):
            raise InputError(f"Writing {path} would overwrite an input. Choose another name.")
    if not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only. Choose another name.")
    try:
        target.open("rb+").close()
    except PermissionError as error:  # How Windows reports a file that Excel holds.
        raise InputError(
            f"Cannot write {path}: it is open in another program. Close it, or choose another name."
        ) from error


def _resolve(path: str | Path) -> Path:
    return Path(os.path.realpath(path))  # Unlike Path.resolve, this survives a loop of links.


@contextmanager
def _writing(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error
