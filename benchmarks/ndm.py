"""Paper B's word selection: where its words come from, and what k and the zero rate do.

Two rows here use the test rows' labels. They show what a leak looks like, and are not results.
"""

import logging
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from common import parser, print_table

from docsort import TextClassifier
from docsort.common.defaults import NDM_ZERO_RATE
from docsort.data.corpora.named import read_named
from docsort.data.corpus import Corpus
from docsort.features.ndm import select_by_ndm
from docsort.models.recipes import SCNN, published_recipe
from docsort.models.settings import Settings
from docsort.models.targets import encode_labels
from docsort.models.training.data import TrainingData
from docsort.models.training.fitting import fit_classifier
from docsort.papers.plan import NDM_K

TOKENIZER = SCNN.tokenizer


def figures(settings: Settings, train: list[str], test: list[str], rows: Any) -> list[str]:
    started, data = time.process_time(), TrainingData(train, rows[0].labels)
    fitted = fit_classifier(settings, data, recipe=published_recipe(settings.model))
    seconds, model = time.process_time() - started, TextClassifier().adopt(fitted)
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "m.keras"))
        size = path.stat().st_size / 1e6
    words, accuracy = fitted.record.parts[0].choices["words"], model.score(test, rows[1].labels)
    return [f"{100 * accuracy:.1f}", f"{words:,}", f"{seconds:.0f}", f"{size:.0f}"]


def keeping(rows: Corpus, words: dict[Any, set[str]]) -> list[str]:
    """Each text with only the words of its label. A full stop keeps an emptied text as a row."""
    documents = zip(TOKENIZER(rows.texts).to_lists(), rows.labels, strict=True)
    return [
        " ".join(w for w in document if w in words[label]) + "." for document, label in documents
    ]


def study(name: str, corpora: Path) -> Iterator[list[str]]:
    train, test = rows = read_named(name, corpora)
    k, (classes, targets) = NDM_K[name], encode_labels(train.labels)
    yield [name, "None (`scnn`)", *figures(Settings("scnn"), train.texts, test.texts, rows)]
    settings = [(size, NDM_ZERO_RATE) for size in (100, 1000, 10_000)] + [(1000, 1e-4), (1000, 1.0)]
    for size, rate in settings:
        model = Settings("tscnn", ndm_k=size, ndm_zero_rate=rate)
        yield [
            name,
            f"Train, k {size:,}, zero rate {rate:g}",
            *figures(model, train.texts, test.texts, rows),
        ]

    indicators = encode_labels([*train.labels, *test.labels])[1].indicators
    shared = set(select_by_ndm(TOKENIZER(train.texts + test.texts), indicators, k).words)
    tokens = TOKENIZER(train.texts)
    own = [
        set(select_by_ndm(tokens, column[:, None], k).words)
        for column in np.transpose(targets.indicators)
    ]
    for title, lists in ("train and test", [shared] * len(classes)), ("each row's own class", own):
        texts = [keeping(part, dict(zip(classes, lists, strict=True))) for part in rows]
        yield [name, f"*Leak:* {title}, k {k:,}", *figures(Settings("scnn"), *texts, rows)]


if __name__ == "__main__":
    corpora = parser(__doc__).parse_args().corpora
    logging.disable(logging.WARNING)
    print_table(
        ["Corpus", "Words selected from", "Accuracy", "Words", "CPU seconds", "File, MB"],
        (row for name in NDM_K for row in study(name, corpora)),
    )
