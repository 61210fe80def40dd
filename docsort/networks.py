"""The papers' networks as plain Keras."""

from dataclasses import replace
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from docsort.arguments import training_data
from docsort.common.errors import InputError
from docsort.common.messages import listing
from docsort.estimator import TextClassifier
from docsort.features.documents import Documents
from docsort.modelfile.integrity import differences, outline_of
from docsort.models.blend import Blend
from docsort.models.classifier import Classifier
from docsort.models.parts.cnn.batches import Batches
from docsort.models.parts.cnn.graphs import network_of
from docsort.models.parts.cnn.initialisation import initial_network
from docsort.models.parts.cnn.objective import compiled_model
from docsort.models.parts.cnn.part import CnnPart
from docsort.models.parts.cnn.spec import CnnSpec
from docsort.models.parts.cnn.word_choice import WordChoice
from docsort.models.policy import Policy
from docsort.models.recipes import RECIPES
from docsort.models.targets import Targets, match_rows
from docsort.models.training.fitting import warn_of_unused
from docsort.models.training.preparation import prepare_job

_NETWORKS = [name for name, recipe in RECIPES.items() if isinstance(recipe.parts[0], CnnSpec)]
_FOR_FIT = ("epochs", "class_weight", "metric", "device", "mixed_precision", "tensorboard")


class PaperNetwork:
    """One of the papers' networks, with its words and their vectors taken from `X` and `y`.

    `options` are those of `TextClassifier` that shape the network, its words or its optimizer.
    """

    def __init__(self, model: str, X: Any, y: Any, unlabelled: Any = (), **options: Any) -> None:
        if model not in _NETWORKS:
            raise InputError(f"model must be one of {', '.join(_NETWORKS)}, not {model!r}.")
        if misplaced := [name for name in options if name in _FOR_FIT]:
            raise InputError(f"Keras trains this network, so set {listing(misplaced)} through it.")
        self._estimator = TextClassifier(model, **options)
        settings, recipe = self._estimator.settings(), RECIPES[model]
        data = training_data(X, y, unlabelled=unlabelled, exact=self._estimator.exact_labels)
        job, self.classes, self._record = prepare_job(settings, recipe, data, validate=False)
        spec = recipe.parts[0].with_options(settings.for_parts())
        assert isinstance(spec, CnnSpec)
        warn_of_unused(settings.for_parts(), [spec], job)
        self._job, self._spec, self.epochs = job, spec, spec.epochs
        self._words = WordChoice(spec, job, job.training_rows)
        if not len(self._words.vocabulary):
            raise InputError("The texts hold only stop words or punctuation.")
        self._start = initial_network(spec, job, job.training_rows, self._words)
        self._outlines: list[dict[str, Any]] = []

    @property
    def vocabulary(self) -> list[str]:
        """A word's id is its place here, counted from 1. Id 0 is padding."""
        return self._words.vocabulary.words

    def keras_model(self) -> keras.Model:
        """A new, compiled model of stock layers: padded word ids in, probabilities out."""
        job = self._job
        model = compiled_model(
            self._start, self._spec.schedule, job.targets.multilabel, job.settings.seed
        )
        self._outlines.append(outline_of(model))
        return model

    def dataset(self, X: Any = None, y: Any = None) -> tf.data.Dataset:
        """Batches of (ids, 0/1 rows of `classes`), of the training rows unless others are given.

        Each batch holds documents of similar length, and each pass is shuffled anew.
        """
        ids, targets = self._words.ids, self._job.targets
        if X is not None or y is not None:
            data = training_data(X, y, exact=True)
            every, truth = match_rows(self.classes, data.labels, targets.multilabel)
            if unknown := every[len(self.classes) :]:
                raise InputError(f"The network has no output for {listing(unknown)}.")
            ids = self._words.featurizer.transform(Documents(data.texts))
            targets = Targets.of(truth, targets.multilabel)
        batches = Batches(ids, targets, np.arange(len(targets)), self._spec.schedule, padded=True)
        rng = np.random.default_rng(self._job.settings.seed)
        return batches.dataset(lambda: batches.epoch(rng)).map(lambda ids, truth, _: (ids, truth))

    def to_classifier(self, model: keras.Model, validation_data: Any = None) -> TextClassifier:
        """A trained `keras_model` as a docsort model, calibrated on `validation_data`: (X, y)."""
        found = outline_of(model)
        if all(differences(built, found) for built in self._outlines):
            raise InputError("That is not this network's keras_model(), or its graph was edited.")
        network = self._words.blur(network_of(model, self._start.architecture))
        size, multilabel = len(self.classes), self._job.targets.multilabel
        classifier = Classifier(
            [CnnPart("network", self._words.featurizer, network)],
            Blend(np.ones(1, np.float32), np.zeros(size, np.float32)),
            Policy([0.5] * size, at_least_one=False) if multilabel else Policy(),
            self.classes,
            self._record,
        )
        estimator = replace(self._estimator).adopt(classifier)
        if validation_data is None:
            classifier.record.warn_if_stale("This model")
            return estimator
        X, y = validation_data
        return estimator.calibrate(X, y)
