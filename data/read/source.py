"""A file, pipe or gzip stream as bytes on disk, and those bytes as text."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from docsort.common.errors import InputError
from docsort.data.formats import format_of
from docsort.data.limits import check_unpacked
from docsort.data.read.decoding import DETECTION_BYTES, detect_encoding
from docsort.data.scratch import scratch_folder

_BLOCK = 2**16
HEAD_CHARS = 2**16


@dataclass
class Source:
    """Uncompressed bytes that can be read more than once. `name` is what messages call them."""

    path: Path
    name: str
    format: str | None = None
    given_encoding: str | None = None

    def first_bytes(self, number: int) -> bytes:
        with self.path.open("rb") as file:
            return file.read(min(number, self.path.stat().st_size))

    def starts_with(self, *signatures: bytes) -> bool:
        return self.first_bytes(8).startswith(signatures)

    @cached_property
    def encoding(self) -> str:
        return self.given_encoding or detect_encoding(self.first_bytes(DETECTION_BYTES), self.name)

    @cached_property
    def head(self) -> str:
        """The start of the text, to tell its format by."""
        if not self.starts_with(b"%PDF-"):
            with self.open() as file:
                head = file.read(HEAD_CHARS)
            if head.count("\0") <= max(3, len(head) // 100):
                return head
        raise InputError(
            f"{self.name} is not text. Convert it to text, or name its encoding with --encoding."
        )

    @contextmanager
    def open(self, newline: str = "") -> Iterator[IO[str]]:
        """Open the text, past any byte-order mark. `newline` is that of the built-in `open`."""
        try:
            file = self.path.open(encoding=self.encoding, newline=newline)
        except LookupError as error:
            raise InputError(
                f"--encoding {self.encoding} is unknown. Try utf-8, utf-16 or cp1252."
            ) from error
        with file:
            try:
                if file.read(1) != "\ufeff":
                    file.seek(0)
                yield file
            except UnicodeError as error:
                raise self._undecodable(error) from error

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered lines without their ends. A lone CR ends one only in a file with no LF."""
        with self.open("\r" if "\r" in self.head and "\n" not in self.head else "\n") as file:
            for number, line in enumerate(file, 1):
                yield number, line.rstrip("\r\n")

    def _undecodable(self, error: UnicodeError) -> InputError:
        where = ""
        if isinstance(error, UnicodeDecodeError):
            near = error.object[max(0, error.start - 30) : error.end + 10]
            where = f" near {near.decode(self.encoding, 'replace')!r}"
        return InputError(
            f"{self.name} is not valid {self.encoding.replace('_', '-')}{where}. Save all of it "
            "as UTF-8, or name its encoding with --encoding."
        )


def source_name(path: str | Path) -> str:
    return "Standard input" if str(path) == "-" else str(path)


@contextmanager
def reading(path: str | Path) -> Iterator[None]:
    """Report the system's errors as a user's mistake."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot read {error.filename or path}: {error.strerror or error}. Check the path."
        ) from error


@contextmanager
def open_source(path: str | Path, encoding: str | None) -> Iterator[Source]:
    """Open a file, or standard input for "-". Pipes and gzip go through a temporary file."""
    name, file = source_name(path), Path(path)
    with ExitStack() as stack:
        if str(path) == "-":
            if sys.stdin is None or sys.stdin.closed:
                raise InputError("Standard input is closed. Pipe the text in, or name a file.")
            file = _spool(sys.stdin.buffer, name, stack)
        elif not file.is_file():
            file = _spool(stack.enter_context(file.open("rb")), name, stack)
        if Source(file, name).starts_with(b"\x1f\x8b"):
            try:
                file = _spool(stack.enter_context(gzip.open(file)), name, stack)
            except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                raise InputError(f"{name} is a damaged gzip file. Copy it again.") from error
        yield Source(file, name, format_of(path), encoding)


def _spool(stream: IO[bytes] | io.BufferedIOBase, name: str, stack: ExitStack) -> Path:
    path = stack.enter_context(scratch_folder()) / "input"
    with path.open("wb") as copy:
        while block := stream.read(_BLOCK):
            check_unpacked(copy.tell() + len(block), name)
            copy.write(block)
    return path
