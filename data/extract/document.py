"""A file's text, or the reason why it has none."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from docsort.data.limits import MAX_FILE_BYTES

# The status that `predict` gives such a file, and what a message says of it.
FAILURES = {
    "no_text": "There is no text to read; a scan needs OCR first",
    "encrypted": "Save a copy with no password",
    "damaged": "Copy or export it again",
    "too_large": "Split or shorten it",
    "unsupported": "Convert it to PDF, .docx or text",
    "unknown_encoding": "Save it as UTF-8, or name its encoding with --encoding",
    "unreadable": "Check its path and permissions",
}


class Unread(Exception):
    """A reader raises this, with a key of `FAILURES`."""


@dataclass(frozen=True)
class Document:
    """A file, an upload or one message of a mailbox. `name` is what the user sees."""

    name: str
    file: Path | bytes | None
    folder: str = ""  # Where it lies within the folder that was read.
    span: tuple[int, int] | None = None  # A message's bytes in its mailbox.
    text: str = ""
    failure: str | None = None

    def content(self, *, of_any_size: bool = False) -> bytes:
        if isinstance(self.file, bytes):
            return self.file[slice(*self.span)] if self.span else self.file
        with suppress(OSError):
            if self.file and self.file.is_file():  # A pipe could keep us waiting.
                start, stop = self.span or (0, self.file.stat().st_size)
                check_size(0 if of_any_size else stop - start)
                with self.file.open("rb") as file:
                    file.seek(start)
                    return file.read(stop - start)
        raise Unread("unreadable")


def check_size(n_bytes: int) -> None:
    if n_bytes > MAX_FILE_BYTES:
        raise Unread("too_large")
