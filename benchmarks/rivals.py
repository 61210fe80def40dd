"""The tools that docsort is measured against, set up as their users would."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

_SPACED = {mark: f" {mark} " for mark in ".!?,'/()"} | {"\n": " "}


def words(longest: int = 2, **options: Any) -> TfidfVectorizer:
    return TfidfVectorizer(ngram_range=(1, longest), min_df=2, sublinear_tf=True, **options)


def characters(shortest: int = 2, **options: Any) -> TfidfVectorizer:
    options |= {"analyzer": "char_wb", "ngram_range": (shortest, 5)}
    return TfidfVectorizer(min_df=2, sublinear_tf=True, **options)


class ScikitLearn:
    """TF-IDF and LinearSVC. For multi-label data, one against the rest with balanced weights."""

    def __init__(self, *vectorizers: TfidfVectorizer) -> None:
        self._features = make_union(*vectorizers)

    def fit(self, texts: list[str], labels: list[Any]) -> Self:
        self._binarizer, svm = None, LinearSVC(random_state=0)
        if isinstance(labels[0], list):
            self._binarizer = MultiLabelBinarizer()
            labels = self._binarizer.fit_transform(labels)
            svm = OneVsRestClassifier(svm.set_params(class_weight="balanced"))
        self._pipeline = make_pipeline(self._features, svm).fit(texts, labels)
        return self

    def predict(self, texts: list[str]) -> Sequence[Any]:
        found = self._pipeline.predict(texts)
        return (
            list(map(list, self._binarizer.inverse_transform(found))) if self._binarizer else found
        )


class FastText:
    """Bigrams, at rate 1. It predicts quicker with fewer `dimensions` than its default."""

    def __init__(self, epochs: int = 50, seed: int = 0, dimensions: int = 100) -> None:
        self._epochs, self._seed, self._dimensions = epochs, seed, dimensions
        self._multilabel = False

    @classmethod
    def load(cls, path: Path) -> Self:
        """A model with one label to a text."""
        import fasttext

        loaded = cls()
        loaded._model = fasttext.load_model(str(path))
        return loaded

    def save(self, path: Path) -> None:
        self._model.save_model(str(path))

    def fit(self, texts: list[str], labels: list[Any]) -> Self:
        import fasttext

        self._multilabel = isinstance(labels[0], list)
        rows = labels if self._multilabel else [[label] for label in labels]
        cleaned = clean(texts)
        lines = [
            "".join(f"__label__{label} " for label in rows[i]) + cleaned[i] + "\n"
            for i in np.random.default_rng(self._seed).permutation(len(texts))
        ]
        # With two threads it often stops with "Encountered NaN".
        options: dict[str, Any] = {"thread": 12, "verbose": 0, "wordNgrams": 2, "lr": 1.0}
        options |= {"epoch": self._epochs, "loss": "ova" if self._multilabel else "softmax"}
        options["dim"] = self._dimensions
        with tempfile.TemporaryDirectory() as folder:
            train = Path(folder, "train")
            train.write_text("".join(lines), encoding="utf-8")
            self._model = fasttext.train_supervised(str(train), **options)
        return self

    def predict(self, texts: list[str]) -> list[Any]:
        options = {"k": -1, "threshold": 0.5} if self._multilabel else {}
        found = self._model.predict(clean(texts), **options)[0]
        rows = [[label.removeprefix("__label__") for label in row] for row in found]
        return rows if self._multilabel else [row[0] for row in rows]


def clean(texts: list[str]) -> list[str]:
    """The clean-up of fastText's tutorial. polars is quicker at it than Python's own strings."""
    return pl.Series(texts).str.to_lowercase().str.replace_many(_SPACED).to_list()
