"""Train `nbsvm` on thousands of made-up classes, beside another checkout. Linux only."""

import argparse
import json
import resource
import string
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from common import docsort_at, print_table


def made_up_rows(classes: int) -> pl.DataFrame:
    """Five rows a class. Each has three of its class's five words, and eight of any."""
    rng = np.random.default_rng(0)
    words = np.array(list(map("".join, rng.choice(list(string.ascii_lowercase), (12_000, 7)))))
    own = rng.permuted(np.repeat(rng.choice(words, (classes, 5)), 5, axis=0), axis=1)[:, :3]
    rows = np.hstack([own, rng.choice(words, (len(own), 8))])
    labels = [f"class {row // 5}" for row in range(len(rows))]
    return pl.DataFrame({"text": list(map(" ".join, rows)), "label": labels})


def row(checkout: Path | None, data: Path, out: Path) -> list[str]:
    def train(rows: list[str | Path]) -> dict[str, float]:
        line = [*docsort, "train", "--model", "nbsvm", *rows, "--out", out, "--json"]
        return dict(json.loads(subprocess.check_output(line, stderr=subprocess.DEVNULL)))

    with docsort_at(checkout) as docsort:
        train([])  # It compiles its kernels.
        started = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        accuracy = train(["--data", data])["accuracy"]
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - started
    size = out.stat().st_size / 1e6
    return [str(checkout or "This one"), f"{seconds:.0f}", f"{size:.1f}", f"{100 * accuracy:.1f}"]


if __name__ == "__main__":
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("--against", type=Path, nargs="*", default=[], metavar="CHECKOUT")
    flags.add_argument("--classes", type=int, default=3000)
    flags.add_argument("--data", type=Path, help="a file to train on instead")
    given = flags.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        made_up_rows(given.classes).write_csv(made_up := Path(scratch, "rows.csv"))
        paths = given.data or made_up, Path(scratch, "m.keras")
        rows = (row(checkout, *paths) for checkout in (None, *given.against))
        print_table(["Checkout", "CPU seconds", "MB", "Accuracy"], rows)
