"""The report on one model."""

from pathlib import Path
from typing import Any

import numpy as np

from docsort.evaluation.scoring import MANY_CLASSES, WORST_CLASSES, Evaluation, worst_first
from docsort.evaluation.trials import Trial
from docsort.evaluation.wording import automation_lines
from docsort.explanations import explain, highlights
from docsort.models.metrics import ClassScores, exactly_right
from docsort.report import plots
from docsort.report.templates import write_page

_MISTAKES = 20
_CLASSES_ON_A_SCREEN = 30
_MOST_CLASSES_IN_MATRIX = 100


def write_report(whole: Trial, name: str, path: Path) -> None:
    """Rows that the model was trained on are left out, unless there are no others."""
    trial, figures = whole.on_new_rows or whole, whole.summary()
    evaluation, record = trial.evaluation, trial.classifier.record
    summary, commonest = figures["on_new_rows"] or figures, int(np.argmax(record.class_sizes))
    many = len(summary["classes"]) > MANY_CLASSES
    write_page(
        "page.html",
        path,
        name=name,
        record=record,
        summary=summary,
        whole=figures,
        commonest=evaluation.labels[commonest],
        baselines=_baselines(evaluation.truth, commonest),
        worst=worst_first(summary["classes"])[:WORST_CLASSES] if many else [],
        automation=automation_lines(summary),
        matrix=_matrix(evaluation),
        calibration=plots.calibration_plot(evaluation.calibration()),
        coverage=plots.coverage_plot(*evaluation.coverage_curve(), summary["automation"]),
        training=record.history and plots.training_plot(record.history),
        mistakes=[_mistake(trial, row) for row in evaluation.surest_mistakes(_MISTAKES)],
    )


def _baselines(truth: np.ndarray, commonest: int) -> dict[str, float]:
    """The scores of always saying `commonest`."""
    always = np.broadcast_to(np.arange(truth.shape[1]) == commonest, truth.shape)
    scores, accuracy = ClassScores.of(truth, always), exactly_right(truth, always).mean()
    return {"accuracy": accuracy, "macro_f1": scores.macro_f1, "micro_f1": scores.micro_f1}


def _matrix(evaluation: Evaluation) -> dict[str, Any]:
    """Each cell is a count and its share of the true class. The first column is "no label"."""
    scores, places = evaluation.by_class, {c: i for i, c in enumerate(evaluation.labels)}
    errors = scores.support + scores.given - 2 * scores.hits
    present = np.flatnonzero(scores.support + scores.given)
    shown = np.sort(present[np.argsort(-errors[present], kind="stable")][:_MOST_CLASSES_IN_MATRIX])
    if len(shown) > _CLASSES_ON_A_SCREEN:  # Put what matters most where no scrolling is needed.
        shown = shown[np.argsort(-scores.support[shown], kind="stable")]
    counts = {(i, i): scores.hits[i] for i in shown}
    for pair in evaluation.confusions():
        counts[places[pair["true"]], places[pair["predicted"]]] = pair["rows"]
    nothing_instead = ~(evaluation.predicted & ~evaluation.truth).any(axis=1)
    missed = (evaluation.truth & ~evaluation.predicted)[nothing_instead].sum(axis=0)
    rows = [[missed[i], *(counts.get((i, j), 0) for j in shown)] for i in shown]
    return {
        "labels": [evaluation.labels[i] for i in shown],
        "left_out": len(present) - len(shown),
        "rows": [
            [(int(count), count / max(scores.support[i], 1)) for count in row]
            for i, row in zip(shown, rows, strict=True)
        ],
    }


def _mistake(trial: Trial, row: int) -> dict[str, Any]:
    """Explains a label that was wrongly given or, if there is none, one that was missed."""
    evaluation, text, own = trial.evaluation, trial.rows.texts[row], len(trial.classifier.labels)
    truth, predicted = evaluation.truth[row], evaluation.predicted[row]
    faults = [*np.flatnonzero(predicted & ~truth), *np.flatnonzero((truth & ~predicted)[:own])]
    (found,) = explain(trial.classifier, [text], evaluation.labels[faults[0]] if faults else None)
    strongest = max((abs(phrase["contribution"]) for phrase in found["phrases"]), default=1.0)
    return {
        "row": trial.rows.rows[row],
        "labels": trial.labels_of(row),
        "confidence": evaluation.scores.confidence[row],
        "explained": found["label"],
        "pieces": [
            (piece, share, abs(share) / strongest)
            for piece, share in highlights(text, found["phrases"], context=80)
        ],
    }
