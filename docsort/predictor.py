"""The half of the estimator that uses a trained model. It needs no scikit-learn."""

from pathlib import Path
from typing import Any, Self

import numpy as np

from docsort.arguments import as_texts
from docsort.common.defaults import TOP_PHRASES
from docsort.explanations import explain, top_phrases
from docsort.modelfile.loading import read_classifier
from docsort.models.classifier import Classifier
from docsort.models.policy import Scores, to_log_probabilities
from docsort.predictions import chosen_labels, prediction_rows


class Predictor:
    """What `docsort.load` gives in the light install."""

    def decide(
        self,
        X: Any,
        min_confidence: float | None = None,
        max_novelty: float | None = None,
        top: int = 0,
    ) -> list[dict[str, Any]]:
        """The rows of `docsort predict`, with no label where the model is unsure."""
        classifier = self._fitted().limited(min_confidence, max_novelty)
        classifier.policy.warn_if_unproven()
        return prediction_rows(classifier, self._texts(X), top)

    def predict(self, X: Any) -> Any:
        """A class for every text. Multi-label answers take the form that `y` had in `fit`."""
        chosen = self._scores(X).chosen
        if not self.classifier_.multilabel:
            return self.classes_[chosen.argmax(axis=1)]
        if self.classifier_.record.indicators:
            return chosen.astype(int)
        return chosen_labels(self.classifier_.labels, chosen, multilabel=True)

    def predict_proba(self, X: Any) -> np.ndarray:
        """(texts, classes), in the order of `classes_`."""
        return self._scores(X).probabilities

    def predict_log_proba(self, X: Any) -> np.ndarray:
        return to_log_probabilities(self._scores(X).logits, self.classifier_.multilabel)

    def decision_function(self, X: Any) -> np.ndarray:
        """The logits. For two exclusive classes, as in scikit-learn, the second's log odds."""
        logits = self._scores(X).logits.astype(np.float64)
        two_classes = logits.shape[1] == 2 and not self.classifier_.multilabel
        return logits[:, 1] - logits[:, 0] if two_classes else logits

    def explain(
        self, X: Any, label: Any = None, top: int | None = TOP_PHRASES
    ) -> list[dict[str, Any]]:
        """For each text, the `top` phrases for and against its likeliest label, or `label`."""
        return explain(self._fitted(), self._texts(X), label, top)

    def top_phrases(self, top: int = TOP_PHRASES) -> dict[Any, list[dict[str, Any]]]:
        """Each class's strongest phrases."""
        return top_phrases(self._fitted(), top)

    def adopt(self, classifier: Classifier) -> Self:
        """Become fitted, as this model."""
        self.classifier_, self.classes_ = classifier, np.array(classifier.labels)
        return self

    def _fitted(self) -> Classifier:
        return self.classifier_

    def _texts(self, X: Any) -> list[str]:
        return as_texts(X, self._fitted().record.columns.text_columns)

    def _scores(self, X: Any) -> Scores:
        return self._fitted().score(self._texts(X), novelty=False)


def load(path: str | Path) -> Predictor:
    return Predictor().adopt(read_classifier(path))
