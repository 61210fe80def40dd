"""`docsort evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from docsort.commands import options
from docsort.commands.options import option
from docsort.commands.reading import CorporaDir, Unweighted
from docsort.common.errors import InputError
from docsort.common.extras import needs_extra
from docsort.data.options import ReadOptions
from docsort.data.write.atomic import check_writable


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
            from docsort.report.page import write_report

        if report.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"A report's file name must end in .html, unlike {report}.")
        if len(paths) > 1:
            raise InputError("A report is about one model. Name only one.")
        check_writable(report, dataset.paths if dataset else ())
    trials = try_models({str(path): read_classifier(path) for path in paths}, dataset)
    if len(trials) > 1:
        from docsort.evaluation.comparison import compare

        show = printing.print_json if as_json else printing.print_comparison
        show(compare(trials, min_confidence))
        return
    ((name, trial),) = trials.items()
    if report:
        write_report(trial, Path(name).name, report)
    (printing.print_json if as_json else printing.print_scores)(trial.summary(min_confidence))
