"""How often the automation table's claims fail on other rows, and what its guarantee costs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from common import parser, print_table, read_split

from docsort.evaluation.automation import TARGET_ACCURACIES, automation
from docsort.evaluation.intervals import intervals
from docsort.evaluation.trials import Trial, run_trial
from docsort.models.guarantee import THRESHOLDS, accepted
from docsort.models.settings import Settings
from docsort.models.training.data import TrainingData
from docsort.models.training.fitting import fit_classifier

TRAINING_ROWS = {"clinc150": 4000, "agnews": 5000, "reuters": 2000}
SIZES, DRAWS = (60, 400, 2000), 200


def pool(folder: Path, size: int) -> Trial:
    """`nbsvm` from `size` random training rows, scored on the others."""
    rows = read_split(folder)[0]
    order = np.random.default_rng(0).permutation(len(rows))
    fitted = rows.take(order[:size])
    classifier = fit_classifier(Settings("nbsvm"), TrainingData(fitted.texts, fitted.labels))
    trial = run_trial(classifier, rows.take(order[size:])).on_new_rows
    assert trial
    return trial


def by_threshold(trial: Trial, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each threshold's coverage of `rows`, and its accuracy."""
    scores, own = trial.evaluation.scores, rows[trial.evaluation.scores.eligible[rows]]
    taken, hits = accepted(scores.confidence[own], trial.evaluation.right[own])
    return taken / len(rows), hits / np.maximum(taken, 1)


def claims(trial: Trial, rows: np.ndarray) -> list[dict[float, int]]:
    """For some targets, the place of a threshold: the lowest that reaches it, and the table's."""
    accuracy = by_threshold(trial, rows)[1]
    lines = automation(trial.evaluation.take(rows), trial.ids[rows])["automation"]
    return [
        {t: int((accuracy >= t).argmax()) for t in TARGET_ACCURACIES if accuracy.max() >= t},
        {line["target_accuracy"]: THRESHOLDS.tolist().index(line["threshold"]) for line in lines},
    ]


def measure(trial: Trial, size: int) -> Iterator[str]:
    rng, failed, covered, inside = np.random.default_rng(size), [], [], []
    for _ in range(DRAWS):
        rows, rest = np.split(rng.permutation(len(trial.rows)), [size])
        (coverage, accuracy), (plain, table) = by_threshold(trial, rest), claims(trial, rows)
        failed.append([any(accuracy[i] < t for t, i in own.items()) for own in (plain, table)])
        covered.append([coverage[table[t]] if t in table else 0 for t in TARGET_ACCURACIES])
        low, high = intervals(trial.evaluation.take(rows), trial.ids[rows])["accuracy"]
        inside.append(low <= trial.evaluation.right.mean() <= high)
    yield from (f"{100 * share:.1f}" for share in np.mean(failed, axis=0))
    yield from (f"{100 * share:.0f}" for share in np.mean(covered, axis=0))
    yield f"{100 * np.mean(inside):.1f}"


def results(corpora: Path) -> Iterator[list[Any]]:
    for name, size in TRAINING_ROWS.items():
        trial = pool(corpora / name, size)
        yield from ([name, f"{drawn:,}", *measure(trial, drawn)] for drawn in SIZES)
        coverage, accuracy = by_threshold(trial, np.arange(len(trial.rows)))
        best = (100 * coverage[accuracy >= t].max(initial=0) for t in TARGET_ACCURACIES)
        yield [name, f"Hindsight ({len(trial.rows):,})", "", "", *map(round, best), ""]


if __name__ == "__main__":
    failures = ["Draws that fail, no guarantee", "Draws that fail, the table"]
    coverages = [f"Accepted at {target:.0%}" for target in TARGET_ACCURACIES]
    headings = ["Corpus", "Rows", *failures, *coverages, "Accuracy in its interval"]
    print_table(headings, results(parser(__doc__).parse_args().corpora))
