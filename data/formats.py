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
    ".txt": "text",
}
OUTPUT_SUFFIXES = tuple(suffix for suffix, name in FORMATS.items() if name not in ("json", "text"))


def format_of(path: str | Path) -> str | None:
    """The format that a file's name promises, gzipped or not."""
    return FORMATS.get(Path(Path(path).name.lower().removesuffix(".gz")).suffix)
