"""The report on several models."""

from pathlib import Path
from typing import Any

import numpy as np

from docsort.evaluation.comparison import on_rows_new_to_all
from docsort.evaluation.trials import Trial
from docsort.evaluation.wording import automation_lines, excerpt, verdict
from docsort.report.templates import write_page

_ROWS = 20
_CHARACTERS = 300


def write_comparison(trials: dict[str, Trial], comparison: dict[str, Any], path: Path) -> None:
    """`comparison` is what `compare` gave for `trials`."""
    new = on_rows_new_to_all(trials)
    write_page(
        "comparison.html",
        path,
        comparison=comparison,
        unknown=[
            name
            for name, trial in trials.items()
            if trial.seen is None or trial.classifier.record.trained_further
        ],
        automation_lines=automation_lines,
        verdict=verdict,
        only_right=lambda right, wrong: _only_right(new[right], new[wrong]),
    )


def _only_right(right: Trial, wrong: Trial) -> list[dict[str, Any]]:
    """The rows that one model gets right, and the other is surest of getting wrong."""
    trial = wrong.take(np.flatnonzero(right.evaluation.right & ~wrong.evaluation.right))
    return [
        {
            "row": trial.rows.rows[row],
            "text": excerpt(trial.rows.texts[row], _CHARACTERS),
            "labels": trial.labels_of(row),
        }
        for row in trial.evaluation.surest_mistakes(_ROWS)
    ]
