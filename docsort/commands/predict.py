"""`docsort predict`."""

import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from docsort.commands import options
from docsort.commands.options import option
from docsort.commands.reading import TextsOnly
from docsort.common.errors import InputError
from docsort.common.messages import counted, log
from docsort.data.labels import label_type
from docsort.data.write.atomic import check_writable
from docsort.data.write.output import FIELDS, open_output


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
    top: Annotated[int, option("N", "Also give the N likeliest labels.", min=0)] = 0,
    min_confidence: options.MinConfidence = None,
    *,
    reading: TextsOnly,
) -> None:
    """Label texts: one row out for each row in, as JSON Lines unless --out is given."""
    from docsort.modelfile.loading import read_classifier
    from docsort.predictions import predict_columns

    if bool(texts) == bool(data) and (data or not sys.stdin or sys.stdin.isatty()):
        raise InputError("Give either texts to label or --data with a file.")
    if out:
        check_writable(out, [model, *(data or ())])
    classifier = read_classifier(model)
    batches: Iterable[tuple[Any, list[str], Any]]
    if texts:
        options.refuse_file_names(texts)
        batches = [({"text": texts}, texts, None)]
    else:
        from docsort.data.read.documents import read_documents

        documents = read_documents(data or "-", reading, prefer=classifier.record.columns)
        batches = ((batch.table, batch.texts, batch.number_formats) for batch in documents)
    statuses: Counter[str] = Counter()
    fields = (*FIELDS, "top") if top else FIELDS
    with open_output(out, fields, label_type(classifier.labels), classifier.multilabel) as writer:
        for table, batch, number_formats in batches:
            columns = predict_columns(classifier, batch, min_confidence or 0.0, top)
            statuses.update(columns["status"])
            writer.write(table, columns, number_formats)
    if out:
        found = "".join(f", {number:,} {status}" for status, number in statuses.most_common())
        log.info(f"Wrote {out}: {counted(statuses.total(), 'row')}{found}.")
