"""Fill in the report's template."""

from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from docsort.common.messages import log
from docsort.data.write.atomic import replace_atomically
from docsort.evaluation.scoring import Evaluation
from docsort.evaluation.trials import Trial
from docsort.explanations import explain, highlights
from docsort.report import plots
from docsort.report.intervals import headlines

_MISTAKES = 20
_CLASSES_ON_A_SCREEN = 30
_MOST_CLASSES_IN_MATRIX = 100


def write_report(whole: Trial, name: str, path: Path) -> None:
    """Rows that the model was trained on are left out, unless there are no others."""
    trial = whole.on_new_rows or whole
    evaluation, record = trial.evaluation, trial.classifier.record
    commonest = int(np.argmax(record.class_sizes))
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["percent"] = "{:.1%}".format
    templates.filters["count"] = "{:,}".format
    page = templates.get_template("page.html").render(
        name=name,
        model=record.settings["model"],
        summary=trial.summary(),
        whole=whole.summary(),
        trained_further=record.trained_further,
        headlines=headlines(evaluation, commonest),
        commonest=evaluation.labels[commonest],
        matrix=_matrix(evaluation),
        calibration=plots.calibration_plot(evaluation.calibration()),
        coverage=plots.coverage_plot(evaluation.coverage_curve),
        training=record.history and plots.training_plot(record.history),
        mistakes=[_mistake(trial, row) for row in _surest_mistakes(evaluation)],
    )
    with replace_atomically(path) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="replace")
    log.info(f"Wrote {path}.")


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


def _surest_mistakes(evaluation: Evaluation) -> list[int]:
    wrong = np.flatnonzero(~evaluation.right & evaluation.scores.known)
    return wrong[np.argsort(-evaluation.scores.confidence[wrong], kind="stable")][
        :_MISTAKES
    ].tolist()


def _mistake(trial: Trial, row: int) -> dict[str, Any]:
    """Explains a label that was wrongly given or, if there is none, one that was missed."""
    evaluation, text, own = trial.evaluation, trial.rows.texts[row], len(trial.classifier.labels)
    truth, predicted = evaluation.truth[row], evaluation.predicted[row]
    faults = [*np.flatnonzero(predicted & ~truth), *np.flatnonzero((truth & ~predicted)[:own])]
    (found,) = explain(trial.classifier, [text], evaluation.labels[faults[0]] if faults else None)
    strongest = max((abs(phrase["contribution"]) for phrase in found["phrases"]), default=1.0)
    return {
        "row": trial.rows.rows[row],
        "true": [evaluation.labels[i] for i in np.flatnonzero(truth)],
        "predicted": [evaluation.labels[i] for i in np.flatnonzero(predicted)],
        "confidence": evaluation.scores.confidence[row],
        "explained": found["label"],
        "pieces": [
            (piece, share, abs(share) / strongest)
            for piece, share in highlights(text, found["phrases"], context=80)
        ],
    }
