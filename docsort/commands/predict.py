"""`docsort predict`."""

import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, Any

import typer

from docsort.commands import options
from docsort.commands.options import option
from docsort.commands.reading import TextsOnly
from docsort.common.errors import InputError
from docsort.common.messages import counted, log
from docsort.data.formats import format_of
from docsort.data.labels import label_type
from docsort.data.read.request import as_paths
from docsort.data.write.atomic import check_writable
from docsort.data.write.output import FIELDS, open_output
from docsort.data.write.sorting import Sorter


def predict(
    model: options.Model,
    texts: Annotated[
        list[str] | None, typer.Argument(metavar="[TEXT]...", help="Texts, in place of --data.")
    ] = None,
    data: Annotated[
        list[str] | None, option("PATH", "A file or folder, or - for stdin. Repeat to join.")
    ] = None,
    out: Annotated[
        Path | None, option("FILE", "A .csv, .tsv, .jsonl, .parquet or .xlsx file to write.")
    ] = None,
    copy_to: Annotated[
        Path | None, option("DIR", "Also copy each document to its label's folder in here.")
    ] = None,
    top: Annotated[int, option("N", "Also give the N likeliest labels.", min=0)] = 0,
    min_confidence: options.MinConfidence = None,
    max_novelty: options.MaxNovelty = None,
    *,
    reading: TextsOnly,
) -> None:
    """Label texts: one row out for each row in, as JSON Lines unless --out is given."""
    from docsort.drift import Drift
    from docsort.modelfile.loading import read_classifier
    from docsort.predictions import score_columns

    if bool(texts) == bool(data) and (data or not sys.stdin or sys.stdin.isatty()):
        raise InputError("Give either texts to label or --data with a file.")
    inputs = as_paths(data or ())
    if out:
        check_writable(out, [model, *inputs])
    classifier = read_classifier(model).limited(min_confidence, max_novelty)
    classifier.policy.warn_if_unproven()
    sorter = Sorter(copy_to, classifier.labels, inputs) if copy_to else None
    batches: Iterable[Any]
    if texts:
        options.refuse_file_names(texts)
        batches = [
            SimpleNamespace(table={"text": texts}, texts=texts, number_formats={}, documents=())
        ]
    else:
        from docsort.data.read.documents import read_documents

        batches = read_documents(data or "-", reading, prefer=classifier.record.columns)
    drift = Drift(classifier)
    statuses: Counter[str] = Counter()
    fields = [*FIELDS, "novelty", "top"] if top else [*FIELDS, "novelty"]
    kind, top = label_type(classifier.labels), min(top, len(classifier.labels))
    with open_output(out, fields, kind, classifier.multilabel, top) as writer:
        for batch in batches:
            failures = {row: d.failure for row, d in enumerate(batch.documents) if d.failure}
            read = ["" if row in failures else text for row, text in enumerate(batch.texts)]
            drift.add(scores := classifier.score(read))
            columns = score_columns(classifier, scores, top)
            columns["status"] = [failures.get(*pair) for pair in enumerate(columns["status"])]
            statuses.update(columns["status"])
            if sorter:
                sorter.copy(batch.documents, columns["label"])
            writer.write(_shown(batch, out, bool(sorter)), columns, batch.number_formats)
    drift.warn()
    if sorter:
        sorter.report()
    if out:
        found = "".join(f", {number:,} {status}" for status, number in statuses.most_common())
        log.info(f"Wrote {out}: {counted(statuses.total(), 'row')}{found}.")


def _shown(batch: Any, out: Path | None, sorting: bool) -> Any:
    """The input's columns. A file's text would swamp a list of copies, and may not fit a cell."""
    table, texts = batch.table, [document.text for document in batch.documents]
    if not texts or "text" not in table.columns or table["text"].to_list() != texts:
        return table
    if sorting and not out:
        return table.drop("text")
    if out and format_of(out) == "xlsx":
        from docsort.data.write.workbook import XLSX_CELL_CHARS

        cut = [
            t.encode("utf-16")[: 2 + 2 * XLSX_CELL_CHARS].decode("utf-16", "ignore") for t in texts
        ]
        if cut != texts:
            log.info(f"{out} shows only the start of the longest texts. All of each was read.")
        return table.to_dict() | {"text": cut}
    return table
