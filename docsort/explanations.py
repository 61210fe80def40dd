"""Why a model gave a label, as JSON values."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise
from numbers import Integral
from typing import Any

import numpy as np

from docsort.common.defaults import TOP_PHRASES
from docsort.common.errors import InputError
from docsort.common.messages import listing
from docsort.data.labels import Label
from docsort.features.documents import Documents
from docsort.models.attribution import attribute, join_phrases, logit_directions
from docsort.models.classifier import Classifier, in_chunks
from docsort.models.phrases import candidates, usual_form
from docsort.models.targets import match_labels


def explain(
    classifier: Classifier,
    texts: Sequence[str],
    label: Label | None = None,
    top: int | None = TOP_PHRASES,
) -> list[dict[str, Any]]:
    """For each text, `logit` = `bias` + the `contribution` of each of `phrases` + `rest`.

    `phrases` holds the `top` strongest for the label and the `top` against it, or all for None.
    """
    if top is not None and not (isinstance(top, Integral) and top > 0):
        raise InputError(f"top must be a whole number above 0, not {top!r}.")
    column = None if label is None else _column(classifier, label)
    chunks = in_chunks(lambda rows: list(_explain(classifier, texts[rows], column, top)), texts)
    return list(chain.from_iterable(chunks))


def _column(classifier: Classifier, label: Label) -> int:
    every, (column,) = match_labels(classifier.labels, [label])
    if len(every) > len(classifier.labels):
        raise InputError(
            f"The model has no label {label!r}, only {listing(classifier.labels, 20)}."
        )
    return column


def _explain(
    classifier: Classifier, texts: Sequence[str], column: int | None, top: int | None
) -> Iterator[dict[str, Any]]:
    documents = Documents(texts, spans=True)
    forward = classifier.forward(documents)
    scores = classifier.scores_of(documents, forward)
    classes = (scores.probabilities + scores.chosen).argmax(axis=1)
    classes = classes if column is None else np.full_like(classes, column)
    directions = logit_directions(classifier, classes)
    logits = (forward.logits.astype(float) * directions).sum(axis=1).tolist()
    by_token, token_spans = attribute(classifier, documents, forward, directions)
    sums, bounds, offsets = join_phrases(by_token.values, by_token.offsets)
    spans, statuses = token_spans[bounds, [0, 1]], scores.statuses()
    exact = all(part.exact for part in classifier.parts)
    for row, (first, last) in enumerate(pairwise(offsets.tolist())):
        own, known = sums[first:last], scores.known[row]
        order = np.argsort(-own, kind="stable")
        if top is not None:
            order = np.concatenate([order[own[order] > 0][:top], order[own[order] < 0][-top:]])
        shown, total = own[order].tolist(), float(own.sum())
        yield {
            "label": classifier.labels[classes[row]] if known or column is not None else None,
            "probability": float(scores.calibrated[row, classes[row]]),
            "status": statuses[row],
            "logit": logits[row],
            "bias": logits[row] - total,
            "rest": total - sum(shown),
            "exact": exact,
            "phrases": [
                {"text": texts[row][start:end], "start": start, "end": end, "contribution": share}
                for (start, end), share in zip(spans[first + order].tolist(), shown, strict=True)
            ],
        }


def top_phrases(
    classifier: Classifier, top: int = TOP_PHRASES
) -> dict[Label, list[dict[str, Any]]]:
    """For each class, the phrases that raise its logit most when each is a text by itself."""
    phrases, forms = candidates(classifier.parts, top)[1], classifier.record.written_forms
    written = [forms.get(phrase) or usual_form(phrase) for phrase in phrases]
    documents = Documents(["", *written])
    logits = classifier.blend.logits([part.forward(documents).logits for part in classifier.parts])
    directions = logit_directions(classifier, np.arange(len(classifier.labels)))
    gains = directions @ (logits[1:] - logits[0]).T
    return {
        label: [
            {"text": written[i], "contribution": float(row[i])}
            for i in islice(_without_repeats(phrases, row), top)
        ]
        for label, row in zip(classifier.labels, gains, strict=True)
    }


def _without_repeats(phrases: list[str], gains: np.ndarray) -> Iterator[int]:
    """The places of the strongest, less those that are inside a stronger one, or hold one."""
    given: list[str] = []
    for i in np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)].tolist():
        phrase = f" {phrases[i]} "
        if not any(phrase in other or other in phrase for other in given):
            given.append(phrase)
            yield i


def highlights(text: str, phrases: list[dict[str, Any]], context: int) -> list[tuple[str, float]]:
    """The text in pieces, each with its contribution. Long stretches without one are shortened."""
    pieces, done = [], 0

    def plain(stop: int) -> tuple[str, float]:
        gap = text[done:stop]
        return (f"{gap[:context]} … {gap[-context:]}" if len(gap) > 3 * context else gap), 0.0

    for phrase in sorted(phrases, key=lambda phrase: phrase["start"]):
        pieces += [plain(phrase["start"]), (phrase["text"], phrase["contribution"])]
        done = phrase["end"]
    return [*pieces, plain(len(text))]
