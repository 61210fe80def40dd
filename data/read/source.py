"""A file, pipe or gzip stream as bytes on disk, and those bytes as text."""

import gzip
import io
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

import charset_normalizer

from docsort.common.errors import InputError
from docsort.data.limits import check_unpacked

# In order of preference: text that is valid UTF-8 is hardly ever anything else.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_BLOCK = 2**16
HEAD_CHARS = 2**16


@dataclass
class Source:
    """Uncompressed bytes that can be read more than once. `name` is what messages call them."""

    path: Path
    name: str
    suffix: str = ""
    given_encoding: str | None = None

    def starts_with(self, *signatures: bytes) -> bool:
        with self.path.open("rb") as file:
            return file.read(8).startswith(signatures)

    @cached_property
    def encoding(self) -> str:
        if self.given_encoding:
            return self.given_encoding
        sample = self._first_non_ascii_block()
        if not sample:
            return "utf_8"
        matches = charset_normalizer.from_bytes(
            sample, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False
        )
        if not matches:
            raise self._not_text()
        return min((match.encoding for match in matches), key=_ENCODINGS.index)

    @cached_property
    def head(self) -> str:
        """The start of the text, to tell its format by."""
        with self.open() as file:
            head = file.read(HEAD_CHARS)
        if head.startswith("%PDF-") or head.count("\0") > max(3, len(head) // 100):
            raise self._not_text()
        return head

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

    def _first_non_ascii_block(self) -> bytes:
        with self.path.open("rb") as file:
            while (block := file.read(_BLOCK)) and block.isascii():
                pass
            sample = bytearray(block)
            while not sample[-2:].isascii() and (more := file.read(2)):  # Finish the character.
                sample += more
        return bytes(sample)

    def _not_text(self) -> InputError:
        return InputError(
            f"{self.name} is not UTF-8, UTF-16 or Windows-1252 text. Convert it to text, or name "
            "its encoding with --encoding (such as utf-16-le, latin-1 or shift_jis)."
        )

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
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix
    with ExitStack() as stack:
        if str(path) == "-":
            file = _spool(sys.stdin.buffer, name, stack)
        elif not file.is_file():
            file = _spool(stack.enter_context(file.open("rb")), name, stack)
        if Source(file, name).starts_with(b"\x1f\x8b"):
            try:
                file = _spool(stack.enter_context(gzip.open(file)), name, stack)
            except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                raise InputError(f"{name} is a damaged gzip file. Copy it again.") from error
        yield Source(file, name, suffix, encoding)


def _spool(stream: IO[bytes] | io.BufferedIOBase, name: str, stack: ExitStack) -> Path:
    folder = tempfile.TemporaryDirectory(prefix="docsort-", ignore_cleanup_errors=True)
    path = Path(stack.enter_context(folder)) / "input"
    with path.open("wb") as copy:
        while block := stream.read(_BLOCK):
            check_unpacked(copy.tell() + len(block), name)
            copy.write(block)
    return path
