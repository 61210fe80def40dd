"""What a model is trained to predict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from docsort.common.errors import InputError
from docsort.common.messages import listing, log
from docsort.data.labels import Label, label_key
from docsort.data.limits import check_classes

_FEWEST_ROWS_TO_LEARN_FROM = 3


@dataclass(frozen=True)
class Targets:
    """`indicators[d, c]` says whether document `d` has class `c`."""

    indicators: np.ndarray
    multilabel: bool
    class_weights: np.ndarray  # What having each class weighs in the loss.
    row_weights: np.ndarray  # float32, with a mean of 1.

    @classmethod
    def of(cls, indicators: np.ndarray, multilabel: bool = False) -> Targets:
        rows, classes = indicators.shape
        return cls(indicators, multilabel, np.ones(classes), np.ones(rows, np.float32))

    def __len__(self) -> int:
        return len(self.indicators)

    @property
    def classes(self) -> int:
        return self.indicators.shape[1]

    def take(self, rows: np.ndarray) -> Targets:
        return replace(self, indicators=self.indicators[rows], row_weights=self.row_weights[rows])

    def weighted(
        self, classes: list[Label], by_class: Any, by_row: Sequence[float] | None = None
    ) -> Targets:
        """`by_class` is None, "balanced", or weights for some of `classes`."""
        rows = self.row_weights if by_row is None else np.divide(by_row, np.mean(by_row))
        weights = np.ones(self.classes)
        if by_class == "balanced":
            holders, held = np.nonzero(self.indicators)
            sizes = np.maximum(np.bincount(held, rows[holders], self.classes), rows.min())
            others = np.maximum(len(self) - sizes, 1)
            weights = others / sizes if self.multilabel else len(self) / (self.classes * sizes)
        elif by_class:
            every, columns = match_labels(classes, list(by_class))
            if unknown := every[len(classes) :]:
                raise InputError(f"class_weight names {listing(unknown)}, which no row has.")
            weights[columns] = list(by_class.values())
        return replace(self, class_weights=weights, row_weights=rows.astype(np.float32))


def encode_labels(
    labels: Sequence[Any], classes: list[Label] | None = None
) -> tuple[list[Label], Targets]:
    """The classes, sorted unless they are given, and the targets. Lists make it multi-label."""
    multilabel = any(isinstance(row, list) for row in labels)
    rows = labels if multilabel else [[label] for label in labels]
    flat = [label for row in rows for label in row]
    if classes is None:
        found = set(flat)
        if len({isinstance(label, str) for label in found}) > 1:
            raise InputError(f"The labels mix text and numbers: {listing(sorted(found, key=str))}.")
        classes = sorted(found)
    check_classes(len(classes), len(rows))
    if len(classes) < (1 if multilabel else 2):
        found_classes = f"only the class {listing(classes)}" if classes else "no labels"
        raise InputError(f"The rows have {found_classes}; a classifier needs at least two classes.")
    columns = dict(zip(classes, range(len(classes)), strict=True))
    indicators = _indicator_matrix(rows, [columns[label] for label in flat], len(classes))
    return classes, Targets.of(indicators, multilabel)


def _indicator_matrix(
    rows: Sequence[Sequence[Any]], columns: list[int], classes: int
) -> np.ndarray:
    """A boolean (rows, classes) matrix. `columns` has the class of each label of each row."""
    indicators = np.zeros((len(rows), classes), bool)
    indicators[np.repeat(np.arange(len(rows)), list(map(len, rows))), columns] = True
    return indicators


def match_labels(classes: list[Label], labels: list[Label]) -> tuple[list[Label], list[int]]:
    """`classes` with the other labels after them, and each label's place in that list.

    An exact spelling wins; failing that, "Billing" is "billing" and "7" is 7.
    """
    every = list(classes)
    exact = {label: i for i, label in enumerate(classes)}
    loose = {label_key(label): i for label, i in exact.items()}
    for label in dict.fromkeys(labels):
        if label not in exact:
            exact[label] = loose.setdefault(label_key(label), len(every))
            if exact[label] == len(every):
                every.append(label)
    return every, [exact[label] for label in labels]


def match_rows(
    classes: list[Label], labels: Sequence[Any], multilabel: bool
) -> tuple[list[Label], np.ndarray]:
    """`match_labels` for rows, each a label or a list, with their indicator matrix."""
    rows = [row if isinstance(row, list) else [row] for row in labels]
    if not multilabel and any(len(row) != 1 for row in rows):
        raise InputError(
            "These rows are multi-label, but the model was trained on one label a row."
        )
    every, columns = match_labels(classes, [label for row in rows for label in row])
    return every, _indicator_matrix(rows, columns, len(every))


def warn_of_small_classes(classes: list[Label], targets: Targets) -> None:
    sizes = targets.indicators.sum(axis=0)
    if small := [classes[i] for i in np.flatnonzero(sizes < _FEWEST_ROWS_TO_LEARN_FROM)]:
        log.warning(
            f"Fewer than {_FEWEST_ROWS_TO_LEARN_FROM} training rows for {listing(small)}. "
            "Such a class will rarely be predicted well."
        )
