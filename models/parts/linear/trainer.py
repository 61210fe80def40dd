"""Train a linear part: choose its regularisation, then fit it on every row."""

from dataclasses import replace

import numpy as np

from docsort.common.progress import track
from docsort.data.splits import hold_out
from docsort.features.kernels.sparse import SparseRows
from docsort.features.ngrams import TfidfNgrams
from docsort.features.rare_words import RareWordPools
from docsort.features.vocabulary import Vocabulary
from docsort.models.parts.base import OutOfFold, PartReport, PartTrainer
from docsort.models.parts.linear.model import LinearModel
from docsort.models.parts.linear.one_vs_rest import OneVsRest
from docsort.models.parts.linear.part import LinearPart, NgramFeaturizer
from docsort.models.parts.linear.pruning import Pruner
from docsort.models.parts.linear.spec import LinearSpec
from docsort.models.training.blending import fit_blend
from docsort.models.training.job import Job

_COSTS = (0.25, 2.0)  # The values of C to try, in order.
_UNTRIED_COST = 1.0
_MOST_WORK_TO_SEARCH = 2e9  # Matrix entries times classes.
_MOST_WEIGHTS = 12_000_000  # Features times classes, which bounds the memory.
_FEWEST_FEATURES = 10_000
_PRIOR_GAINS = {"svm": 4.0, "logistic": 2.0}
_WORDS_TO_SHOW = 10_000


class LinearTrainer(PartTrainer):
    def __init__(self, spec: LinearSpec, job: Job) -> None:
        self._spec, self._job, self._name = spec, job, f"{spec.ngrams.unit} n-grams"
        self._rows = _affordable_rows(spec, job)
        most = max(_MOST_WEIGHTS // job.targets.classes, _FEWEST_FEATURES)
        capped = replace(spec.ngrams, max_features=min(spec.ngrams.max_features or most, most))
        if spec.ngrams.unit == "word":
            self._tokens = job.words(spec.tokenizer, self._rows, spec.ngrams.rare_words)
        else:
            self._tokens = job.tokens(spec.tokenizer, self._rows)
        self.ngrams, self._matrix = TfidfNgrams.fit(self._tokens, capped, job.distinct(self._rows))
        targets, minimum = job.targets.take(self._rows), capped.minimum(self.ngrams.keys)
        self._solver = OneVsRest(spec, self._matrix, targets, minimum)
        self._cost = spec.cost or _UNTRIED_COST
        self._start: np.ndarray | None = None

    def cross_validate(self) -> OutOfFold:
        """Raise C for as long as the validation loss falls. Each fit starts from the last."""
        validation = self._job.validation
        folds = [fold[self._rows] for fold in validation.folds]
        work = self._matrix.nnz * len(self._solver.classes)
        costs = (self._cost,) if self._spec.cost or work >= _MOST_WORK_TO_SEARCH else _COSTS
        starts: list[np.ndarray | None] = [None] * len(folds)
        held = list(map(self._held_rows, validation.folds))
        best, lowest = OutOfFold(validation.stack([]), _PRIOR_GAINS[self._spec.loss]), np.inf
        steps = len(costs) * len(folds) * len(self._solver.classes)
        with track(f"Validating {self._name}", steps) as advance:
            for cost in costs if folds else ():
                models = []
                for i, fold in enumerate(folds):
                    rows = np.flatnonzero(~fold)
                    model, starts[i] = self._solver.fit(rows, cost, starts[i], advance)
                    models.append(model)
                logits = [m.forward(rows)[0] for m, rows in zip(models, held, strict=True)]
                tried = replace(best, logits=validation.stack(logits))
                loss = fit_blend(validation, [tried]).loss if costs[1:] else 0
                if loss >= lowest:
                    break
                best, lowest, chosen = tried, loss, models
                self._cost, self._start = cost, starts[0]
        if folds and self._spec.pruned:  # The blend must calibrate what the file will hold.
            logits = list(map(self._pruned_logits, chosen, held, strict=True))
            return replace(best, logits=validation.stack(logits))
        return best

    def fit_all(self) -> LinearPart:
        rows, ngrams = np.arange(len(self._rows)), self.ngrams
        with track(f"Fitting {self._name}", len(self._solver.classes)) as advance:
            model = self._solver.fit(rows, self._cost, self._start, advance)[0]
        if ngrams.spec.unit == "character":  # They are hashed, and `explain` needs words to show.
            words = self._job.words(self._spec.tokenizer, self._rows, hashed=False)
            ngrams.vocabulary = Vocabulary.fit(words, _WORDS_TO_SHOW)
        else:
            ngrams, model = self._blur(model)
        featurizer = NgramFeaturizer(self._spec.tokenizer, ngrams)
        part = LinearPart(f"{ngrams.spec.unit}_ngrams", featurizer, model)
        return part.pruned(self._spec.max_cells) if self._spec.pruned else part

    def report(self) -> PartReport:
        return PartReport(self._name, {"features": len(self.ngrams), "C": self._cost})

    def _pruned_logits(self, model: LinearModel, rows: SparseRows) -> np.ndarray:
        features, pruned = Pruner(model, self.ngrams.idf).pruned(self._spec.max_cells)
        return pruned.forward(SparseRows.of(rows.to_matrix(len(self.ngrams))[:, features]))[0]

    def _held_rows(self, fold: np.ndarray) -> SparseRows:
        if self._job.validation.given:
            return self.ngrams.transform(
                self._job.tokens(self._spec.tokenizer, np.flatnonzero(fold))
            )
        return SparseRows.of(self._matrix[fold[self._rows]])

    def _blur(self, model: LinearModel) -> tuple[TfidfNgrams, LinearModel]:
        """Give the rare words of a class one IDF, and one row of weights."""
        indicators = self._job.targets.indicators[self._rows]
        pools = RareWordPools(self._tokens, self.ngrams.vocabulary, indicators)
        columns = self.ngrams.word_columns(pools.words)
        squares = None if model.squares is None else pools.average(model.squares, columns)
        return (
            replace(self.ngrams, idf=pools.average(self.ngrams.idf, columns)),
            replace(model, kernel=pools.average(model.kernel, columns), squares=squares),
        )


def _affordable_rows(spec: LinearSpec, job: Job) -> np.ndarray:
    """Every training row, or a stratified sample and the validation rows."""
    rows = job.training_rows
    tokens = job.documents.tokens(spec.tokenizer).ids.lengths[rows].sum()
    excess = 1 - (spec.max_tokens or np.inf) / max(tokens, 1)
    if excess <= 0:
        return rows
    left_out = hold_out(job.targets.indicators, job.group_ids, excess, job.settings.seed)
    left_out[job.validation.rows] = False
    return rows[~left_out[rows]]
