"""The extensions of data files, and the format that each stands for."""

from pathlib import Path

FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
    ".json": "json",
    ".arrow": "arrow",
    ".txt": "text",
}
OUTPUT_SUFFIXES = tuple(
    suffix for suffix, name in FORMATS.items() if name not in ("json", "arrow", "text")
)
DOCUMENT_FORMATS = {
    ".pdf": "pdf",
    **dict.fromkeys([".docx", ".docm", ".dotx", ".pptx", ".pptm", ".ppsx", ".odt", ".odp"], "zip"),
    **dict.fromkeys([".msg", ".doc", ".ppt"], "ole"),
    **dict.fromkeys([".eml", ".mht", ".mhtml"], "email"),
    ".mbox": "mbox",
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    ".rtf": "rtf",
}


def format_of(path: str | Path) -> str | None:
    """The format that a file's name promises, gzipped or not."""
    return FORMATS.get(_suffix(path))


def document_format(path: str | Path) -> str | None:
    """The same for a file that is one document, or a mailbox."""
    return DOCUMENT_FORMATS.get(_suffix(path))


def _suffix(path: str | Path) -> str:
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix
