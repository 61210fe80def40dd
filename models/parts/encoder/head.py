"""A linear head on an encoder's vectors, for two rows a class or for thousands.

It starts as linear discriminant analysis, in which a class's name counts as a few more rows.
Logistic regression then moves it as far as the rows warrant.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from docsort.features.vectors import unit_rows
from docsort.models.parts.encoder.part import Head
from docsort.models.policy import to_probabilities
from docsort.models.targets import Targets
from docsort.models.training.validation import Validation

_ISOTROPIC_ROWS = 1000  # The covariance is shrunk as by this many rows that vary alike every way.
_LARGEST_SHARE = 0.85
_MOST_ITERATIONS = 40
_SELF_TRAINING_ROUNDS = 2
_SHARPNESS = 2.0


class HeadOptions(NamedTuple):
    name_rows: float = 1.5  # What a class's name is worth.
    cost: float = 2.0  # As LIBLINEAR's C.
    unlabelled_weight: float = 2.0  # They weigh at most this many times all the labelled rows.


@dataclass(frozen=True)
class Vectors:
    """What one encoder makes of a job."""

    rows: np.ndarray  # (rows, width), as the job's targets.
    names: np.ndarray  # (classes, width), with zeros for a class whose name says nothing.
    unlabelled: np.ndarray

    @cached_property
    def name_directions(self) -> np.ndarray:
        """How each name differs from the others."""
        named = self.names.any(axis=1, keepdims=True)
        return unit_rows(self.names - self.names.sum(axis=0) / max(int(named.sum()), 1)) * named


def shareable(targets: Targets, rows: np.ndarray, copy_ids: np.ndarray) -> np.ndarray:
    """The classes whose weights would not amount to the vector of one of `rows`.

    A vector can be turned back into much of its text. Copies of a row count as that row.
    """
    _, copy_of = np.unique(copy_ids[rows], return_inverse=True)
    weights = np.zeros((len(rows), targets.classes), np.float32)
    np.add.at(weights, copy_of, targets.indicators[rows] * targets.row_weights[rows, None])
    return _spread_out(weights)


def _spread_out(weights: np.ndarray) -> np.ndarray:
    """Whether each column has no row that carries nearly all its weight."""
    return weights.max(axis=0, initial=0) < _LARGEST_SHARE * weights.sum(axis=0)


def fit_head(
    vectors: Vectors, targets: Targets, rows: np.ndarray, learned: np.ndarray, options: HeadOptions
) -> Head:
    """The classes that are not `learned` have only their names, and their rows are not read."""
    indicators = targets.indicators[rows]
    used = ~indicators[:, ~learned].any(axis=1) | indicators[:, learned].any(axis=1)
    own = targets.take(rows[used])
    members = (own.indicators & learned) * own.row_weights[:, None]
    centre, spread = _centre_and_spread(vectors, rows[used])
    points = (vectors.rows[rows[used]] - centre) / spread
    names = vectors.name_directions * np.maximum(options.name_rows, ~learned)[:, None]
    kernel = _discriminants(points, own.row_weights, members, names, targets.multilabel)
    if len(vectors.unlabelled) and options.unlabelled_weight:
        others = (vectors.unlabelled - centre) / spread
        weight = min(options.unlabelled_weight * len(points) / len(others), 1) or 1
        every = np.vstack([points, others])
        weights = np.append(own.row_weights, np.full(len(others), weight, np.float32))
        for _ in range(_SELF_TRAINING_ROUNDS):
            stacked = np.vstack([members, weight * _guess(others @ kernel, targets.multilabel)])
            kernel = _discriminants(every, weights, stacked, names, targets.multilabel)
    bias = np.zeros(targets.classes, np.float32)
    if targets.multilabel:
        # Where two normal classes of variance 1, with their means at 0 and here, divide.
        sizes = members.sum(axis=0) + 0.5
        distances = np.clip(((members.T @ points) * kernel.T).sum(axis=1) / sizes, 1, 3)
        kernel, bias = kernel * distances, np.log(sizes / (len(points) + 1)) - distances**2 / 2
    if learned.sum() > (not targets.multilabel):
        taught = Targets(
            own.indicators[:, learned], own.multilabel, own.class_weights[learned], own.row_weights
        )
        change = _logistic(points, (points @ kernel + bias)[:, learned], taught, options.cost)
        kernel[:, learned] += change.kernel
        bias[learned] += change.bias
    kernel = (kernel / spread).astype(np.float32)
    return Head(kernel, (bias - centre @ kernel).astype(np.float32))


def class_centres(
    vectors: Vectors, targets: Targets, rows: np.ndarray, learned: np.ndarray
) -> np.ndarray:
    """(width, classes): where each class's rows lie, or else its name.

    They are scaled by the variance of the rows, so that `nearness` is alike for a tuned encoder.
    """
    members = targets.indicators[rows] * targets.row_weights[rows, None]
    sums = np.where(learned[:, None], members.T @ vectors.rows[rows], vectors.names)
    spread = _centre_and_spread(vectors, rows[members[:, learned].any(axis=1)])[1]
    return (unit_rows(sums).T / spread**2).astype(np.float32)


def _centre_and_spread(vectors: Vectors, rows: np.ndarray) -> tuple[np.ndarray, np.float32]:
    """Of the rows or, where there are next to none, of the names too."""
    points = np.vstack([vectors.rows[rows], vectors.unlabelled])
    if len(points) < 4:
        points = np.vstack([points, vectors.names[vectors.names.any(axis=1)]])
    if len(points) < 2:
        return np.zeros(points.shape[1], np.float32), np.float32(1)
    return points.mean(axis=0), np.float32(max(np.sqrt(points.var(axis=0).sum()), 1e-3))


def _discriminants(
    points: np.ndarray, weights: np.ndarray, members: np.ndarray, names: np.ndarray, overlap: bool
) -> np.ndarray:
    """(width, classes): the whitened direction of each class, along which the variance is 1.

    `members` is (rows, classes), and weighs each row in each class's mean.
    """
    width, sums, sizes = points.shape[1], members.T @ points, members.sum(axis=0)
    scatter = (points.T * weights) @ points + np.eye(width) * _ISOTROPIC_ROWS / width
    if not overlap:
        scatter -= (sums.T / np.maximum(sizes, 1e-9)) @ sums
    means = (sums + names).T
    directions = np.linalg.solve(scatter / (weights.sum() + _ISOTROPIC_ROWS), means)
    lengths = np.sqrt(np.maximum((means * directions).sum(axis=0), 1e-12))
    return (directions / lengths).astype(np.float32)


def _guess(logits: np.ndarray, multilabel: bool) -> np.ndarray:
    """Soft labels for unlabelled rows. If labels overlap, the rows only show how texts vary."""
    if multilabel:
        return np.zeros_like(logits)
    guesses = to_probabilities(_SHARPNESS * logits, multilabel).astype(np.float32)
    return guesses * _spread_out(guesses)


def _logistic(points: np.ndarray, offsets: np.ndarray, targets: Targets, cost: float) -> Head:
    """What logistic regression adds to the logits `offsets`."""
    loss_of = Validation(targets, [np.ones(len(targets), bool)]).loss
    points = np.column_stack([points, np.ones(len(points), np.float32)])

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradients = loss_of(offsets + points @ flat.reshape(-1, targets.classes).astype("f"))
        gradient = (points.T @ gradients.astype(np.float32)).ravel()
        return loss + flat @ flat / (2 * cost), gradient + flat / cost

    start = np.zeros(points.shape[1] * targets.classes)
    limits = {"maxiter": _MOST_ITERATIONS, "maxcor": 5}
    best = minimize(objective, start, jac=True, method="L-BFGS-B", tol=1e-4, options=limits).x
    table = best.reshape(-1, targets.classes).astype(np.float32)
    return Head(table[:-1], table[-1])
