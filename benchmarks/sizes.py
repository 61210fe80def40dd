"""What pruning and `compress` save, and what they cost in accuracy."""

import json
import logging
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from common import DOCSORT, parser, print_table, read_split
from few_labels import SEEDS, Case

from docsort.compression.sizes import file_size
from docsort.data.corpus import Corpus
from docsort.evaluation.scoring import evaluate
from docsort.models.recipes import AUTO_CNN, CHARACTER_SVM, RECIPES, WORD_SVM
from docsort.models.settings import Settings
from docsort.models.training.data import TrainingData
from docsort.models.training.fitting import fit_classifier

HEADINGS = "Corpus", "Model", "MB", "Accuracy", "ECE", "Agreement"
_WHOLE_PARTS = (
    *(replace(spec, pruned=False) for spec in (WORD_SVM, CHARACTER_SVM)),
    replace(AUTO_CNN, coarse=False),
)


def command(*arguments: Any) -> Any:
    line = [*DOCSORT, *map(str, arguments), "--json"]
    return json.loads(subprocess.check_output(line, stderr=subprocess.DEVNULL))


def cells(runs: list[dict[str, float]]) -> list[str]:
    mean = {name: np.mean([run[name] for run in runs]) for name in runs[0]}
    return [
        f"{mean['bytes'] / 1e6:.2f}",
        f"{100 * mean['accuracy']:.2f}",
        f"{mean['calibration_error']:.3f}",
        f"{100 * mean['agreement']:.1f}" if mean.get("agreement", 1) < 1 else "",
    ]


def pruning(corpus: Path, size: str, folder: Path) -> Iterator[list[str]]:
    (train, test), model = read_split(corpus), folder / "m.keras"
    recipe = replace(RECIPES["auto"], parts=_WHOLE_PARTS)
    whole = fit_classifier(Settings(), TrainingData(train.texts, train.labels), recipe=recipe)
    summary = evaluate(whole, test.texts, test.labels).summary()
    figures = {name: summary[name] for name in ("accuracy", "calibration_error")}
    yield [corpus.name, "Not pruned", *cells([figures | {"bytes": file_size(whole, folder)}])]
    command("train", "--data", corpus, "--encoder", "none", "--out", model)
    found = command("compress", model, "--max-size", size, "--out", folder / "small.keras")
    yield [corpus.name, "As trained", *cells([found["before"]])]
    yield [corpus.name, f"`--max-size {size}`", *cells([found["after"]])]


def teaching(corpus: Path, seeds: list[int], folder: Path) -> Iterator[list[str]]:
    """Five labels a class. The other training texts are the unlabelled ones, for both models."""

    def written(rows: Corpus, name: str) -> Path:
        pl.DataFrame({"text": rows.texts, "label": rows.labels}).write_parquet(folder / name)
        return folder / name

    (train, test), model, runs = read_split(corpus), folder / "m.keras", []
    pl.DataFrame({"text": train.texts}).write_parquet(texts := folder / "texts.parquet")
    for seed in seeds:
        few = written(Case(corpus.name, 5).draw(train, seed), "few.parquet")
        data = "--data", few, "--test", written(test, "test.parquet")
        command("train", *data, "--unlabelled", texts, "--seed", seed, "--out", model)
        runs.append(command("compress", model, "--unlabelled", texts, "--out", folder / "s.keras"))
    for name, side in ("Teacher", "before"), ("Student", "after"):
        speed = np.mean([run[side]["texts_per_second"] for run in runs])
        yield [corpus.name, name, *cells([run[side] for run in runs]), f"{speed:,.0f}"]


if __name__ == "__main__":
    flags = parser(__doc__)
    flags.add_argument("--pruned", nargs="*", default=["20news", "agnews", "clinc150"])
    flags.add_argument("--taught", nargs="*", default=["clinc150"])
    flags.add_argument("--max-size", default="2MB")
    flags.add_argument("--seeds", nargs="+", type=int, default=SEEDS, help="for the taught")
    given = flags.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.pruned:
            print_table(HEADINGS, pruning(given.corpora / name, given.max_size, Path(scratch)))
        for name in given.taught:
            rows = teaching(given.corpora / name, given.seeds, Path(scratch))
            print_table([*HEADINGS, "Texts a second"], rows)
