"""Train a convolutional part: by a paper's fixed recipe, or as the validation rows steer."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from docsort.common.messages import counted, log
from docsort.common.progress import track
from docsort.models.parts.base import OutOfFold, PartReport, PartTrainer, Weights
from docsort.models.parts.cnn.hardware import choose_hardware
from docsort.models.parts.cnn.initialisation import choose_words, initial_network
from docsort.models.parts.cnn.loop import TrainingLoop
from docsort.models.parts.cnn.network import Network
from docsort.models.parts.cnn.part import CnnPart, WordFeaturizer
from docsort.models.parts.cnn.spec import CnnSpec
from docsort.models.training.blending import fit_blend
from docsort.models.training.job import Job

_AVERAGE_EVERY = 16  # Steps.
_AVERAGE_POWER = 3
_STEPS_BETWEEN_CHECKS = 40
_MOST_CHECKS = 12
_WORTH_ANOTHER_EPOCH = 0.04  # The share by which the last one lowered the validation loss.
_SMALL_SET = 4000  # Rows. Fewer train in half batches at twice the rate.


class CnnTrainer(PartTrainer):
    """What both kinds of trainer share. The words and vectors come from `rows`."""

    def __init__(self, spec: CnnSpec, job: Job, rows: np.ndarray) -> None:
        self._spec, self._job, self._rows = spec, job, rows
        self._hardware = choose_hardware(spec.device, spec.mixed_precision)
        self.vocabulary = choose_words(spec, job, rows)
        self._featurizer = WordFeaturizer(spec.tokenizer, self.vocabulary)
        self._ids = self._featurizer.transform(job.documents)
        self._out_of_fold = OutOfFold(job.validation.stack([]), 1.0)
        self._history: list[dict[str, float]] = []

    def report(self) -> PartReport:
        choices = {"words": len(self.vocabulary), "epochs": self._history[-1]["epoch"]}
        return PartReport("network", choices, self._history)

    def _start(self) -> Network:
        log.info(f"Device: {self._hardware}. Vocabulary: {counted(len(self.vocabulary), 'word')}.")
        return initial_network(self._spec, self._job, self._rows, self.vocabulary)

    def _loop(self, start: Network) -> TrainingLoop:
        job = self._job
        return TrainingLoop(
            start, self._spec.schedule, self._ids, job.targets, self._hardware, job.settings.seed
        )

    def _score(self, networks: list[Network]) -> dict[str, float]:
        """Take the out-of-fold logits from a network for each fold, and give their figures."""
        validation = self._job.validation
        if not validation.folds:
            return {}
        held = [self._ids.take(np.flatnonzero(fold)) for fold in validation.folds]
        logits = validation.stack(list(map(Network.logits, networks, held)))
        self._out_of_fold = replace(self._out_of_fold, logits=logits)
        return {
            "validation_loss": float(validation.loss(logits)[0] / len(logits)),
            "validation_accuracy": validation.accuracy(logits),
        }

    def _note(self, epoch: int, loss: float, figures: dict[str, float]) -> None:
        figures = {"loss": loss} | figures
        self._history.append({"epoch": epoch} | figures)
        shown = ", ".join(f"{name.replace('_', ' ')} {x:.4f}" for name, x in figures.items())
        log.info(f"Epoch {epoch}: {shown}")


class FixedTrainer(CnnTrainer):
    """A set number of epochs, of which the last is kept. Validation rows are never trained on."""

    def __init__(self, spec: CnnSpec, job: Job) -> None:
        super().__init__(spec, job, np.setdiff1d(job.training_rows, job.validation.rows))

    def cross_validate(self) -> OutOfFold:
        loop, rows, epochs = self._loop(self._start()), self._rows, self._spec.epochs or 1
        with track("Training", epochs * loop.batches.count(rows)) as advance:
            for epoch in range(1, epochs + 1):
                total = 0.0
                for steps, loss in loop.epochs(rows):
                    total += loss
                    advance(steps)
                networks = [loop.network() for _ in self._job.validation.folds]
                self._note(epoch, total / len(rows), self._score(networks))
        self._network = loop.network()
        return self._out_of_fold

    def fit_all(self) -> CnnPart:
        return CnnPart("network", self._featurizer, self._network)


class TunedTrainer(CnnTrainer):
    """Trains a network for each fold until they stop gaining. One then goes on with every row."""

    def __init__(self, spec: CnnSpec, job: Job) -> None:
        if len(job.training_rows) < _SMALL_SET:
            size, rate = spec.schedule.batch_size // 2, spec.schedule.learning_rate * 2
            spec = spec.with_options({"batch_size": size, "learning_rate": rate})
        super().__init__(spec, job, job.training_rows)

    def cross_validate(self) -> OutOfFold:
        start, validation, fixed = self._start(), self._job.validation, self._spec.epochs
        runs = [_Averaged(self._loop(start), np.flatnonzero(~fold)) for fold in validation.folds]
        stride = fixed or -(-_STEPS_BETWEEN_CHECKS // runs[0].steps)
        previous = np.inf
        for epoch in range(stride, stride * (1 if fixed else _MOST_CHECKS) + 1, stride):
            with track(f"Epoch {epoch}", stride * sum(run.steps for run in runs)) as advance:
                losses = [run.train(stride, advance) for run in runs]
            self._note(epoch, float(np.mean(losses)), self._score([run.network for run in runs]))
            loss = fit_blend(validation, [self._out_of_fold]).loss
            if loss > previous * (1 - _WORTH_ANOTHER_EPOCH):
                break
            previous = loss
        self._run = runs[0]
        return self._out_of_fold

    def fit_all(self) -> CnnPart:
        """The rows that this network has not seen come twice in each further epoch."""
        unseen = np.flatnonzero(self._job.validation.folds[0])
        self._run.rows = np.concatenate([self._rows, unseen])
        epochs = max(round(self._history[-1]["epoch"] / 3), 1)
        with track("Training on every row", epochs * self._run.steps) as advance:
            self._run.train(epochs, advance)
        return CnnPart("network", self._featurizer, self._run.network)


class _Averaged:
    """A loop, and the average of its weights in which step t counts about t³."""

    def __init__(self, loop: TrainingLoop, rows: np.ndarray) -> None:
        self._loop, self.rows = loop, rows
        self._samples = 0
        self.network = loop.network()

    @property
    def steps(self) -> int:
        return self._loop.batches.count(self.rows)

    def train(self, epochs: int, advance: Callable[[int], None]) -> float:
        """Gives the mean loss."""
        total, every = 0.0, max(min(_AVERAGE_EVERY, self.steps), self.steps // 16)
        for steps, loss in self._loop.epochs(self.rows, epochs, every):
            total += loss
            self._sample()
            advance(steps)
        return total / (epochs * len(self.rows))

    def _sample(self) -> None:
        self._samples += 1
        share = np.float32((_AVERAGE_POWER + 1) / (self._samples + _AVERAGE_POWER))
        old, new = self.network.weights, self._loop.network().weights
        mean: Weights = {
            name: [a + share * (b - a) for a, b in zip(old[name], new[name], strict=True)]
            for name in old
        }
        self.network = Network(self.network.architecture, mean)
