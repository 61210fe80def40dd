"""Train an encoder part: choose its head's options, and whether to tune it, on validation rows."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from docsort.common.messages import log
from docsort.common.progress import track
from docsort.features.vocabulary import Vocabulary
from docsort.models.parts.base import OutOfFold, PartReport, PartTrainer, Weights
from docsort.models.parts.encoder.architecture import quantize
from docsort.models.parts.encoder.checkpoint import Checkpoint
from docsort.models.parts.encoder.head import (
    HeadOptions,
    Vectors,
    class_centres,
    fit_head,
    shareable,
)
from docsort.models.parts.encoder.part import EncoderPart, Head, SubwordFeaturizer, nearness
from docsort.models.parts.encoder.runtime import Runtime
from docsort.models.parts.encoder.spec import WINDOW, EncoderSpec
from docsort.models.parts.encoder.subwords import Windows
from docsort.models.training.blending import fit_blend
from docsort.models.training.job import Job

if TYPE_CHECKING:
    from docsort.models.parts.encoder.tuning import Tuner

_PRIOR_GAIN = 1.0
_PRIOR_SHARE = 8.0  # With few rows, it is far more often right than the n-grams are.
_HIGH_COST = 16.0
_ALTERNATIVES = (
    *({"name_rows": rows} for rows in (0.0, 5.0)),
    {"cost": _HIGH_COST},
    {"unlabelled_weight": 0.0},
)
_EVIDENCE = 2.0  # The summed validation loss that it takes to overturn a prior choice.
_AMPLE_ROWS, _AMPLE_A_CLASS = 96, 16  # To tune on.
_FEWEST_ROWS, _FEWEST_A_CLASS = 24, 4
_FEW_CLASSES = 10
_MOST_EPOCHS = 4
_AS_GOOD_AS_FINAL = 0.8  # A trial with this share of the last run's rows stands in for that.
_TOKENS_OF_A_SHORT_TEXT = 8
_WORDS_TO_SHOW = 1000


class _Encoded(NamedTuple):
    runtime: Runtime
    vectors: Vectors
    rows: int = 0  # How many it was tuned on.
    epochs: int = 0


class EncoderTrainer(PartTrainer):
    def __init__(
        self, spec: EncoderSpec, job: Job, checkpoint: Checkpoint, names: list[str]
    ) -> None:
        self._spec, self._job, self._checkpoint = spec, job, checkpoint
        self._subwords = replace(
            checkpoint.subwords,
            window=min(checkpoint.subwords.window, WINDOW),
            most_windows=spec.budget.most_windows,
            strip_replies=spec.strip_replies,
        )
        texts, size = job.documents.texts, len(job.targets)
        self._windows = self._subwords.cut(texts[:size])
        self._name_texts = names
        self._names = self._subwords.cut(self._name_texts)
        self._unlabelled = self._sample_unlabelled()
        copy_ids = np.arange(size) if job.copy_keys is None else job.copy_keys
        # The classes that it learns from their rows. The others have only their names.
        self.learned = shareable(job.targets, job.training_rows, copy_ids)
        self._options = HeadOptions()
        if job.targets.multilabel:
            self._options = self._options._replace(cost=_HIGH_COST)
        if not len(self._unlabelled.ids):
            self._options = self._options._replace(unlabelled_weight=0.0)
        log.info(f"Using the encoder {checkpoint.source}.")
        self._frozen = self._encode(checkpoint.weights)
        self._encoded = self._frozen  # The best so far.

    def cross_validate(self) -> OutOfFold:
        folds = self._job.validation.folds
        best = self._out_of_fold(self._options)
        for change in _ALTERNATIVES if folds else ():
            if (options := self._options._replace(**change)) == self._options:
                continue
            if self._loss(tried := self._out_of_fold(options)) < self._loss(best) - _EVIDENCE:
                best, self._options = tried, options
        if folds and self._worth_trying(best) and (tuned := self._try_tuning()):
            return tuned
        near = [self._nearness(self._encoded.vectors, fold) for fold in folds]
        return self._judged(best, np.concatenate([[], *near]))

    def fit_all(self) -> EncoderPart:
        job, rows = self._job, self._job.training_rows
        if 0 < self._encoded.rows < _AS_GOOD_AS_FINAL * len(self._plan(rows)[0]):
            self._encoded = self._tune(rows)
        runtime, vectors, *_ = self._encoded
        words = job.words(self._subwords.words, rows, hashed=False)
        centres = class_centres(vectors, job.targets, rows, self.learned).ravel()
        featurizer = SubwordFeaturizer(self._subwords, self._checkpoint.notice, centres)
        head, shown = (
            self._head(vectors, rows, self._options),
            Vocabulary.fit(words, _WORDS_TO_SHOW),
        )
        return EncoderPart("encoder", featurizer, runtime, head, shown.words)

    def report(self) -> PartReport:
        epochs, (name_rows, cost, weight) = self._encoded.epochs, self._options
        choices = {"tuned epochs": epochs, "rows a name is worth": name_rows, "C": cost}
        if len(self._unlabelled.ids):
            choices["unlabelled rows"] = len(self._unlabelled.tokens) if weight else 0
        return PartReport("encoder", choices)

    def _sample_unlabelled(self) -> Windows:
        job, budget = self._job, self._spec.budget.unlabelled
        rows = np.arange(len(job.targets), len(job.documents))
        rows = self._shuffled(rows[job.distinct(rows)])[: budget // _TOKENS_OF_A_SHORT_TEXT]
        windows = self._subwords.cut([job.documents.texts[row] for row in rows.tolist()])
        return windows.take(np.flatnonzero(windows.tokens.cumsum() <= budget))

    def _encode(self, weights: Weights) -> _Encoded:
        runtime = Runtime(self._checkpoint.architecture, quantize(weights))
        every = self._windows, self._names, self._unlabelled
        with track("Encoding the texts", sum(len(own.ids.values) for own in every)) as advance:
            rows, names, unlabelled = (runtime.vectors(own, advance) for own in every)
        names[[not text for text in self._name_texts]] = 0
        return _Encoded(runtime, Vectors(rows, names, unlabelled))

    def _head(self, vectors: Vectors, rows: np.ndarray, options: HeadOptions) -> Head:
        return fit_head(vectors, self._job.targets, rows, self.learned, options)

    def _held_out(self, vectors: Vectors, held: np.ndarray, options: HeadOptions) -> np.ndarray:
        """The logits of the rows in the mask `held`, from a head that is fitted without them."""
        head = self._head(vectors, self._job.training_rows_without(held), options)
        return head.logits(vectors.rows[held])

    def _nearness(self, vectors: Vectors, held: np.ndarray) -> np.ndarray:
        job = self._job
        centres = class_centres(vectors, job.targets, job.training_rows_without(held), self.learned)
        return nearness(vectors.rows[held], centres)

    def _out_of_fold(self, options: HeadOptions) -> np.ndarray:
        validation, vectors = self._job.validation, self._frozen.vectors
        return validation.stack([self._held_out(vectors, f, options) for f in validation.folds])

    def _judged(self, logits: np.ndarray, near: np.ndarray | None = None) -> OutOfFold:
        return OutOfFold(logits, _PRIOR_GAIN, _PRIOR_SHARE, near)

    def _loss(self, logits: np.ndarray, held: np.ndarray | None = None) -> float:
        """Summed over the validation rows, or those in the mask `held`, once it is calibrated."""
        validation = self._job.validation
        validation = validation if held is None else replace(validation, folds=[held])
        return fit_blend(validation, [self._judged(logits)]).loss * len(logits)

    def _worth_trying(self, frozen: np.ndarray) -> bool:
        """A few rows gain only where the frozen encoder is poor, as when a label is no topic."""
        budget, classes = self._spec.budget, self.learned.sum()
        accuracy = self._job.validation.figures(frozen)["validation_accuracy"]
        rows, epochs = self._plan(self._job.training_rows)
        if len(rows) >= max(_AMPLE_ROWS, _AMPLE_A_CLASS * classes):
            return accuracy < budget.good_enough
        return (
            len(rows) >= max(_FEWEST_ROWS, _FEWEST_A_CLASS * classes)
            and classes <= _FEW_CLASSES
            and epochs == _MOST_EPOCHS  # So it is not the budget that makes them few.
            and accuracy < budget.good_enough_with_few_rows
        )

    def _try_tuning(self) -> OutOfFold | None:
        """Out-of-fold logits of tuned encoders, unless the frozen one does better.

        No row is scored by an encoder that was tuned on it. To need few runs, folds are joined,
        so the frozen encoder is judged afresh on the same rows. It can stop after any run.
        """
        validation, lead = self._job.validation, 0.0
        few = validation.given or len(validation.rows) <= len(self._job.targets) // 2
        count = 1 if few else min(self._spec.budget.trials, len(validation.folds))
        logits = np.zeros(self._job.targets.indicators.shape, np.float32)
        near = np.zeros(len(logits))
        for first in reversed(range(count)):
            held = np.any(validation.folds[first::count], axis=0)
            tuned = self._tune(self._job.training_rows_without(held))
            logits[held] = self._held_out(tuned.vectors, held, self._options)
            near[held] = self._nearness(tuned.vectors, held)
            rival = self._held_out(self._frozen.vectors, held, self._options)
            lead += self._loss(rival, held) - self._loss(logits[held], held)
            if lead < -_EVIDENCE:
                return None
        self._encoded = tuned
        return self._judged(logits[validation.rows], near[validation.rows])

    def _tune(self, rows: np.ndarray) -> _Encoded:
        chosen, epochs = self._plan(rows)
        if not len(chosen):
            return self._frozen
        weights = self._tuner.tune(self._windows, self._frozen.vectors.rows, chosen, epochs)
        return self._encode(weights)._replace(rows=len(chosen), epochs=epochs)

    def _plan(self, rows: np.ndarray) -> tuple[np.ndarray, int]:
        """As many of `rows` as the budget can tune on, and for how many epochs."""
        budget, tokens = self._spec.tuning_tokens, self._windows.tokens
        rows = rows[~self._job.targets.indicators[rows][:, ~self.learned].any(axis=1)]
        rows = self._shuffled(rows)
        rows = rows[tokens[rows].cumsum() <= budget / self._spec.budget.fewest_epochs]
        return rows, int(min(budget / max(tokens[rows].sum(), 1), _MOST_EPOCHS))

    def _shuffled(self, rows: np.ndarray) -> np.ndarray:
        return np.random.default_rng(self._job.settings.seed).permutation(rows)

    @cached_property
    def _tuner(self) -> Tuner:
        from docsort.models.parts.encoder.tuning import Tuner  # Imports Keras.

        job = self._job
        return Tuner(self._checkpoint, job.targets, self._spec.device, job.settings.seed)
