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

from docsort.arguments import as_labels, as_texts
from docsort.common.console import showing_notes
from docsort.common.defaults import TOP_PHRASES
from docsort.common.errors import InputError
from docsort.common.messages import counted, listing, log
from docsort.evaluation.scoring import evaluate
from docsort.explanations import explain, top_phrases
from docsort.modelfile.loading import read_classifier
from docsort.models.classifier import Classifier
from docsort.models.settings import Options, Settings
from docsort.predictions import chosen_labels

if TYPE_CHECKING:
    import keras

_OPTIONS = [field.name for field in fields(Options)]


@dataclass(eq=False, repr=False, kw_only=True)
class TextClassifier(Options, ClassifierMixin, BaseEstimator):
    """Classifies raw texts. The arguments mean the same as the flags of `docsort train`.

    >>> clf = TextClassifier(model="nbsvm").fit(["a late parcel", "a wrong bill"], ["post", "pay"])
    >>> clf.predict(["where is my parcel"]).tolist()
    ['post']
    """

    random_state: int | np.random.RandomState | None = Settings.seed
    verbose: bool = False

    def fit(
        self, X: Any, y: Any, groups: Sequence[Hashable] | None = None, unlabelled: Any = ()
    ) -> Self:
        """Train on texts `X`. `y` has a label for each or, for multi-label, a list or a 0/1 row.

        Rows that share a value of `groups` stay on one side of every validation split. `unlabelled`
        texts teach a network more words, and better vectors for them.
        """
        from docsort.models.training.fitting import fit_classifier

        seed: Any = self.random_state
        if seed is None or isinstance(seed, np.random.RandomState):
            seed = check_random_state(seed).randint(2**31 - 1)
        settings = Settings(seed=seed, **{name: getattr(self, name) for name in _OPTIONS})
        labels, width = as_labels(y)
        with showing_notes() if self.verbose else nullcontext():
            texts, labels, groups = _complete_rows([as_texts(X), labels, groups])
            classes: Any = list(range(width)) or None
            classifier = fit_classifier(
                settings, texts, labels, groups, classes, as_texts(unlabelled)
            )
        classifier.record = replace(classifier.record, indicators=bool(width))
        return self._adopt(classifier)

    def predict(self, X: Any) -> Any:
        """A class for every text. Multi-label answers take the form that `y` had in `fit`."""
        chosen = self._fitted().score(as_texts(X)).chosen
        if not self.classifier_.multilabel:
            return self.classes_[chosen.argmax(axis=1)]
        if self.classifier_.record.indicators:
            return chosen.astype(int)
        return chosen_labels(self.classifier_.labels, chosen, multilabel=True)

    def predict_proba(self, X: Any) -> np.ndarray:
        """(texts, classes), in the order of `classes_`."""
        return self._fitted().score(as_texts(X)).probabilities

    def explain(
        self, X: Any, label: Any = None, top: int | None = TOP_PHRASES
    ) -> list[dict[str, Any]]:
        """For each text, the `top` phrases for and against its likeliest label, or `label`."""
        return explain(self._fitted(), as_texts(X), label, top)

    def top_phrases(self, top: int = TOP_PHRASES) -> dict[Any, list[dict[str, Any]]]:
        """Each class's strongest phrases."""
        return top_phrases(self._fitted(), top)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows for which `predict` is exactly right."""
        columns = [as_texts(X), as_labels(y)[0], sample_weight]
        texts, labels, weights = _complete_rows(columns, need_text=False)
        evaluation = evaluate(self._fitted(), texts, labels, abstain=False)
        return float(np.average(evaluation.right, weights=weights))

    def save(self, path: str | Path) -> None:
        """Write one .keras file. A failure leaves any previous file whole."""
        from docsort.modelfile.saving import write_classifier

        write_classifier(self._fitted(), path)

    def to_keras(self) -> "keras.Model":
        """The functional Keras model that `save` writes: strings in, probabilities out."""
        from docsort.modelfile.saving import keras_model

        return keras_model(self._fitted())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_label = True
        return tags

    def _fitted(self) -> Classifier:
        check_is_fitted(self)
        return self.classifier_

    def _adopt(self, classifier: Classifier) -> Self:
        self.classifier_ = classifier
        self.classes_ = np.array(classifier.labels)
        return self


def load(path: str | Path) -> TextClassifier:
    """A fitted estimator from a .keras file, without importing TensorFlow."""
    classifier = read_classifier(path)
    used = classifier.record.settings
    estimator = TextClassifier(random_state=used.get("seed", Settings.seed))
    estimator.set_params(**{name: used[name] for name in _OPTIONS if name in used})
    return estimator._adopt(classifier)


def _complete_rows(given: list[Any], need_text: bool = True) -> list[Any]:
    """Texts, labels and a third column or None, less the rows that lack a text or a label."""
    columns = [list(column) for column in given if column is not None]
    if len(set(map(len, columns))) > 1:
        sizes = zip(columns, ("text", "label", "other value"), strict=False)
        found = " and ".join(counted(len(column), noun) for column, noun in sizes)
        raise InputError(f"Expected one of each for every row, but got {found}.")
    gaps = {
        position
        for position, (text, label, *_) in enumerate(zip(*columns, strict=True))
        if label is None or (need_text and (not text or text.isspace()))
    }
    if gaps:
        log.warning(
            f"Left out {counted(len(gaps), 'row')} with no text or no label "
            f"(index {listing(sorted(gaps))})."
        )
    kept = [[value for i, value in enumerate(column) if i not in gaps] for column in columns]
    return [*kept, None][:3]
