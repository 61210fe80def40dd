"""Train a convolutional part: by a paper's fixed recipe, or as the validation rows steer."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module

import keras
import numpy as np

from docsort.common.errors import InputError
from docsort.common.extras import needs_extra
from docsort.common.messages import counted, log
from docsort.common.progress import track
from docsort.features.kernels.ragged import Ragged
from docsort.models.parts.base import OutOfFold, PartReport, PartTrainer
from docsort.models.parts.cnn.batches import Batches
from docsort.models.parts.cnn.callbacks import Callbacks
from docsort.models.parts.cnn.hardware import choose_hardware
from docsort.models.parts.cnn.initialisation import initial_network
from docsort.models.parts.cnn.loop import start_loop
from docsort.models.parts.cnn.network import Network
from docsort.models.parts.cnn.part import CnnPart
from docsort.models.parts.cnn.run import Run
from docsort.models.parts.cnn.shrinking import coarsened
from docsort.models.parts.cnn.spec import CnnSpec
from docsort.models.parts.cnn.word_choice import WordChoice
from docsort.models.training.blending import fit_blend
from docsort.models.training.job import Job

_STEPS_BETWEEN_CHECKS = 40
_MOST_CHECKS = 12
_WORTH_ANOTHER_EPOCH = 0.04  # The share by which the last one lowered the validation loss.
_SMALL_SET = 4000  # Rows. Fewer train in half batches at twice the rate.


class CnnTrainer(PartTrainer):
    """What both kinds of trainer share. Their networks go through the epochs side by side."""

    def __init__(self, spec: CnnSpec, job: Job) -> None:
        self._spec, self._job = spec, job
        self._hardware = choose_hardware(spec.device, spec.mixed_precision)
        if spec.mixed_precision and self._hardware.precision == "float32":
            log.warning("--mixed-precision has no effect without a GPU.")
        spared = job.validation.rows[: None if job.validation.set_aside else 0]
        self._rows = np.setdiff1d(job.training_rows, spared)
        self.words = WordChoice(spec, job, self._rows)
        self._history: list[dict[str, float]] = []
        self._epochs = 0
        self._folds: list[tuple[Run, Ragged]] = []  # With the documents that each is scored on.

    def report(self) -> PartReport:
        choices = {**self.words.choices, "epochs": self._epochs}
        return PartReport("network", choices, self._history)

    def _start(self, epochs: int, refit: bool) -> None:
        """Make a run for each fold. The one to keep is the first or, to `refit`, one more."""
        job, words = self._job, self.words
        log.info(f"Device: {self._hardware}. Vocabulary: {counted(len(words.vocabulary), 'word')}.")
        start = initial_network(self._spec, job, self._rows, words)
        for fold in job.validation.folds:
            rows = self._rows[~fold[self._rows]]
            ids = words.ids_known_to(rows) if refit else words.ids
            self._folds.append((self._run(start, ids, rows), ids.take(np.flatnonzero(fold))))
        self._kept = self._run(start, words.ids, self._rows) if refit else self._folds[0][0]
        callbacks = [*job.callbacks, *self._tensorboard()]
        seed = job.settings.seed
        self._callbacks = Callbacks(callbacks, self._kept, epochs, seed) if callbacks else None

    def _run(self, start: Network, ids: Ragged, rows: np.ndarray) -> Run:
        job, hardware = self._job, self._hardware
        batches = Batches(ids, job.targets, rows, self._spec.schedule, hardware.stock)
        return Run(start_loop(start, batches, hardware, job.settings.seed), self._spec.tuned)

    def _tensorboard(self) -> list[keras.callbacks.Callback]:
        if not self._spec.tensorboard:
            return []
        with needs_extra("tensorboard"):
            import_module("tensorboard")
        return [keras.callbacks.TensorBoard(str(self._spec.tensorboard), write_graph=False)]

    @property
    def _runs(self) -> list[Run]:
        return list(dict.fromkeys([self._kept, *(run for run, _ in self._folds)]))

    @property
    def _stopped(self) -> bool:
        return bool(self._callbacks and self._callbacks.stopped)

    def _train(self, epochs: int, advance: Callable[[int], None]) -> None:
        """Then note the last epoch's figures."""
        for left in reversed(range(epochs)):
            losses = [self._train_epoch(run, advance) for run in self._runs]
            if not np.isfinite(losses).all():
                raise InputError("The network's loss is no longer finite. Lower --learning-rate.")
            figures, self._epochs = {"loss": losses[0]}, self._epochs + 1
            if self._callbacks or not left:
                figures |= self._job.validation.figures(self._out_of_fold().logits)
            if self._callbacks:
                self._callbacks.end_epoch(self._epochs - 1, figures)
            if self._stopped:
                break
        self._history.append({"epoch": self._epochs} | figures)
        shown = ", ".join(f"{name.replace('_', ' ')} {x:.4f}" for name, x in figures.items())
        log.info(f"Epoch {self._epochs}: {shown}")

    def _train_epoch(self, run: Run, advance: Callable[[int], None]) -> float:
        if self._callbacks and run is self._kept:
            return self._callbacks.train_epoch(self._epochs, advance)
        return run.epoch(lambda steps, _: advance(steps))

    def _end_callbacks(self) -> None:
        if self._callbacks:
            self._callbacks.end()
            self._callbacks = None

    def _out_of_fold(self) -> OutOfFold:
        logits = [run.network().logits(held) for run, held in self._folds]
        return OutOfFold(self._job.validation.stack(logits), 1.0)

    def _part(self) -> CnnPart:
        network = self.words.blur(self._kept.network())
        stored = coarsened(network) if self._spec.coarse else network
        return CnnPart("network", self.words.featurizer, stored)


class FixedTrainer(CnnTrainer):
    """A set number of epochs, of which the last is kept. Other folds' networks only calibrate."""

    def cross_validate(self) -> OutOfFold:
        epochs = self._spec.epochs or 1
        self._start(epochs, refit=not self._job.validation.set_aside)
        with track("Training", epochs * sum(run.steps for run in self._runs)) as advance:
            while self._epochs < epochs and not self._stopped:
                self._train(1, advance)
        self._end_callbacks()
        for run, _ in self._folds:
            run.load(self.words.blur(run.network()))
        return self._out_of_fold()

    def fit_all(self) -> CnnPart:
        return self._part()


class TunedTrainer(CnnTrainer):
    """Trains a network for each fold until they stop gaining. One then goes on with every row."""

    def __init__(self, spec: CnnSpec, job: Job) -> None:
        if len(job.training_rows) < _SMALL_SET:
            size, rate = spec.schedule.batch_size // 2, spec.schedule.learning_rate * 2
            usual = {"batch_size": size, "learning_rate": rate}
            spec = spec.with_options(usual | job.settings.for_parts())
        super().__init__(spec, job)

    def cross_validate(self) -> OutOfFold:
        fixed = self._spec.epochs
        self._start(fixed or _MOST_CHECKS, refit=False)
        stride = fixed or -(-_STEPS_BETWEEN_CHECKS // self._kept.steps)
        lowest = np.inf
        for _ in range(1 if fixed else _MOST_CHECKS):
            steps = stride * sum(run.steps for run in self._runs)
            with track(f"Epoch {self._epochs + stride}", steps) as advance:
                self._train(stride, advance)
            loss = fit_blend(self._job.validation, [self._out_of_fold()]).loss
            if loss < lowest:
                best_epochs, best = self._epochs, [run.network() for run in self._runs]
            if self._stopped or loss > lowest * (1 - _WORTH_ANOTHER_EPOCH):
                break
            lowest = loss
        if best_epochs < self._epochs:
            self._epochs = best_epochs
            for run, network in zip(self._runs, best, strict=True):
                run.load(network)
        self._end_callbacks()
        return self._out_of_fold()

    def fit_all(self) -> CnnPart:
        """The rows that this network has not seen come twice in each further epoch."""
        validation, run = self._job.validation, self._kept
        if not validation.set_aside:
            rows = np.concatenate([self._rows, np.flatnonzero(validation.folds[0])])
            run.loop.batches = replace(run.loop.batches, rows=rows)
            epochs = max(round(self._epochs / 3), 1)
            with track("Training on every row", epochs * run.steps) as advance:
                for _ in range(epochs):
                    self._train_epoch(run, advance)
        return self._part()
