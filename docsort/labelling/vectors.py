"""The vectors of a pile's texts, each computed when it is first needed and then kept on disk."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from docsort.labelling.embedding import Embedder
from docsort.labelling.pile import Pile, digest

CACHE = ".docsort-vectors"
_PROBE = "Any other encoder gives this sentence another vector."


class VectorStore:
    """`folder` gets a file for each encoder, of records that are only ever appended."""

    def __init__(self, pile: Pile, embed: Embedder, folder: Path | None = None) -> None:
        self.pile, self.embed = pile, embed
        (probe,) = embed([_PROBE])
        self.known = np.zeros(len(pile), bool)
        self._vectors = np.zeros((len(pile), len(probe)), np.float32)
        self._record = np.dtype([("text", "<u8"), ("vector", "<f2", len(probe))])
        self._file = None
        if folder and embed.slow:
            self._file = folder / CACHE / digest(probe.tobytes().hex()).hex()
            with suppress(OSError):  # A cache that cannot be used only costs time.
                self._load(self._file)

    def __getitem__(self, rows: Sequence[int] | np.ndarray) -> np.ndarray:
        self.read(places := np.asarray(rows, int))
        return self._vectors[places]

    def read(self, rows: np.ndarray) -> None:
        if not len(rows := rows[~self.known[rows]]):
            return
        texts = self.pile.take(rows)
        self._vectors[rows] = vectors = self.embed(texts)
        self.known[rows] = True
        if self._file:
            with suppress(OSError), self._file.open("ab", buffering=0) as file:
                file.write(np.rec.fromarrays([_keys(texts), vectors], self._record).tobytes())

    def _load(self, file: Path) -> None:
        file.parent.mkdir(0o700, exist_ok=True)  # A vector gives away much of its text.
        file.with_name(".gitignore").write_text("*\n")
        with file.open("ab+") as opened:
            opened.truncate(opened.tell() - opened.tell() % self._record.itemsize)
        records = np.fromfile(file, self._record)
        _, rows, found = np.intersect1d(
            _keys(self.pile.texts), records["text"], return_indices=True
        )
        self._vectors[rows], self.known[rows] = records["vector"][found], True


def _keys(texts: Sequence[str]) -> np.ndarray:
    return np.frombuffer(b"".join(map(digest, texts)), "<u8")
