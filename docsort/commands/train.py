"""`docsort train`."""

import time
from pathlib import Path
from typing import Annotated, Any

from docsort.commands import options
from docsort.commands.options import option
from docsort.commands.reading import CorporaDir, Data, Test
from docsort.common.defaults import TEST_SIZE
from docsort.common.errors import InputError
from docsort.common.messages import log
from docsort.data.options import ReadOptions
from docsort.data.write.atomic import check_writable
from docsort.modelfile.names import check_model_path
from docsort.models.devices import hide_gpus, is_chief
from docsort.models.settings import Settings


def train(
    data: Data = None,
    test: Test = None,
    unlabelled: Annotated[
        str | None, option("PATH", "Texts without labels, for an encoder, and a network's words.")
    ] = None,
    out: Annotated[Path, option("FILE", "The .keras file to write.")] = options.DEFAULT_MODEL,
    test_size: Annotated[
        float | None,
        option("SHARE", f"Held out if there are no test rows ({TEST_SIZE}); 0 trains on all."),
    ] = None,
    seeds: Annotated[
        int, option("N", "Train with N seeds on one split; give the mean and spread.", min=1)
    ] = 1,
    folds: Annotated[
        int | None,
        option("K", "Cross-validate on the training rows; give the mean and spread.", min=2),
    ] = None,
    *,
    settings: Settings,
    reading: ReadOptions,
    corpora_dir: CorporaDir = None,
    target_accuracy: Annotated[
        float | None,
        option("SHARE", "Store the threshold that guarantees this accuracy, such as 0.98."),
    ] = None,
    min_confidence: options.MinConfidence = None,
    max_novelty: options.MaxNovelty = None,
    as_json: options.Json = False,
) -> None:
    """Train a classifier, score it on held-out rows and save it."""
    started = time.perf_counter()
    from docsort import repeats, splitting, workflow
    from docsort.commands import printing
    from docsort.data.dataset import SAMPLE, Dataset
    from docsort.evaluation.thresholds import check_target, with_guarantee

    if target_accuracy is not None:
        check_target(target_accuracy)
        if min_confidence is not None:
            raise InputError("--target-accuracy picks --min-confidence. Give only one of them.")
    dataset = Dataset(data or SAMPLE, test, reading, corpora_dir)
    check_model_path(out)
    check_writable(out, dataset.paths)
    names_only = bool(settings.classes and not data)
    if dataset.is_sample and not names_only:
        log.info("Using the bundled sample of model-written tickets. --data names your own file.")
    if settings.device == "cpu":
        hide_gpus()
    if folds and test_size is None:
        test_size = 0
    if not names_only:
        split = splitting.split_dataset(dataset, settings.seed, test_size, unlabelled)
    elif folds or test_size:
        raise InputError("--folds and --test-size need labelled rows. Give them with --data.")
    else:
        split = splitting.split_without_labels(test, reading, unlabelled)
    if seeds > 1 and not (split.test or folds):
        raise InputError("--seeds needs rows to score. Give --test, --folds or a --test-size.")
    if target_accuracy and not split.test:
        raise InputError("--target-accuracy needs held-out rows. Give --test or a --test-size.")
    by_fold = repeats.each_fold(split, settings, folds, seeds) if folds else []
    training = workflow.train(split, settings, None, min_confidence, max_novelty)
    classifier, trial = training.classifier, training.trial
    if trial and target_accuracy:
        trial = with_guarantee(trial, target_accuracy)
        classifier = trial.classifier

    if chief := is_chief():
        from docsort.modelfile.saving import write_classifier

        write_classifier(classifier, out)
        seconds = time.perf_counter() - started
        log.info(f"Saved {out} ({out.stat().st_size / 1e6:.1f} MB) after {seconds:.0f} s.")
    by_seed = repeats.other_seeds(split, settings, seeds) if trial else []
    spreads = {
        "seeds": repeats.spread(by_seed, trial) if by_seed else None,
        "folds": repeats.spread(by_fold) if by_fold else None,
    }
    if not chief:
        return
    texts = split.test.texts or split.fitted.texts or split.unlabelled
    speed, batch = workflow.prediction_speed(classifier, texts)
    log.info(f"It predicts about {speed:,.0f} texts a second, timed on {batch:,}.")
    untested: dict[str, Any] = dict.fromkeys(["accuracy", "macro_f1", "micro_f1"])
    untested |= {"rows": 0, "labels": classifier.labels}
    summary = trial.summary() if trial else untested
    if as_json:
        run = {
            "model": settings.model,
            "out": str(out),
            "parts": [part.summary() for part in classifier.record.parts],
            "train_rows": split.usable_rows,
            "seconds": seconds,
            "texts_per_second": speed,
            "threshold": classifier.policy.min_confidence,
        }
        printing.print_json(summary | run | spreads)
        return
    if trial:
        printing.print_scores(summary, trial)
    printing.print_spreads(spreads)
