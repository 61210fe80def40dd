"""Plain text, and the text of files that say how they are encoded."""

from contextlib import suppress

from docsort.common.errors import InputError
from docsort.data.extract.document import Unread

_PICTURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"II*\0", b"MM\0*")


def read_plain(data: bytes, encoding: str | None) -> str:
    from docsort.data.read.decoding import DETECTION_BYTES, detect_encoding

    if data.startswith(_PICTURES):
        raise Unread("no_text")
    try:
        text = data.decode(encoding or detect_encoding(data[:DETECTION_BYTES], ""))
    except (InputError, UnicodeError) as error:
        raise Unread("unsupported" if b"\0" in data else "unknown_encoding") from error
    except LookupError as error:
        raise InputError(f"--encoding {encoding} is unknown. Try utf-8 or cp1252.") from error
    if text.count("\0") > max(3, len(text) // 100):
        raise Unread("unsupported")
    return text.removeprefix("\ufeff")


def read_declared(data: bytes, charset: str | None, encoding: str | None) -> str:
    """`charset` is read as browsers read it. Where the bytes belie it, they are plain text."""
    import webencodings

    if not (declared := webencodings.lookup(charset or "")) or declared.name == "replacement":
        return read_plain(data, encoding)
    with suppress(UnicodeError):  # Little else is valid UTF-8, whatever it is called.
        return webencodings.decode(data, declared if data.isascii() else "utf-8", "strict")[0]
    with suppress(UnicodeError):
        return webencodings.decode(data, declared, "strict")[0]
    with suppress(Unread):
        return read_plain(data, encoding)
    return webencodings.decode(data, declared, "replace")[0]
