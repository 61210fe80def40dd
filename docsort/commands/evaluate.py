"""`docsort evaluate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from docsort.commands import options
from docsort.commands.options import option
from docsort.commands.reading import CorporaDir, Unweighted
from docsort.common.console import printable
from docsort.common.errors import InputError
from docsort.common.extras import needs_extra
from docsort.common.messages import counted
from docsort.data.options import ReadOptions
from docsort.data.write.atomic import check_writable

_MOST_CHANGES = 5  # Classes, each way.


def evaluate(
    models: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[MODEL]...", help="model.keras by default. Several are compared."),
    ] = None,
    data: Annotated[
        list[str] | None,
        option("PATH|CORPUS", "Labelled rows. By default, those held out in training."),
    ] = None,
    report: Annotated[Path | None, option("FILE.html", "Also write a page of results.")] = None,
    min_confidence: options.MinConfidence = None,
    max_novelty: options.MaxNovelty = None,
    all_classes: Annotated[
        bool, typer.Option("--all-classes", help="List every class, however many there are.")
    ] = False,
    *,
    reading: Unweighted,
    corpora_dir: CorporaDir = None,
    as_json: options.Json = False,
) -> None:
    """Score a model on labelled rows, or compare several."""
    from docsort.commands import printing
    from docsort.data.dataset import Dataset
    from docsort.evaluation.trials import try_models
    from docsort.modelfile.loading import read_classifier

    paths = list(dict.fromkeys(models or [options.DEFAULT_MODEL]))
    if not data and (reading != ReadOptions() or corpora_dir):
        raise InputError("Options that say how to read rows need --data.")
    dataset = Dataset(data, None, reading, corpora_dir) if data else None
    if report:
        with needs_extra("report"):
            from docsort.report.comparison import write_comparison
            from docsort.report.page import write_report

        if report.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"A report's file name must end in .html, unlike {report}.")
        check_writable(report, dataset.paths if dataset else ())
    classifiers = {str(p): read_classifier(p).limited(min_confidence, max_novelty) for p in paths}
    trials = try_models(classifiers, dataset)
    if len(trials) > 1:
        from docsort.evaluation.comparison import compare

        summary = compare(trials)
        if report:
            write_comparison(trials, summary, report)
    else:
        ((name, trial),) = trials.items()
        summary = trial.summary()
        if report:
            write_report(trial, Path(name).name, report)
    if as_json:
        printing.print_json(summary)
    elif len(trials) > 1:
        _show_comparison(summary, None if all_classes else _MOST_CHANGES)
    else:
        printing.print_scores(summary, trial, all_classes)


def _show_comparison(comparison: dict[str, Any], most: int | None) -> None:
    from docsort.commands.printing import print_table
    from docsort.evaluation.wording import verdict, with_interval

    seen, models = comparison["rows_in_training"], comparison["models"]
    overlap = f", leaving out {seen:,} that overlap training data" if seen else ""
    print(f"On the same {counted(comparison['rows'], 'row')}{overlap}, with 95% intervals:")
    rows = [
        [
            model["model"],
            *(with_interval(model, score) for score in ("accuracy", "macro_f1", "micro_f1")),
            f"{model['calibration_error']:.3f}",
        ]
        for model in models
    ]
    print_table(["Model", "Accuracy", "Macro F1", "Micro F1", "Calibration error"], rows)
    if points := [
        (m["model"], *m["min_confidence"].values()) for m in models if m["min_confidence"]
    ]:
        rows = [[name, str(threshold), *shares] for name, threshold, *shares in points]
        print_table(["Model", "Threshold", "Rows given a label", "Accuracy on them"], rows)
    for pair in comparison["pairs"]:
        print(f"\n{printable(verdict(pair))}")
        for side in "better", "worse":
            rows = [
                [
                    *(change[key] for key in ("label", "rows", "first_f1", "second_f1")),
                    f"{100 * (change['second_f1'] - change['first_f1']):+.1f}",
                    "yes" if change["significant"] else "no",
                ]
                for change in pair[side][:most]
            ]
            if rows:
                title = f"{side.capitalize()} in {pair['second']}"
                print_table(
                    [title, "Rows", "F1 before", "F1 after", "Change", "Beyond noise"], rows
                )
            if rest := len(pair[side]) - len(rows):
                print(f"and {rest:,} more, which --all-classes lists.")
