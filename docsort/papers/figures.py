"""The papers' figures, from our runs."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from docsort.data.write.atomic import replace_atomically
from docsort.papers.runner import Result


def draw_interaction(results: list[Result], path: Path) -> None:
    """Paper A's Figure 4: mean accuracy over the corpora, by architecture and vectors."""
    runs = [r for r in results if r["vectors"] and r["seed"] == 0]
    architectures = list(dict.fromkeys(r["architecture"] for r in runs))
    figure = Figure((6.5, 3.5), layout="constrained")
    axes = figure.add_subplot(ylabel="Mean accuracy (%)")
    for vectors in dict.fromkeys(r["vectors"] for r in runs):
        own = [r for r in runs if r["vectors"] == vectors]
        means = [
            np.mean([r["score"] for r in own if r["architecture"] == a]) for a in architectures
        ]
        axes.plot(architectures, means, "o-", label=vectors)
    axes.set_title(", ".join(dict.fromkeys(r["corpus"] for r in runs)))
    axes.legend(title="Vectors")
    _save(figure, path)


def draw_two_stage(results: list[Result], path: Path) -> None:
    """For one corpus: each model's validation curve, and its confusion matrix on the test rows."""
    runs = [r for r in results if r["seed"] == 0]
    figure = Figure((5.5 * (len(runs) + 1), 5.5), layout="constrained")
    curves, *matrices = figure.subplots(1, len(runs) + 1)
    curves.set(xlabel="Epoch", ylabel="Validation accuracy (%)", title=runs[0]["corpus"])
    for run, axes in zip(runs, matrices, strict=True):
        accuracy = [100 * entry.get("validation_accuracy", np.nan) for entry in run["history"]]
        curves.plot(range(1, len(accuracy) + 1), accuracy, ".-", label=run["architecture"])
        counts, places = np.array(run["confusion"]), range(len(run["labels"]))
        axes.imshow(np.sqrt(counts), cmap="Blues", vmax=1.5 * counts.max() ** 0.5)
        for i, j in np.argwhere(counts):
            axes.text(j, i, counts[i, j], ha="center", va="center", size=min(120 / len(counts), 10))
        axes.set_xticks(places, run["labels"], rotation=90, size=8)
        axes.set_yticks(places, run["labels"], size=8)
        axes.set(xlabel="Predicted", ylabel="True", title=run["architecture"])
    curves.locator_params(axis="x", integer=True)
    curves.legend()
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    with replace_atomically(path) as temporary:
        figure.savefig(temporary, dpi=90)
