"""`docsort compress`."""

from pathlib import Path
from typing import Annotated, Any

from docsort.commands import options
from docsort.commands.options import option
from docsort.commands.reading import CorporaDir, Unweighted
from docsort.common.messages import counted, log
from docsort.data.write.atomic import check_writable
from docsort.modelfile.names import check_model_path


def compress(
    model: options.Model,
    out: Annotated[Path, option("FILE", "The .keras file to write.")],
    max_size: Annotated[str | None, option("SIZE", "The most it may take, such as 2MB.")] = None,
    unlabelled: Annotated[
        str | None, option("PATH", "Texts on which it teaches a model that has no encoder.")
    ] = None,
    data: Annotated[
        list[str] | None,
        option("PATH|CORPUS", "Labelled rows to check it on. By default, those held out."),
    ] = None,
    *,
    reading: Unweighted,
    corpora_dir: CorporaDir = None,
    as_json: options.Json = False,
) -> None:
    """Make a smaller, faster model from a trained one."""
    from docsort.commands.printing import print_json
    from docsort.compression import checking, compressing
    from docsort.compression.sizes import parse_size
    from docsort.data.dataset import Dataset
    from docsort.modelfile.loading import read_classifier
    from docsort.modelfile.saving import write_classifier
    from docsort.splitting import unlabelled_texts

    size = None if max_size is None else parse_size(max_size)
    dataset = Dataset(data, None, reading, corpora_dir) if data else None
    check_model_path(out)
    check_writable(out, [model, *(dataset.paths if dataset else ())])
    large = read_classifier(model)
    record = large.record
    given = dataset and dataset.rows_to_score(record.columns, large.labels)
    test = given or checking.held_out_rows(large)
    rows = record.origin.fitted_rows() if record.origin and not record.trained_further else None
    texts, teaching = test.texts if test else [], None
    if unlabelled:
        columns = reading if reading.text_columns else record.columns
        labelled = [*texts, *(rows.texts if rows else ())]
        teaching = unlabelled_texts(unlabelled, labelled, reading.encoding, columns)
        if not test:
            texts, teaching = checking.spare_sample(teaching)

    small = compressing.compress(large, size, rows, teaching, out.resolve().parent)
    small = checking.rechecked(small, test)
    before, after = checking.figures([large, small], test, texts)
    write_classifier(small, out)
    small.record.warn_if_stale(str(out))
    before["bytes"], after["bytes"] = model.stat().st_size, out.stat().st_size
    if not (size or unlabelled) and after["bytes"] > 0.9 * before["bytes"]:
        log.warning("It was about this small already. --max-size and --unlabelled go further.")
    if as_json:
        print_json({"out": str(out), "before": before, "after": after})
    else:
        _show({str(model): before, str(out): after})


def _show(figures: dict[str, dict[str, Any]]) -> None:
    from docsort.commands.printing import print_table

    rows = [
        [
            name,
            f"{own['bytes'] / 1e6:.2f} MB",
            round(own["texts_per_second"]),
            own["agreement"],
            own["accuracy"],
            own["calibration_error"] and f"{own['calibration_error']:.3f}",
        ]
        for name, own in figures.items()
    ]
    if count := next(iter(figures.values()))["rows"]:
        print(f"On {counted(count, 'text')} that neither has learned from:")
    else:
        print("To compare their answers, give --data. The speeds are on the names of the classes.")
    headings = "Size", "Texts a second", "Agreement", "Accuracy", "Calibration error"
    print_table(["Model", *headings], rows)
