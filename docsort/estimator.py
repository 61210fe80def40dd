"""The scikit-learn estimator."""

from collections.abc import Hashable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from docsort.arguments import as_corpus, as_texts, labelled_rows, training_data
from docsort.common.console import showing_notes
from docsort.common.errors import InputError
from docsort.evaluation.scoring import evaluate
from docsort.modelfile.loading import read_classifier
from docsort.models.classifier import Classifier
from docsort.models.settings import Options, Settings
from docsort.predictor import Predictor

if TYPE_CHECKING:
    import keras

_OPTIONS = [field.name for field in fields(Options)]


@dataclass(eq=False, repr=False, kw_only=True)
class TextClassifier(Options, Predictor, ClassifierMixin, BaseEstimator):
    """Classifies raw texts. The arguments mean the same as the flags of `docsort train`.

    >>> clf = TextClassifier(model="nbsvm").fit(["a late parcel", "a wrong bill"], ["post", "pay"])
    >>> clf.predict(["where is my parcel"]).tolist()
    ['post']
    """

    exact_labels: bool | None = None
    random_state: int | np.random.RandomState | None = Settings.seed
    verbose: bool = False

    def fit(
        self,
        X: Any,
        y: Any,
        groups: Sequence[Hashable] | None = None,
        unlabelled: Any = (),
        *,
        sample_weight: Any = None,
        validation_data: Any = None,
        callbacks: Sequence[keras.callbacks.Callback] | None = None,
    ) -> Self:
        """Train on texts `X`. `y` has a label for each or, for multi-label, a list or a 0/1 row.

        Rows that share a value of `groups` stay on one side of every validation split. `unlabelled`
        texts teach a network more words, and better vectors for them. `validation_data`, a pair of
        texts and labels, makes every choice in place of held-out rows, and is not trained on.
        With `classes` and an encoder, `y` may be None, and `X` is then unlabelled.
        """
        from docsort.models.training.fitting import fit_classifier

        settings = self.settings()
        if y is None and settings.classes:
            if any(given is not None for given in (groups, sample_weight, validation_data)):
                raise InputError("groups, sample_weight and validation_data need labels in y.")
            X, y, unlabelled = [], [], [*as_texts(X), *as_texts(unlabelled)]
        with showing_notes() if self.verbose else nullcontext():
            data = training_data(
                X, y, groups, sample_weight, validation_data, unlabelled, self.exact_labels
            )
            classifier = fit_classifier(settings, data, list(callbacks or ()))
        return self.adopt(classifier)

    def calibrate(self, X: Any, y: Any) -> Self:
        """Fit the confidence again, on rows that the model has not learned from."""
        from docsort.models.training.recalibration import recalibrate

        rows = labelled_rows(self._texts(X), y)
        return self.adopt(recalibrate(self._fitted(), rows.texts, rows.labels))

    def guarantee(self, X: Any, y: Any, accuracy: float, groups: Any = None) -> Self:
        """Store the threshold at which `decide` has this accuracy, with 95% confidence.

        The rows must be a random sample that nothing was fitted on. If they cannot show it, a
        warning says how many it would take, and no threshold is stored.
        """
        from docsort.evaluation.thresholds import with_guarantee
        from docsort.evaluation.trials import run_trial

        rows = as_corpus(labelled_rows(self._texts(X), y, groups, need_text=False))
        return self.adopt(with_guarantee(run_trial(self._fitted(), rows), accuracy).classifier)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows for which `predict` is exactly right."""
        rows = labelled_rows(self._texts(X), y, weights=sample_weight, need_text=False)
        evaluation = evaluate(self._fitted(), rows.texts, rows.labels, abstain=False)
        return float(np.average(evaluation.right, weights=rows.weights))

    def save(self, path: str | Path) -> None:
        """Write one .keras file. A failure leaves any previous file whole."""
        from docsort.modelfile.saving import write_classifier

        write_classifier(self._fitted(), path)

    def to_keras(self) -> keras.Model:
        """The functional Keras model that `save` writes: strings in, probabilities out."""
        from docsort.modelfile.saving import keras_model

        return keras_model(self._fitted())

    def settings(self) -> Settings:
        """The arguments, checked, with a seed drawn if `random_state` is not one."""
        seed: Any = self.random_state
        if seed is None or isinstance(seed, np.random.RandomState):
            seed = check_random_state(seed).randint(2**31 - 1)
        return Settings(seed=seed, **{name: getattr(self, name) for name in _OPTIONS})

    def adopt(self, classifier: Classifier) -> Self:
        used = classifier.record.settings | {"exact_labels": self.exact_labels}
        return super().adopt(replace(classifier, record=replace(classifier.record, settings=used)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_label = True
        return tags

    def _fitted(self) -> Classifier:
        check_is_fitted(self)
        return self.classifier_


def load(path: str | Path) -> TextClassifier:
    """A fitted estimator from a .keras file, without importing TensorFlow."""
    classifier = read_classifier(path)
    used = classifier.record.settings
    options = {name: used[name] for name in [*_OPTIONS, "exact_labels"] if name in used}
    return TextClassifier(random_state=used.get("seed", Settings.seed), **options).adopt(classifier)
