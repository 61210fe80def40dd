"""Carry out the runs, keeping each as it ends."""

import json
import re
import time
from pathlib import Path
from typing import Any

from docsort import splitting, workflow
from docsort.common.errors import InputError
from docsort.common.messages import log, silence
from docsort.data.dataset import Dataset
from docsort.data.write.atomic import replace_atomically
from docsort.models.recipes import published_recipe
from docsort.papers.plan import Run

Result = dict[str, Any]

_INPUTS = ("model", "vectors", "windows", "seed")


def carry_out(runs: list[Run], corpora_dir: str | None, folder: Path) -> list[Result]:
    """A run that `folder` already holds, with the same settings and data, is not repeated."""
    datasets = {run.corpus: Dataset(run.corpus, corpora_dir=corpora_dir) for run in runs}
    with silence():  # Before any training, so that a missing corpus stops the command at once.
        digests = {name: dataset.training_rows().digest() for name, dataset in datasets.items()}
    results = []
    for number, run in enumerate(runs, 1):
        path = folder / (re.sub(r"\W+", "-", run.name) + ".json")
        chosen = {name: getattr(run.settings, name) for name in _INPUTS}
        inputs = json.loads(json.dumps(chosen | {"sha256": digests[run.corpus]}, default=str))
        if not path.exists():
            log.info(f"Run {number} of {len(runs)}: {run.name}")
            write_json(path, _result(run, datasets[run.corpus]) | {"inputs": inputs})
        results.append(json.loads(path.read_text(encoding="utf-8")))
        if not inputs.items() <= results[-1]["inputs"].items():
            raise InputError(f"{path} is from other data or vectors. Choose another --out.")
    return results


def write_json(path: Path, value: Any) -> None:
    with replace_atomically(path) as temporary:
        temporary.write_text(json.dumps(value), encoding="utf-8")


def _result(run: Run, dataset: Dataset) -> Result:
    started = time.perf_counter()
    with silence():
        split = splitting.split_dataset(dataset, run.settings.seed)
        training = workflow.train(split, run.settings, published_recipe(run.settings.model))
    assert training.trial
    summary, evaluation = training.trial.summary(), training.trial.evaluation
    return {
        "table": run.table.key,
        "corpus": run.corpus,
        "architecture": run.row.architecture,
        "vectors": run.row.vectors,
        "seed": run.settings.seed,
        "score": 100 * summary[run.table.metric],
        **{name: summary[name] for name in ("accuracy", "macro_f1", "rows")},
        "train_rows": split.usable_rows,
        "words": training.classifier.record.parts[0].choices.get("words", 0),
        "seconds": time.perf_counter() - started,
        "history": training.classifier.record.history,
        "labels": evaluation.labels,
        "confusion": (evaluation.truth.T.astype(int) @ evaluation.predicted).tolist(),
    }
