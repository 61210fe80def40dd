"""An e-mail is its subject and its decoded body. Attached files are left out."""

import email
import io
import re
from email.headerregistry import HeaderRegistry
from email.message import Message
from itertools import pairwise
from mmap import mmap
from typing import Any

from docsort.data.extract.document import Unread
from docsort.data.extract.pages import visible_text
from docsort.data.extract.plain import read_declared, read_plain

ENVELOPE = rb"From (?:\S*+ ?\r?|[^\n]{0,300}\d:\d\d[^\n]{0,60})\n(?=[!-9;-~]++:|>From )"
_HEADER = rb"[!-9;-~]++:[^\n]*+\n(?:[ \t][^\n]*+\n)*+"
# Two or more, among them one that only mail software writes.
HEADERS = (
    rb"(?i)(?=(?:%b){2})(?:%b)*?" % (_HEADER, _HEADER)
    + rb"(?:received|return-path|delivered-to|mime-version|content-transfer-encoding):"
)
_NEXT_MESSAGE = re.compile(rb"\n(?=" + ENVELOPE + rb")")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


def message_spans(mailbox: bytes | mmap) -> list[tuple[int, int]]:
    """Where each message lies. A line of a body that starts with "From " does not end it."""
    starts = [found.end() for found in _NEXT_MESSAGE.finditer(mailbox)]
    first = [] if starts and mailbox[: starts[0]].isspace() else [0]
    return list(pairwise([*first, *starts, len(mailbox)]))


def read_mailbox(data: bytes, encoding: str | None) -> str:
    messages = (data[start:stop] for start, stop in message_spans(data))
    return "\n\n".join(
        read_email(re.sub(rb"\n>(>*From )", rb"\n\1", message), encoding) for message in messages
    )


def read_email(data: bytes, encoding: str | None) -> str:
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):  # Saved again by an editor.
        data = data.decode("utf-16").encode()
    message = email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip())
    if not message.keys() and b"\0" in data:
        raise Unread("damaged")
    return _whole(message, encoding)


def read_outlook(data: bytes, encoding: str | None) -> str:
    """Outlook's container is also that of encrypted and of old Office files."""
    import olefile
    import oxmsg

    if not data.startswith(olefile.MAGIC):  # Text files go by these extensions too.
        return read_plain(data, encoding)
    with olefile.OleFileIO(io.BytesIO(data)) as container:
        if container.exists("EncryptedPackage"):
            raise Unread("encrypted")
        if not container.exists("__properties_version1.0"):
            raise Unread("unsupported")
    message = oxmsg.Message.load(data)
    body = (message.body or "").strip("\0 \r\n") or visible_text(message.html_body or "")
    if not body and message.message_class.rstrip("\0").upper().endswith(".SMIME"):
        raise Unread("encrypted")
    return f"{message.subject}\n\n{body}".replace("\0", "")


def _whole(message: Message, encoding: str | None) -> str:
    raw = next((value for name, value in message.raw_items() if name.lower() == "subject"), "")
    subject = "".join(raw.splitlines())
    if not subject.isascii():
        charset = next(filter(None, message.get_charsets()), None) or "utf-8"
        subject = read_declared(subject.encode("ascii", "surrogateescape"), charset, encoding)
    if "=?" in subject:
        subject = str(HeaderRegistry()("subject", subject))
    return f"{subject}\n\n{_body(message, encoding)}"


def _body(part: Any, encoding: str | None) -> str:
    kind = part.get_content_type()
    if kind in _ENCRYPTED:
        raise Unread("encrypted")
    if kind == "message/rfc822":
        return _whole(part.get_payload(0), encoding)
    if part.is_multipart():
        texts = [_body(inner, encoding) for inner in part.get_payload() if not _attached(inner)]
        if kind != "multipart/alternative":
            return "\n".join(filter(None, texts))
        # The plain form comes first, but may only say where to see the other.
        longest = max(map(len, texts), default=0)
        return next((text for text in texts if 2 * len(text) >= longest), "")
    if kind not in ("text/plain", "text/html") and not kind.startswith("multipart/"):
        return ""
    if transfer := part["Content-Transfer-Encoding"]:  # The library misses "base64 ".
        part.replace_header("Content-Transfer-Encoding", str(transfer).strip())
    text = read_declared(part.get_payload(decode=True), part.get_content_charset(), encoding)
    return visible_text(text) if kind == "text/html" else text.strip()


def _attached(part: Message) -> bool:
    """A message that is forwarded as an attachment is what the writer means to say."""
    is_forward = part.get_content_type() == "message/rfc822"
    return part.get_content_disposition() == "attachment" and not is_forward
