"""What the user does on the page. Each change is on disk before anything else sees it."""

import threading
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from docsort.common.errors import InputError
from docsort.data.labels import tidy
from docsort.labelling.engine import RANDOM_EVERY
from docsort.labelling.labels_file import LabelsFile
from docsort.labelling.pile import Pile
from docsort.labelling.work import NONE_OF_THESE, Answer, Work

_UNDO_STEPS = 100
_LONGEST_NAME = 200


class _Step(NamedTuple):
    before: Work
    row: int | None  # None for a change of classes.


class Session:
    """Every tab shows the same one."""

    def __init__(self, pile: Pile, work: Work, file: LabelsFile) -> None:
        self.pile, self.work, self.file = pile, work, file
        self.changes = 0
        self.changed, self.lock = threading.Event(), threading.RLock()
        self.chosen: list[int] = []  # Rows to ask about, which the learner supplies.
        self._current: int | None = None
        self._steps: deque[_Step] = deque(maxlen=_UNDO_STEPS)

    def current(self) -> int | None:
        """The row to ask about, which stays the same until it is answered. None at the end."""
        with self.lock:
            work = self.work
            if self._current is None or self._current in work.answers:
                is_due = work.picks["random"] * (RANDOM_EVERY - 1) < work.picks["chosen"]
                row = next(iter([] if is_due else self.waiting()), work.next_draw)
                self._current = row if row < len(self.pile) else None
            return self._current

    def waiting(self) -> list[int]:
        return [row for row in self.chosen if row not in self.work.answers]

    def answer(self, row: int, names: Sequence[str] | None) -> None:
        """No names is "none of these", and None skips the row, unless it has an answer."""
        with self.lock:
            work, labels = self.work, None
            if names is None and row in work.answers:
                return
            if names is not None:
                if len(names) > 1 and not work.multilabel:
                    raise InputError("A text takes one class. For several, pass --multi-label.")
                labels = tuple(dict.fromkeys(map(self._class, names)))
                if not (labels or work.multilabel):
                    labels = (work.current_name(NONE_OF_THESE),)
            picked = work.answers[row].picked if row in work.answers else "chosen"
            self._change(work.with_answers({row: Answer(labels, picked)}), row)

    def add_class(self, name: str) -> str:
        """Its name, as it is spelled here."""
        with self.lock:
            name = self.work.spelling(_checked(name))
            if name not in self.work.classes:
                self._change(self.work.with_class(name))
            return name

    def rename_class(self, old: str, new: str | None) -> None:
        """To the name of another class, this merges them. None removes a class with no text."""
        with self.lock:
            work, old = self.work, self._class(old)
            if new is None and work.sizes[old]:
                raise InputError(f"“{old}” has texts. Merge it into another class instead.")
            new = "" if new is None else _checked(new)
            if new != old:
                other = work.spelling(new)
                self._change(work.with_name(old, new if other == old else other))

    def undo(self) -> int | None:
        """The row whose answer is taken back, if it was not a change of classes."""
        with self.lock:
            if not self._steps:
                raise InputError("There is nothing to undo. Earlier answers are under Review.")
            before, row = self._steps[-1]
            self.save(before)
            self._steps.pop()
            if row is not None and row not in before.answers:
                self._current = row
            return row

    def save(self, work: Work) -> None:
        self.file.write(self.pile, work)
        self.work, self.changes = work, self.changes + 1
        self.changed.set()

    def _change(self, work: Work, row: int | None = None) -> None:
        step = _Step(self.work, row)
        self.save(work)
        self._steps.append(step)

    def _class(self, name: str) -> str:
        """Another tab may have renamed it."""
        found = self.work.renamed.get(name, name)
        if found not in self.work.classes:
            raise InputError(f"There is no class “{name}”. Choose another, or add it.")
        return found


def _checked(name: str) -> str:
    if not 0 < len(name := tidy(name)) <= _LONGEST_NAME:
        raise InputError(f"A class needs a name of 1 to {_LONGEST_NAME} characters.")
    return name
