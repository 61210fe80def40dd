"""The report's plots, as SVG. None holds a user's text."""

import io
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

_BLUE, _ORANGE = "#2563a8", "#c2610c"


def calibration_plot(bins: np.ndarray) -> str:
    counts, confidence, accuracy = bins.T
    axes = _axes("Confidence", "Accuracy")
    axes.plot([0, 1], [0, 1], ":", color="grey")
    axes.scatter(confidence, accuracy, 12 + 200 * counts / max(counts.sum(), 1), _BLUE)
    return _svg(axes, shares=True)


def coverage_plot(coverage: np.ndarray, accuracy: np.ndarray, lines: list[dict[str, Any]]) -> str:
    """Each of the automation table's `lines` is a dot, at the accuracy that it guarantees."""
    axes = _axes("Rows given a label", "Accuracy on them")
    single = "." if len(coverage) == 1 else ""
    axes.plot(coverage, accuracy, marker=single, color=_BLUE, label="On these rows")
    if lines:
        shares, targets = ([line[key] for line in lines] for key in ("coverage", "target_accuracy"))
        axes.plot(shares, targets, "o", color=_ORANGE, label="Guaranteed")
        axes.legend(frameon=False)
    axes.set_xlim(0, 1.02)
    return _svg(axes, shares=True)


def training_plot(history: list[dict[str, float]]) -> str:
    axes, epochs = _axes("Epoch", "Loss"), [entry["epoch"] for entry in history]
    for key, name, colour in (
        ("loss", "Training", _BLUE),
        ("validation_loss", "Validation", _ORANGE),
    ):
        if key in history[0]:
            axes.plot(epochs, [entry[key] for entry in history], ".-", color=colour, label=name)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.legend(frameon=False)
    return _svg(axes, shares=False)


def _axes(x: str, y: str) -> Axes:
    axes = Figure((4, 3), layout="constrained").add_subplot(xlabel=x, ylabel=y)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return axes


def _svg(axes: Axes, shares: bool) -> str:
    for axis in (axes.xaxis, axes.yaxis) if shares else ():
        axis.set_major_formatter(PercentFormatter(1))
    buffer = io.StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "docsort"}):
        metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        axes.figure.savefig(buffer, format="svg", metadata=metadata)  # type: ignore[union-attr]
    return buffer.getvalue()[buffer.getvalue().index("<svg") :]
