"""The table of readers, and which of them a file needs."""

import gzip
import io
import re
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any, NamedTuple

from docsort.data.extract import mail, office, pages, pdf
from docsort.data.extract.document import Document, Unread, check_size
from docsort.data.extract.plain import read_plain
from docsort.data.formats import document_format, format_of
from docsort.data.limits import MAX_DOCUMENT_CHARS, MAX_FILE_BYTES

HEAD_BYTES = 2**14  # Enough to tell a format by.


class Reader(NamedTuple):
    signature: bytes  # A pattern for the start of such a file.
    read: Callable[[bytes, str | None], str]  # From the file, and the encoding that the user named.
    binary: bool = False  # Whether the signature counts even in a file named as text.


READERS = {
    "pdf": Reader(rb"%PDF-", pdf.read_pdf, binary=True),
    "zip": Reader(rb"PK\x03\x04", office.read_package, binary=True),
    "ole": Reader(rb"\xd0\xcf\x11\xe0", mail.read_outlook, binary=True),
    "mbox": Reader(mail.ENVELOPE, mail.read_mailbox),
    "email": Reader(mail.HEADERS, mail.read_email),
    "html": Reader(pages.OPENING, pages.read_page),
    "rtf": Reader(rb"\{\\rtf", office.read_rich_text),
}


def detect_format(name: str, head: bytes) -> str | None:
    """A key of `READERS`, by the file's start or else its name. None is plain text."""
    named_as_text = format_of(name)
    for format_name, reader in READERS.items():
        if (reader.binary or not named_as_text) and re.match(reader.signature, head):
            return format_name
    return document_format(name)


def messages(document: Document) -> list[Document]:
    """Each message of a mailbox, as "name#1" and so on. Any other document is left as it is."""
    name, content = document.name, document.file
    if format_of(name) or document_format(name) not in ("mbox", None):
        return [document]
    with suppress(OSError, ValueError), ExitStack() as stack:  # Reading it will name the cause.
        data: Any = content
        if isinstance(content, Path) and content.is_file():
            with content.open("rb") as file:
                data = stack.enter_context(mmap(file.fileno(), 0, access=ACCESS_READ))
        is_mailbox = (
            isinstance(data, bytes | mmap) and detect_format(name, data[:HEAD_BYTES]) == "mbox"
        )
        if is_mailbox and len(spans := mail.message_spans(data)) > 1:
            return [replace(document, name=f"{name}#{i}", span=s) for i, s in enumerate(spans, 1)]
    return [document]


def text_of(name: str, data: bytes, encoding: str | None) -> str:
    """Raises `Unread`, or whatever a library makes of a damaged file."""
    if data.startswith(b"\x1f\x8b"):
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_FILE_BYTES + 1)
        check_size(len(data))
    if format_name := detect_format(name, data[:HEAD_BYTES]):
        text = READERS[format_name].read(data, encoding).replace("\r\n", "\n").strip()
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # Joins halves.
        if not text:
            raise Unread("no_text")
    else:
        text = read_plain(data, encoding)
    if len(text) > MAX_DOCUMENT_CHARS:
        raise Unread("too_large")
    return text
