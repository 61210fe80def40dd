"""What a model remembers of its data: the path, the hash and the split, but none of the text."""

import base64
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from docsort.common.errors import InputError
from docsort.common.messages import silence
from docsort.data.corpora.downloads import cached_file
from docsort.data.corpus import Corpus
from docsort.data.dataset import Dataset
from docsort.data.options import ReadOptions
from docsort.data.splits import text_key


@dataclass(frozen=True)
class Origin:
    dataset: Dataset
    columns: ReadOptions  # Those that training read.
    sha256: str
    test_sha256: str | None
    held_out: str  # A bit for each usable row, in Base64.

    @classmethod
    def of(cls, dataset: Dataset, rows: Corpus, test: Corpus | None, held: np.ndarray) -> "Origin":
        bits = base64.b64encode(np.packbits(held).tobytes().rstrip(b"\0")).decode()
        return cls(
            dataset.absolute(), rows.options, rows.digest(), test.digest() if test else None, bits
        )

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Origin":
        dataset = data["dataset"] | {"options": ReadOptions.from_json(data["dataset"]["options"])}
        columns = ReadOptions.from_json(data["columns"])
        hashes = data["sha256"], data["test_sha256"]
        return cls(Dataset(**dataset), columns, *hashes, data["held_out"])

    def test_rows(self) -> Corpus:
        """The rows that were held out from training, if they are still as they were."""
        if not (self.test_sha256 or self.held_out):
            raise InputError("The model was trained on every row. Pass other rows with --data.")
        name = (self.test_sha256 and self.dataset.test) or self.dataset.data
        if not self._can_read(name):
            raise InputError(f"The model's data, {name}, is no longer there. Pass --data.")
        read = self.dataset.test_rows if self.test_sha256 else self.dataset.training_rows
        rows = read(self.columns)
        if not rows or rows.digest() != (self.test_sha256 or self.sha256):
            raise InputError(
                f"{name} has changed since training, so the held-out rows are not known. "
                "Train again, or pass test rows with --data."
            )
        return rows if self.test_sha256 else rows.take(np.flatnonzero(self._held(rows)))

    def trained_on(self, rows: Corpus) -> np.ndarray | None:
        """Which of `rows` have a text that was trained on. None if the data is gone or changed."""
        source = rows if rows.digest() == self.sha256 else self._unchanged_rows()
        if source is None:
            return None
        return occur_in(rows.texts, source.take(np.flatnonzero(~self._held(source))).texts)

    def _unchanged_rows(self) -> Corpus | None:
        with suppress(InputError), silence():
            dataset = self.dataset
            to_fetch = dataset.is_corpus and not dataset.corpora_dir
            if cached_file(dataset.data).exists() if to_fetch else self._can_read(dataset.data):
                rows = dataset.training_rows(self.columns)
                return rows if rows.digest() == self.sha256 else None
        return None

    def _can_read(self, name: str) -> bool:
        """A pipe that training read is not worth waiting on."""
        builtin = name == self.dataset.data and (self.dataset.is_corpus or self.dataset.is_sample)
        return builtin or Path(name).is_file() or Path(name).is_dir()

    def _held(self, rows: Corpus) -> np.ndarray:
        packed = base64.b64decode(self.held_out).ljust(len(rows) // 8 + 1, b"\0")
        return np.unpackbits(np.frombuffer(packed, np.uint8), count=len(rows)).astype(bool)


def occur_in(texts: list[str], others: list[str]) -> np.ndarray:
    """Whether each of `texts` is a copy of one of `others`."""
    keys = set(map(text_key, others))
    return np.array([text_key(text) in keys for text in texts], bool)
