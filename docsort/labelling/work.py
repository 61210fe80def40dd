"""The classes, and the answers that have been given."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from docsort.data.labels import label_key

Picked = Literal["random", "chosen", "given"]  # The last came labelled, from the input.
Labels = tuple[str, ...]
NONE_OF_THESE = "none of these"  # With one label a text, this is a class like any other.


class Answer(NamedTuple):
    labels: Labels | None  # None if the text was skipped.
    picked: Picked


@dataclass(frozen=True)
class Work:
    """All that the user has said. A change makes a new one, so that other threads can read it."""

    classes: dict[str, str] = field(default_factory=dict)  # With their descriptions.
    answers: dict[int, Answer] = field(default_factory=dict)  # By row, the oldest first.
    multilabel: bool = False
    # What became of names that the inputs may still use: another name, or "" if removed.
    renamed: dict[str, str] = field(default_factory=dict)

    @cached_property
    def labelled(self) -> list[int]:
        return [row for row, answer in self.answers.items() if answer.labels is not None]

    @cached_property
    def sizes(self) -> Counter[str]:
        return Counter(name for answer in self.answers.values() for name in answer.labels or ())

    @cached_property
    def picks(self) -> Counter[Picked]:
        return Counter(answer.picked for answer in self.answers.values())

    @property
    def next_draw(self) -> int:
        """The first row without an answer."""
        return next(row for row in range(len(self.answers) + 1) if row not in self.answers)

    def indicators(self, rows: Sequence[int] | np.ndarray) -> np.ndarray:
        """(rows, classes): whether each of these rows has each class."""
        columns = {name: column for column, name in enumerate(self.classes)}
        found = np.zeros((len(rows), len(columns)), bool)
        for place, row in enumerate(rows):
            for name in self.answers[row].labels or ():
                found[place, columns[name]] = True
        return found

    def current_name(self, name: str) -> str:
        """What a name from a file stands for, after any renaming."""
        return self.spelling(self.renamed.get(name) or name)

    def spelling(self, name: str) -> str:
        """That of the class which `name` means, if there is one."""
        return name if name in self.classes else self._spellings.get(label_key(name), name)

    def with_answers(self, answers: dict[int, Answer]) -> Work:
        """A row that the random draw has reached counts as drawn, whoever found it first.

        Otherwise the sample would lack just the texts that were searched for or came labelled.
        """
        names = [name for answer in answers.values() for name in answer.labels or ()]
        classes = self.classes | {name: "" for name in names if name not in self.classes}
        work = replace(self, classes=classes, answers=self.answers | answers)
        for row in range(work.next_draw):
            if work.answers[row].picked != "random":
                work.answers[row] = Answer(work.answers[row].labels, "random")
        return work

    def with_class(self, name: str) -> Work:
        renamed = {old: new for old, new in self.renamed.items() if old != name}
        classes = self.classes | {name: self.classes.get(name, "")}
        return replace(self, classes=classes, renamed=renamed)

    def with_name(self, old: str, new: str) -> Work:
        """Rename a class, which merges it if `new` is one already. "" removes an unused class."""

        def rename(name: str) -> str:
            return new if name == old else name

        answers = {
            row: Answer(labels and tuple(dict.fromkeys(map(rename, labels))), picked)
            for row, (labels, picked) in self.answers.items()
        }
        kept = [name for name in self.classes if rename(name)]
        classes = {rename(a): self.classes.get(rename(a), self.classes[a]) for a in kept}
        renamed = {a: rename(b) for a, b in self.renamed.items() if a != new} | {old: new}
        return Work(classes, answers, self.multilabel, renamed)

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {label_key(name): name for name in self.classes}
