"""`docsort train`."""

import time
from pathlib import Path
from typing import Annotated

from docsort.commands import options
from docsort.commands.options import option
from docsort.commands.reading import CorporaDir, Test
from docsort.common.defaults import TEST_SIZE
from docsort.common.messages import log
from docsort.data.options import ReadOptions
from docsort.data.write.atomic import check_writable
from docsort.models.settings import Settings


def train(
    data: Annotated[
        str, option("PATH|CORPUS", "A labelled file or folder, a corpus name, or - for stdin.")
    ] = "sample",
    test: Test = None,
    unlabelled: Annotated[
        str | None, option("PATH", "Texts without labels, for a network's words and vectors.")
    ] = None,
    out: Annotated[Path, option("FILE", "The .keras file to write.")] = options.DEFAULT_MODEL,
    test_size: Annotated[
        float | None,
        option("SHARE", f"Held out if there are no test rows ({TEST_SIZE}); 0 trains on all."),
    ] = None,
    *,
    settings: Settings,
    reading: ReadOptions,
    corpora_dir: CorporaDir = None,
    min_confidence: options.MinConfidence = None,
    as_json: options.Json = False,
) -> None:
    """Train a classifier, score it on held-out rows and save it."""
    started = time.perf_counter()
    from docsort import workflow
    from docsort.commands import printing
    from docsort.data.dataset import Dataset
    from docsort.modelfile.names import check_model_path

    dataset = Dataset(data, test, reading, corpora_dir)
    check_model_path(out)
    check_writable(out, dataset.paths)
    if dataset.is_sample:
        log.info("Using the bundled sample of model-written tickets. --data names your own file.")
    training = workflow.train(dataset, settings, test_size, unlabelled)

    from docsort.modelfile.saving import write_classifier
    from docsort.models.parts.cnn.hardware import is_chief

    if not is_chief():
        return
    write_classifier(training.classifier, out)
    seconds = time.perf_counter() - started
    log.info(f"Saved {out} ({out.stat().st_size / 1e6:.1f} MB) after {seconds:.0f} s.")
    if training.trial:
        summary = training.trial.summary(min_confidence)
    else:
        summary = dict.fromkeys(["accuracy", "macro_f1", "micro_f1"])
        summary |= {"rows": 0, "labels": training.classifier.labels}
    if as_json:
        parts = [part.summary() for part in training.classifier.record.parts]
        run = {"model": settings.model, "out": str(out), "parts": parts}
        printing.print_json(
            summary | run | {"train_rows": training.usable_rows, "seconds": seconds}
        )
    elif training.trial:
        printing.print_scores(summary)
