"""The tools that docsort is measured against, set up as their users would."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC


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
    """Bigrams and 50 epochs at rate 1."""

    def __init__(self, epochs: int = 50, seed: int = 0) -> None:
        self._epochs, self._seed = epochs, seed

    def fit(self, texts: list[str], labels: list[Any]) -> Self:
        import fasttext

        self._multilabel = isinstance(labels[0], list)
        rows = labels if self._multilabel else [[label] for label in labels]
        lines = [
            "".join(f"__label__{label} " for label in rows[i]) + clean(texts[i]) + "\n"
            for i in np.random.default_rng(self._seed).permutation(len(texts))
        ]
        # With two threads it often stops with "Encountered NaN".
        options: dict[str, Any] = {"thread": 12, "verbose": 0, "wordNgrams": 2, "lr": 1.0}
        options |= {"epoch": self._epochs, "loss": "ova" if self._multilabel else "softmax"}
        with tempfile.TemporaryDirectory() as folder:
            train = Path(folder, "train")
            train.write_text("".join(lines), encoding="utf-8")
            self._model = fasttext.train_supervised(str(train), **options)
        return self

    def predict(self, texts: list[str]) -> list[Any]:
        options = {"k": -1, "threshold": 0.5} if self._multilabel else {}
        found = self._model.predict(list(map(clean, texts)), **options)[0]
        rows = [[label.removeprefix("__label__") for label in row] for row in found]
        return rows if self._multilabel else [row[0] for row in rows]


def clean(text: str) -> str:
    """The clean-up of fastText's tutorial. `replace` is quicker at it than a regular expression."""
    text = text.lower().replace("\n", " ")
    for mark in ".!?,'/()":
        text = text.replace(mark, f" {mark} ")
    return text
