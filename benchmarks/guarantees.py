"""How often the automation table's claims fail on other rows, and what its guarantee costs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from common import parser, print_table, read_split

from docsort.evaluation.automation import TARGET_ACCURACIES, automation
from docsort.evaluation.intervals import intervals
from docsort.evaluation.trials import Trial, run_trial
from docsort.models.guarantee import THRESHOLDS, accepted, guaranteed_threshold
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


def thresholds(trial: Trial, rows: np.ndarray) -> dict[str, dict[float, float]]:
    """What each method claims from `rows`: a threshold for some of the targets."""
    drawn, ids = trial.evaluation.take(rows), trial.ids[rows]
    own, accuracy = drawn.scores.eligible, by_threshold(trial, rows)[1]
    alone = guaranteed_threshold(drawn.scores.confidence[own], drawn.right[own], 0.95, ids=ids[own])
    lines = automation(drawn, ids)["automation"]
    return {
        "plain": {
            t: THRESHOLDS[accuracy >= t][0] for t in TARGET_ACCURACIES if accuracy.max() >= t
        },
        "table": {line["target_accuracy"]: line["threshold"] for line in lines},
        "alone": {0.95: alone} if alone else {},
    }


def measure(trial: Trial, size: int) -> Iterator[str]:
    rng, failed, covered = np.random.default_rng(size), [], []
    inside, accuracy_of_all = 0, trial.evaluation.right.mean()
    for _ in range(DRAWS):
        rows, rest = np.split(rng.permutation(len(trial.rows)), [size])
        coverage, accuracy = by_threshold(trial, rest)
        claims = {
            method: {target: np.searchsorted(THRESHOLDS, at) for target, at in own.items()}
            for method, own in thresholds(trial, rows).items()
        }
        failed.append([any(accuracy[i] < t for t, i in own.items()) for own in claims.values()])
        shown = [*map(claims["table"].get, TARGET_ACCURACIES), claims["alone"].get(0.95)]
        covered.append([0 if i is None else coverage[i] for i in shown])
        low, high = intervals(trial.evaluation.take(rows), trial.ids[rows])["accuracy"]
        inside += low <= accuracy_of_all <= high
    yield from (f"{share:.1%}" for share in np.mean(failed, axis=0))
    yield from (f"{share:.0%}" for share in np.mean(covered, axis=0))
    yield f"{inside / DRAWS:.1%}"


def results(corpora: Path) -> Iterator[list[Any]]:
    for name, size in TRAINING_ROWS.items():
        trial = pool(corpora / name, size)
        yield from ([name, f"{drawn:,}", *measure(trial, drawn)] for drawn in SIZES)
        coverage, accuracy = by_threshold(trial, np.arange(len(trial.rows)))
        best = (coverage[accuracy >= t].max(initial=0) for t in (*TARGET_ACCURACIES, 0.95))
        whole = f"all {len(trial.rows):,}, in hindsight"
        yield [name, whole, "", "", "", *(f"{share:.0%}" for share in best), ""]


if __name__ == "__main__":
    failures = ["Fails: no guarantee", "Fails: table", "Fails: 95% alone"]
    coverages = [*(f"Covers at {t:.0%}" for t in TARGET_ACCURACIES), "Covers at 95% alone"]
    headings = ["Corpus", "Rows", *failures, *coverages, "Accuracy in its interval"]
    print_table(headings, results(parser(__doc__).parse_args().corpora))
