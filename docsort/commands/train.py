"""`docsort train`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from docsort.commands import options
from docsort.commands.options import option
from docsort.commands.reading import CorporaDir, Test
from docsort.common.messages import log
from docsort.data.options import ReadOptions
from docsort.data.write.atomic import check_writable
from docsort.models.settings import DEVICES, METRICS, MODELS, TEST_SIZE, VECTORS, Settings


def train(
    data: Annotated[
        str, option("PATH|CORPUS", "A labelled file or folder, a corpus name, or - for stdin.")
    ] = "sample",
    test: Test = None,
    unlabelled: Annotated[
        str | None, option("PATH", "Texts without labels, for a network's words and vectors.")
    ] = None,
    model: Annotated[str, option("NAME", f"One of {', '.join(MODELS)}.")] = Settings.model,
    out: Annotated[Path, option("FILE", "The .keras file to write.")] = options.DEFAULT_MODEL,
    test_size: Annotated[
        float | None,
        option("SHARE", f"Held out if there are no test rows ({TEST_SIZE}); 0 trains on all."),
    ] = None,
    metric: Annotated[
        str, option("|".join(METRICS), "What the choices on validation rows serve.")
    ] = Settings.metric,
    class_weight: Annotated[
        str | None, option("balanced", "Make every class weigh the same in training.")
    ] = None,
    vectors: Annotated[
        str | None,
        option("KIND|FILE", f"A network's word vectors: {', '.join(VECTORS)} or a file."),
    ] = None,
    windows: Annotated[str | None, option("SIZES", "A network's windows, such as 1,2,3.")] = None,
    epochs: Annotated[int | None, option("N", "A network's passes over the rows.")] = None,
    ndm_k: Annotated[int, option("N", "The words that tscnn keeps for a class.")] = Settings.ndm_k,
    ndm_zero_rate: Annotated[
        float, option("RATE", "What NDM divides by in place of zero.")
    ] = Settings.ndm_zero_rate,
    seed: options.Seed = Settings.seed,
    device: Annotated[str, option("|".join(DEVICES), "Where networks train.")] = Settings.device,
    mixed_precision: Annotated[
        bool, typer.Option("--mixed-precision", help="On a GPU, convolve in bfloat16.")
    ] = False,
    *,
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
    from docsort.modelfile.loading import check_model_path

    settings = Settings(
        model=model,
        vectors=vectors,
        windows=windows,  # type: ignore[arg-type]
        epochs=epochs,
        ndm_k=ndm_k,
        ndm_zero_rate=ndm_zero_rate,
        metric=metric,
        class_weight=class_weight,
        seed=seed,
        device=device,
        mixed_precision=mixed_precision,
    )
    dataset = Dataset(data, test, reading, corpora_dir)
    check_model_path(out)
    check_writable(out, dataset.paths)
    if dataset.is_sample:
        log.info("Using the bundled sample of model-written tickets. --data names your own file.")
    training = workflow.train(dataset, settings, test_size, unlabelled)

    from docsort.modelfile.saving import write_classifier
    from docsort.models.hardware import is_chief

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
        run = {"model": model, "out": str(out), "parts": training.classifier.record["parts"]}
        printing.print_json(
            summary | run | {"train_rows": training.usable_rows, "seconds": seconds}
        )
    elif training.trial:
        printing.print_scores(summary)
