"""What a model remembers of its data: where it was, its hash and its split."""

import base64
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from docsort.common.errors import InputError
from docsort.common.messages import silence
from docsort.data.corpora.downloads import cached_file
from docsort.data.corpus import Corpus
from docsort.data.description import Description
from docsort.data.options import ReadOptions
from docsort.data.paths import expand

if TYPE_CHECKING:
    from docsort.data.dataset import Dataset


@dataclass(frozen=True)
class Origin:
    dataset: Description
    columns: ReadOptions  # Those that training read.
    sha256: str
    test_sha256: str | None
    held_out: str  # A bit for each usable row, in Base64.

    @classmethod
    def of(
        cls, dataset: Description, rows: Corpus, test: Corpus | None, held: np.ndarray
    ) -> Origin:
        bits = base64.b64encode(np.packbits(held).tobytes().rstrip(b"\0")).decode()
        stored = Description(dataset.data, dataset.test, dataset.options, dataset.corpora_dir)
        return cls(stored, rows.options, rows.digest(), test.digest() if test else None, bits)

    def to_json(self, folder: Path) -> dict[str, Any]:
        """Paths are relative to the model's `folder`."""
        nested = {"dataset": self.dataset.to_json(folder), "columns": self.columns.to_json()}
        return vars(self) | nested

    @classmethod
    def from_json(cls, values: dict[str, Any], folder: Path) -> Origin:
        return cls(
            Description.from_json(values["dataset"], folder),
            ReadOptions.from_json(values["columns"]),
            values["sha256"],
            values["test_sha256"],
            values["held_out"],
        )

    def test_rows(self, labels: Sequence[object] = ()) -> Corpus:
        """The rows that were held out from training, if they are still as they were."""
        if not (self.test_sha256 or self.held_out):
            raise InputError("The model was trained on every row. Pass other rows with --data.")
        test = self.test_sha256 and self.dataset.test
        source = Description(test) if test else self.dataset
        if not _is_there(source):
            raise InputError(f"The model's data, {source.name}, is no longer there. Pass --data.")
        if self.test_sha256:
            rows = self._opened().test_rows(self.columns, labels)
        else:
            rows = self._opened().training_rows(self.columns)
        if not rows or rows.digest() != (self.test_sha256 or self.sha256):
            raise InputError(
                f"{source.name} has changed since training, so the held-out rows are not known. "
                "Train again, or pass test rows with --data."
            )
        return rows if self.test_sha256 else rows.take(np.flatnonzero(self._held(rows)))

    def fitted_rows(self, at_hand: Corpus | None = None) -> Corpus | None:
        """The rows that were trained on. None if the data is gone or changed, and not `at_hand`."""
        rows, dataset = at_hand, self.dataset
        to_fetch = dataset.is_corpus and not dataset.corpora_dir
        there = cached_file(dataset.name).exists() if to_fetch else _is_there(dataset)
        if there and not (rows and rows.digest() == self.sha256):
            with suppress(InputError), silence():
                rows = self._opened().training_rows(self.columns)
        if not rows or rows.digest() != self.sha256:
            return None
        return rows.take(np.flatnonzero(~self._held(rows)))

    def _opened(self) -> Dataset:
        from docsort.data.dataset import Dataset  # It imports the readers.

        return Dataset(**vars(self.dataset))

    def _held(self, rows: Corpus) -> np.ndarray:
        packed = base64.b64decode(self.held_out).ljust(len(rows) // 8 + 1, b"\0")
        return np.unpackbits(np.frombuffer(packed, np.uint8), count=len(rows)).astype(bool)


def _is_there(dataset: Description) -> bool:
    """A pipe that training read is not worth waiting on."""
    paths = (Path(path) for name in dataset.sources for path in expand(name))
    return dataset.is_corpus or dataset.is_sample or all(p.is_file() or p.is_dir() for p in paths)
