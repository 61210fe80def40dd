"""Word, PowerPoint and OpenDocument, which are zip archives of XML; and RTF."""

import io
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, parse
from zipfile import ZipFile

from docsort.data.extract.document import Unread, check_size

# The parts that hold text, in the order in which they are read.
_PARTS = [
    re.compile(rf"{part}(\d*)\.xml", re.IGNORECASE)
    for part in (
        *("word/header", "word/document", "word/footnotes", "word/endnotes", "word/footer"),
        *("ppt/slides/slide", "ppt/notesSlides/notesSlide", "(?:word|ppt)/diagrams/data"),
        "content",
    )
]
_LINES = {"p", "h", "br", "cr", "line-break"}
_GAPS = {"tab": "\t", "ptab": "\t", "s": " ", "noBreakHyphen": "-"}
# Second copies, deleted text, comments, slide numbers, settings and scripts.
_UNSEEN = {"Fallback", "moveFrom", "del", "rt", "pPr", "fld"} | {
    *("tracked-changes", "annotation", "note-citation", "ruby-text", "binary-data"),
    *("scripts", "script", "automatic-styles"),
}


def text_parts(archive: ZipFile) -> list[str]:
    """Empty for a workbook, or any other archive."""
    names = archive.namelist()
    if "mimetype" in names and b"spreadsheet" in archive.open("mimetype").read(100):
        return []
    found = (filter(None, map(part.fullmatch, names)) for part in _PARTS)
    return [m[0] for matches in found for m in sorted(matches, key=lambda m: int(m[1] or 0))]


def read_package(data: bytes, encoding: str | None) -> str:
    with ZipFile(io.BytesIO(data)) as archive:
        check_size(
            sum(entry.file_size for entry in archive.infolist())
        )  # ZipFile holds them to it.
        if _is_encrypted(archive):
            raise Unread("encrypted")
        if not (parts := text_parts(archive)):
            raise Unread("unsupported")
        return "".join(
            "".join(_pieces(parse(archive.open(part)).getroot(), mixed=part == "content.xml"))
            for part in parts
        )


def read_rich_text(data: bytes, encoding: str | None) -> str:
    from striprtf.striprtf import rtf_to_text

    return rtf_to_text(data.decode("cp1252", "replace"), errors="replace")


def _is_encrypted(archive: ZipFile) -> bool:
    """As OpenDocument is. An encrypted Word or PowerPoint file is no zip archive."""
    manifest = "META-INF/manifest.xml"
    return any(entry.flag_bits & 1 for entry in archive.infolist()) or (
        manifest in archive.namelist() and b"encryption-data" in archive.read(manifest)
    )


def _pieces(element: Element, mixed: bool) -> Iterator[str]:
    """OpenDocument has text `mixed` with the elements. The others have it only in those named t."""
    for child in element:
        name = child.tag.rpartition("}")[2]
        if name not in _UNSEEN and not (name == "r" and _is_hidden(child)):
            if child.text and (mixed or name == "t"):
                yield child.text
            if len(child):
                yield from _pieces(child, mixed)
            if gap := "\n" if name in _LINES else _GAPS.get(name):
                yield gap
        if mixed and child.tail:
            yield child.tail


def _is_hidden(run: Element) -> bool:
    space = run.tag.removesuffix("r")
    settings = run.find(f"{space}rPr")
    mark = None if settings is None else settings.find(f"{space}vanish")
    return mark is not None and mark.get(f"{space}val") not in ("0", "false", "off")
