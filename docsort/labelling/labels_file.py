"""Keep the work on disk: the answers as an ordinary table, and the classes in a file beside it."""

import codecs
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

import polars as pl

from docsort.common.errors import InputError
from docsort.common.messages import silence
from docsort.data.formulas import escape
from docsort.data.labels import tidy
from docsort.data.options import ReadOptions
from docsort.data.read.documents import read_documents
from docsort.data.read.labels.lists import split_lists
from docsort.data.read.own_output import PICKED
from docsort.data.write.atomic import replace_atomically
from docsort.data.write.cells import cell_text
from docsort.labelling.pile import Pile
from docsort.labelling.work import Answer, Picked, Work

_COLUMNS = ("text", "label", PICKED)


class LabelsFile:
    """A new answer is appended. Any other change replaces the file, as does the first."""

    def __init__(self, path: Path) -> None:
        self.path, self._classes_path = path, path.with_suffix(".classes.json")
        self._appending = path.with_name(f".{path.name}.appending")
        self._drop_torn_row()
        self._stamp = self._stamp_now()
        self._table = self._read_table()
        self.texts = [text or "" for text in self._table["text"]]
        self._notes: dict[str, dict[int | None, Any]] = {}  # Columns that a person has added.
        self._saved: Work | None = None

    def read(self, pile: Pile, multilabel: bool) -> Work:
        """`pile` holds `texts`."""
        rows, table = list(map(pile.row_of, self.texts)), dict(self._table)
        _, cells, picks = map(table.pop, _COLUMNS)
        self._notes = {name: dict(zip(rows, own, strict=True)) for name, own in table.items()}
        stored = self._read_classes()
        multilabel |= stored.multilabel or any((cell or "").startswith('["') for cell in cells)
        work, answers = Work(stored.classes, {}, multilabel, stored.renamed), {}
        cells = split_lists(cells, "|", str(self.path)) if multilabel else cells
        for row, cell, picked in zip(rows, cells, picks, strict=True):
            names = [tidy(str(name)) for name in (cell if isinstance(cell, list) else [cell or ""])]
            labels = tuple(map(work.current_name, filter(None, names)))
            kind: Any = picked if picked in get_args(Picked) else "chosen"
            if row is not None:
                answers[row] = Answer(labels if labels or cell == [] else None, kind)
        return work.with_answers(answers)

    def write(self, pile: Pile, work: Work) -> None:
        """When this returns, `work` is on the disk."""
        stamp, saved = self._stamp_now(), self._saved
        if stamp and stamp != self._stamp:
            raise InputError(
                f"Another program has changed {self.path}. Start docsort label again to read it."
            )
        try:
            if not saved or _classes_of(saved) != _classes_of(work):
                self._saved = None
                with replace_atomically(self._classes_path) as temporary:
                    temporary.write_text(json.dumps(_classes_of(work), indent=1))
            answers, old = list(work.answers.items()), list(saved.answers.items() if saved else ())
            if saved and stamp and answers[: len(old)] == old:
                self._append(self._lines(pile, answers[len(old) :], work.multilabel))
            else:
                header = _csv([[name] for name in (*_COLUMNS, *self._notes)])
                with replace_atomically(self.path) as temporary:
                    lines = self._lines(pile, answers, work.multilabel)
                    temporary.write_bytes(codecs.BOM_UTF8 + header + lines)
            self._saved = work
        except OSError as error:
            self._saved = None
            raise InputError(
                f"Cannot write {self.path}: {error.strerror}. If it is open in another program, "
                "close it there and try again."
            ) from error
        finally:
            self._stamp = self._stamp_now()

    def _lines(self, pile: Pile, answers: list[tuple[int, Answer]], multilabel: bool) -> bytes:
        rows = [row for row, _ in answers]
        labels = [
            None if own is None else cell_text(list(own) if multilabel else own[0])
            for _, (own, _) in answers
        ]
        notes = [list(map(cells.get, rows)) for cells in self._notes.values()]
        return _csv([pile.take(rows), labels, [answer.picked for _, answer in answers], *notes])

    def _append(self, lines: bytes) -> None:
        try:
            with self.path.open("ab") as file:
                self._appending.write_text(f"{file.tell()} {file.tell() + len(lines)}")
                file.write(lines)
                file.flush()
                os.fsync(file.fileno())
        finally:
            self._drop_torn_row()

    def _drop_torn_row(self) -> None:
        """A full disk or a crash can end a write half way, before the page is told it is done."""
        with suppress(FileNotFoundError, ValueError):
            before, after = map(int, self._appending.read_text().split())
            if before < self.path.stat().st_size < after:
                os.truncate(self.path, before)
        self._appending.unlink(missing_ok=True)

    def _stamp_now(self) -> tuple[int, int] | None:
        status = self.path.stat() if self.path.exists() else None
        return status and (status.st_size, status.st_mtime_ns)

    def _read_table(self) -> dict[str, list[Any]]:
        if not (self._stamp and self._stamp[0]):
            return {name: [] for name in _COLUMNS}
        refusal = f"{self.path} was not written by docsort label. Name another file with --out."
        with self.path.open("rb") as file:
            if PICKED.encode() not in file.readline(2**16).replace(b"\0", b""):
                raise InputError(refusal)
        with silence():
            table = pl.concat(b.table for b in read_documents(self.path, ReadOptions(("text",))))
        if not set(_COLUMNS) <= set(table.columns):
            raise InputError(refusal)
        return table.to_dict(as_series=False)

    def _read_classes(self) -> Work:
        """Without its table, the file is left over from other work."""
        if not (self._stamp and self._classes_path.exists()):
            return Work()
        try:
            return Work(**json.loads(self._classes_path.read_bytes()))
        except (ValueError, TypeError) as error:
            raise InputError(f"{self._classes_path} is damaged. Delete it.") from error


def _classes_of(work: Work) -> dict[str, Any]:
    return {"classes": work.classes, "multilabel": work.multilabel, "renamed": work.renamed}


def _csv(columns: list[list[Any]]) -> bytes:
    cells = {str(i): escape(pl.Series(own, dtype=pl.String)) for i, own in enumerate(columns)}
    return pl.DataFrame(cells).write_csv(include_header=False).encode()
