"""One linear part of a model: choose its regularisation, then fit it on every row."""

from dataclasses import replace
from typing import Any

import numpy as np

from docsort.common.progress import track
from docsort.data.splits import hold_out
from docsort.features.ngrams import SparseRows, TfidfNgrams
from docsort.models.job import Job
from docsort.models.linear import LinearModel
from docsort.models.one_vs_rest import OneVsRest
from docsort.models.recipes import LinearRecipe
from docsort.models.validation import Opinion

_MOST_WEIGHTS = 12_000_000  # Features times classes, which bounds the file's size.
_FEWEST_FEATURES = 10_000
_MOST_WORK_TO_SEARCH = 2e9  # Matrix entries times classes. Beyond it, C is 1.
_USUAL_GAINS = {"svm": 4.0, "logistic": 2.0}


class LinearSearch:
    def __init__(self, recipe: LinearRecipe, job: Job) -> None:
        self.name = f"{recipe.ngrams.unit} n-grams"
        self._recipe, self._job = recipe, job
        self._rows = _affordable_rows(recipe, job)
        most = max(_MOST_WEIGHTS // job.targets.classes, _FEWEST_FEATURES)
        spec = replace(recipe.ngrams, max_features=min(recipe.ngrams.max_features or most, most))
        tokens = job.tokens if len(self._rows) == len(job.tokens) else job.tokens.take(self._rows)
        self.ngrams, self._matrix = TfidfNgrams.fit(tokens, spec)
        targets, minimum = job.targets.take(self._rows), spec.minimum(self.ngrams.keys)
        self._solver = OneVsRest(recipe, self._matrix, targets, minimum)
        self._cost, self._start = 1.0, None
        self.opinion = Opinion(job.validation.stack([]), _USUAL_GAINS[recipe.loss])

    @property
    def choices(self) -> dict[str, Any]:
        return {"features": len(self.ngrams), "C": self._cost}

    def validate(self) -> None:
        """Raise C for as long as the validation loss falls. Each fit starts from the last."""
        validation = self._job.validation
        folds = [fold[self._rows] for fold in validation.folds]
        work = self._matrix.nnz * len(self._solver.classes)
        costs = self._recipe.costs if work < _MOST_WORK_TO_SEARCH else (1.0,)
        starts: list[Any] = [None] * len(folds)
        held = [SparseRows.of(self._matrix[fold]) for fold in folds]
        best = np.inf
        steps = len(costs) * len(folds) * len(self._solver.classes)
        with track(f"Validating {self.name}", steps) as advance:
            for cost in costs if folds else ():
                logits = []
                for i, fold in enumerate(folds):
                    rows = np.flatnonzero(~fold)
                    model, starts[i] = self._solver.fit(rows, cost, starts[i], advance)
                    logits.append(model.logits(held[i]))
                opinion = replace(self.opinion, logits=validation.stack(logits))
                if (loss := validation.blend([opinion]).loss) >= best:
                    break
                best, self.opinion, self._cost, self._start = loss, opinion, cost, starts[0]

    def finish(self) -> LinearModel:
        with track(f"Fitting {self.name}", len(self._solver.classes)) as advance:
            return self._solver.fit(np.arange(len(self._rows)), self._cost, self._start, advance)[0]


def _affordable_rows(recipe: LinearRecipe, job: Job) -> np.ndarray:
    """Every row, or a stratified sample and the validation rows."""
    excess = 1 - (recipe.most_tokens or np.inf) / max(len(job.tokens.ids.values), 1)
    if excess <= 0:
        return np.arange(len(job.tokens))
    left_out = hold_out(job.targets.members, job.related, excess, job.settings.seed)
    left_out[job.validation.rows] = False
    return np.flatnonzero(~left_out)
