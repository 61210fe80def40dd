"""Labelled documents, to train or evaluate on."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from docsort.data.labels import Label
from docsort.data.options import ReadOptions

Place = int | str  # The row number that the user sees or, with several files, "a.csv:12".


@dataclass
class Corpus:
    """Documents and their labels, which are lists if `multilabel`.

    `groups` has None for a row with no group. `options` say how the first file was read.
    """

    texts: list[str]
    labels: list[Label] | list[list[Label]]
    multilabel: bool
    groups: list[str | None] | None
    rows: list[Place]
    options: ReadOptions
    left_out: dict[str, list[Place]] = field(default_factory=dict)  # Rows lacking "text", "label".
    weights: list[float] | None = None
    dates: list[float] | None = None  # Seconds since 1970, in UTC.
    chosen: list[bool] | None = None  # Whether docsort picked the row to label, and not at random.
    unlabelled: list[str] = field(default_factory=list)  # Texts that no row gives a label.

    def __len__(self) -> int:
        return len(self.texts)

    def digest(self) -> str:
        """The SHA-256 of the texts and labels, which saving the file another way leaves alone."""
        digest = hashlib.sha256(repr(self.labels).encode(errors="surrogatepass"))
        for text in self.texts:
            digest.update(text.encode(errors="surrogatepass") + b"\xff")
        return digest.hexdigest()

    def take(self, indices: Iterable[int]) -> Corpus:
        """The documents at these positions, in this order."""
        positions = list(indices)

        def pick(values: list[Any]) -> list[Any]:
            return [values[position] for position in positions]

        return replace(
            self,
            texts=pick(self.texts),
            labels=pick(self.labels),
            groups=None if self.groups is None else pick(self.groups),
            rows=pick(self.rows),
            weights=self.weights and pick(self.weights),
            dates=self.dates and pick(self.dates),
            chosen=self.chosen and pick(self.chosen),
        )
