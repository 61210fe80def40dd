"""Trained models in Python: the time for one text, and the cost and worth of explanations."""

from pathlib import Path
from typing import Any

import numpy as np
from common import median_seconds, parser, print_table, read_split

import docsort


def in_python(path: Path, texts: list[str]) -> list[str]:
    model, rng = docsort.load(path), np.random.default_rng(0)
    explained, before = model.explain(texts), model.predict_proba(texts)
    one = np.median([median_seconds(lambda t=text: model.predict([t]), 1) for text in texts[:500]])
    cost = median_seconds(lambda: model.explain(texts)) / median_seconds(
        lambda: model.predict(texts)
    )
    every = model.explain(texts, top=None)
    top = [[p for p in found["phrases"] if p["contribution"] > 0] for found in explained]
    random = [rng.permutation(a["phrases"])[: len(b)] for a, b in zip(every, top, strict=True)]
    falls = []
    for phrases in top, random:
        after = model.predict_proba(list(map(_without, texts, phrases, strict=True)))
        falls.append((before - after)[np.arange(len(texts)), before.argmax(axis=1)].mean())
    times = f"{1000 * one:.2f} ms", f"{cost:.1f}×"
    return [f"`{model.model}`", *times, *(f"{fall:.3f}" for fall in falls)]


def _without(text: str, phrases: Any) -> str:
    for phrase in phrases:
        text = text[: phrase["start"]] + " " * len(phrase["text"]) + text[phrase["end"] :]
    return text


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("models", nargs="+", type=Path, help="trained on 20news")
    given = options.parse_args()
    test = read_split(given.corpora / "20news")[1].texts
    sample = [test[i] for i in np.random.default_rng(0).permutation(len(test))[:2000]]
    headings = ["Model", "One text", "`explain` / `predict`", "Fall, top", "Fall, random"]
    print_table(headings, (in_python(path, sample) for path in given.models))
