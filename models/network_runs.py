"""The network of a model: a paper's fixed run, or one that the validation rows steer."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from docsort.common.messages import counted, log
from docsort.common.progress import track
from docsort.models.architecture import Weights
from docsort.models.hardware import choose_hardware
from docsort.models.job import Job
from docsort.models.network import Network
from docsort.models.network_start import NetworkStart, choose_words, start_network
from docsort.models.recipes import NetworkRecipe
from docsort.models.training import Trainer
from docsort.models.validation import Opinion

_AVERAGE_EVERY = 16  # Steps.
_AVERAGE_POWER = 3
_STEPS_BETWEEN_CHECKS = 40
_MOST_CHECKS = 12
_WORTH_ANOTHER_EPOCH = 0.04  # The share by which the last one lowered the validation loss.
_SMALL_SET = 4000  # Rows. Fewer train in half batches at twice the rate.


class NetworkRun:
    """What both kinds of run share. The words and vectors come from `rows`."""

    name = "network"

    def __init__(self, recipe: NetworkRecipe, job: Job, rows: np.ndarray) -> None:
        self._recipe, self._job, self._rows = recipe, job, rows
        self._hardware = choose_hardware(job.settings.device, job.settings.mixed_precision)
        self.vocabulary = choose_words(recipe, job, rows)
        self.opinion = Opinion(job.validation.stack([]), 1.0)
        self.history: list[dict[str, float]] = []

    @property
    def choices(self) -> dict[str, Any]:
        return {"words": len(self.vocabulary), "epochs": int(self.history[-1]["epoch"])}

    def validate(self) -> None:
        raise NotImplementedError

    def finish(self) -> Network:
        raise NotImplementedError

    def _start(self) -> NetworkStart:
        log.info(f"Device: {self._hardware}. Vocabulary: {counted(len(self.vocabulary), 'word')}.")
        return start_network(self._recipe, self._job, self._rows, self.vocabulary)

    def _trainer(self, start: NetworkStart) -> Trainer:
        data = start.ids, self._job.targets, self._hardware, self._job.settings.seed
        return Trainer(start.architecture, start.weights, self._recipe.schedule, *data)

    def _score(self, start: NetworkStart, networks: list[Network]) -> dict[str, float]:
        """Set `opinion` from a network for each fold, and give its figures."""
        validation = self._job.validation
        if not validation.folds:
            return {}
        held = [start.ids.take(np.flatnonzero(fold)) for fold in validation.folds]
        logits = validation.stack(list(map(Network.logits, networks, held)))
        self.opinion = replace(self.opinion, logits=logits)
        return {
            "validation_loss": float(validation.loss(logits)[0] / len(logits)),
            "validation_accuracy": validation.accuracy(logits),
        }

    def _note(self, epoch: int, loss: float, figures: dict[str, float]) -> None:
        figures = {"loss": loss} | figures
        self.history.append({"epoch": epoch} | figures)
        shown = ", ".join(f"{name.replace('_', ' ')} {x:.4f}" for name, x in figures.items())
        log.info(f"Epoch {epoch}: {shown}")


class FixedRun(NetworkRun):
    """A set number of epochs, of which the last is kept. Validation rows are never trained on."""

    def __init__(self, recipe: NetworkRecipe, job: Job) -> None:
        super().__init__(recipe, job, np.delete(np.arange(len(job.tokens)), job.validation.rows))

    def validate(self) -> None:
        start = self._start()
        trainer, rows = self._trainer(start), self._rows
        epochs = self._job.settings.epochs or self._recipe.epochs or 1
        with track("Training", epochs * trainer.batches.count(rows)) as advance:
            for epoch in range(1, epochs + 1):
                total = 0.0
                for steps, loss in trainer.epochs(rows):
                    total += loss
                    advance(steps)
                networks = [trainer.network() for _ in self._job.validation.folds]
                self._note(epoch, total / len(rows), self._score(start, networks))
        self._network = trainer.network()

    def finish(self) -> Network:
        return self._network


class TunedRun(NetworkRun):
    """Trains a network for each fold until they stop gaining. One then goes on with every row."""

    def __init__(self, recipe: NetworkRecipe, job: Job) -> None:
        if len(job.tokens) < _SMALL_SET:
            usual = recipe.schedule
            smaller = replace(usual, batch_size=usual.batch_size // 2, rate=usual.rate * 2)
            recipe = replace(recipe, schedule=smaller)
        super().__init__(recipe, job, np.arange(len(job.tokens)))

    def validate(self) -> None:
        start, validation, fixed = self._start(), self._job.validation, self._job.settings.epochs
        folds = [np.flatnonzero(~fold) for fold in validation.folds]
        runs = [_Averaged(self._trainer(start), rows) for rows in folds]
        stride = fixed or -(-_STEPS_BETWEEN_CHECKS // runs[0].steps)
        previous = np.inf
        for epoch in range(stride, stride * (1 if fixed else _MOST_CHECKS) + 1, stride):
            with track(f"Epoch {epoch}", stride * sum(run.steps for run in runs)) as advance:
                losses = [run.train(stride, advance) for run in runs]
            self._note(epoch, float(np.mean(losses)), self._score(start, [r.network for r in runs]))
            loss = validation.blend([self.opinion]).loss
            if loss > previous * (1 - _WORTH_ANOTHER_EPOCH):
                break
            previous = loss
        self._run = runs[0]

    def finish(self) -> Network:
        """The rows that this network has not seen come twice in each further epoch."""
        unseen = np.flatnonzero(self._job.validation.folds[0])
        self._run.rows = np.concatenate([self._rows, unseen])
        epochs = max(round(self.choices["epochs"] / 3), 1)
        with track("Training on every row", epochs * self._run.steps) as advance:
            self._run.train(epochs, advance)
        return self._run.network


class _Averaged:
    """A trainer, and the average of its weights in which step t counts about t³."""

    def __init__(self, trainer: Trainer, rows: np.ndarray) -> None:
        self._trainer, self.rows = trainer, rows
        self._samples = 0
        self.network = trainer.network()

    @property
    def steps(self) -> int:
        return self._trainer.batches.count(self.rows)

    def train(self, epochs: int, advance: Callable[[int], None]) -> float:
        """Gives the mean loss."""
        total, every = 0.0, max(min(_AVERAGE_EVERY, self.steps), self.steps // 16)
        for steps, loss in self._trainer.epochs(self.rows, epochs, every):
            total += loss
            self._sample()
            advance(steps)
        return total / (epochs * len(self.rows))

    def _sample(self) -> None:
        self._samples += 1
        share = np.float32((_AVERAGE_POWER + 1) / (self._samples + _AVERAGE_POWER))
        old, new = self.network.weights, self._trainer.network().weights
        mean: Weights = {
            name: [a + share * (b - a) for a, b in zip(old[name], new[name], strict=True)]
            for name in old
        }
        self.network = Network(self.network.architecture, mean)
