"""Train and time SetFit for against_setfit.py, in an environment of its own: JSON in and out."""

import json
import sys
import tempfile
import time
from contextlib import redirect_stdout
from typing import Any

from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments


def run(job: dict[str, Any], folder: str) -> dict[str, Any]:
    """The paper's settings. With `steps`, training stops early, and its time is scaled up."""
    texts, test = ([job["prefix"] + text for text in job[name]] for name in ("texts", "test"))
    pairs = 2 * 20 * len(texts)
    started = time.perf_counter()
    model = SetFitModel.from_pretrained(job["encoder"])
    arguments = TrainingArguments(
        folder,
        batch_size=16,
        num_epochs=1,
        num_iterations=20,
        max_steps=job["steps"] or -1,
        save_strategy="no",
        report_to="none",
        show_progress_bar=False,
    )
    rows = Dataset.from_dict({"text": texts, "label": job["labels"]})
    trainer = Trainer(model, arguments, train_dataset=rows)
    tuning = time.perf_counter()
    trainer.train_embeddings(texts, job["labels"])
    tuning = time.perf_counter() - tuning
    trainer.train_classifier(texts, job["labels"])
    skipped = tuning * (pairs / 16 / job["steps"] - 1) if job["steps"] else 0
    training, predicting = time.perf_counter() - started + skipped, []
    for batch_size in 32, 128:
        started = time.perf_counter()
        labels = model.predict(test, batch_size=batch_size, as_numpy=True, show_progress_bar=False)
        predicting.append(time.perf_counter() - started)
    return {"labels": labels.tolist(), "training": training, "predicting": min(predicting)}


if __name__ == "__main__":
    with redirect_stdout(sys.stderr), tempfile.TemporaryDirectory() as scratch:
        result = run(json.load(sys.stdin), scratch)
    json.dump(result, sys.stdout)
