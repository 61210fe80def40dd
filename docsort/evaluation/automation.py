"""The automation table: thresholds whose accuracies all hold together, with 95% confidence."""

from typing import Any

import numpy as np

from docsort.evaluation.scoring import Evaluation
from docsort.models.guarantee import guaranteed_threshold, rows_needed

TARGET_ACCURACIES = (0.9, 0.95, 0.98, 0.99)


def automation(evaluation: Evaluation, ids: np.ndarray) -> dict[str, list[dict[str, Any]]]:
    """Each target is in `automation` with its threshold, or in `unproven` with the rows it needs.

    The rows must be a random sample that the model never saw. `ids` are from `group_ids`.
    """
    own = evaluation.scores.eligible
    confidence, right = evaluation.scores.confidence[own], evaluation.right[own]
    proven, unproven = [], []
    needed: int | None = 0
    for target in TARGET_ACCURACIES:
        evidence = confidence, right, target, TARGET_ACCURACIES, ids[own]
        if (threshold := guaranteed_threshold(*evidence)) is not None:
            proven.append({"target_accuracy": target, **evaluation.at_threshold(threshold)})
            continue
        if needed is not None:  # A higher target never takes fewer.
            needed = (forecast := rows_needed(*evidence)) and max(forecast, needed)
        unproven.append({"target_accuracy": target, "rows_needed": needed})
    return {"automation": proven, "unproven": unproven}
