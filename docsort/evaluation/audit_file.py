"""Write an audit beside the user's own columns, as a file to correct and train on."""

from pathlib import Path
from typing import Any

import polars as pl

from docsort.common.messages import listing, log
from docsort.data.labels import label_type
from docsort.data.read.table import Table
from docsort.data.write.output import open_output
from docsort.evaluation.auditing import Audit

_FINDINGS = ["suggestion", "doubt", "problems"]


def write_audit(found: Audit, table: Table, path: Path) -> None:
    """The most doubtful rows come first, and those that training leaves out come last."""
    unusable = sorted(set(range(len(table.texts))).difference(table.labelled))
    order = [*(table.labelled[i] for i in found.order), *unusable]

    def ordered(cells: Any) -> list[Any]:
        return [cells[i] for i in order]

    frame, label_columns = table.frame[order], table.label_columns
    if set(_FINDINGS) <= set(frame.columns):  # Those of an earlier audit.
        frame = frame.drop(_FINDINGS)
    added: dict[str, list[Any]] = {}
    if _columns_differ(table):
        added = {"text": ordered(table.texts), "label": ordered(table.labels)}
        label_columns = ["label"]
    added |= {
        "row": ordered(table.rows),
        "suggestion": found.rows["suggestion"] + [None] * len(unusable),
        "doubt": found.rows["doubt"] + [None] * len(unusable),
        "problems": found.rows["problems"]
        + ["no_label" if table.texts[i].strip() else "no_text" for i in unusable],
    }
    kind = label_type([entry["label"] for entry in found.summary["classes"]])
    formats = {name: ordered(own) for name, own in table.number_formats.items()}
    with open_output(path, list(added), kind, table.corpus.multilabel) as writer:
        writer.write(frame, added, formats)
    log.info(f"Wrote {path}. Correct the labels in {listing(label_columns)}, and train on it.")


def _columns_differ(table: Table) -> bool:
    """Whether some input has its texts or labels in other columns than the first has."""
    first, labelled = table.corpus.options, table.frame[list(table.labelled)]
    return any(
        pl.DataFrame([labelled[name].is_null() for name in names]).min_horizontal().any()
        for names in (first.text_columns, first.label_columns)
        if names and set(names) <= set(labelled.columns)
    )
