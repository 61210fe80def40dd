"""`docsort suggest`."""

from pathlib import Path
from typing import Annotated

import typer

from docsort.commands.flags import AllBut, Only
from docsort.commands.options import option
from docsort.common.errors import InputError
from docsort.common.messages import counted, log
from docsort.data.options import ReadOptions
from docsort.data.write.atomic import check_writable
from docsort.data.write.output import check_format
from docsort.models.settings import Settings

Texts = Annotated[
    list[str], option("PATH", "A file or folder of texts. Some may have labels. Repeat to join.")
]
MultiLabel = Annotated[bool, typer.Option("--multi-label", help="A text may have several labels.")]
Choosing = Annotated[Settings, Only("classes", "encoder", "seed")]
Reading = Annotated[
    ReadOptions, AllBut("group_column", "weight_column", "date_column", "day_first")
]


def suggest(
    data: Texts,
    out: Annotated[Path, option("FILE", "A .csv, .tsv, .jsonl, .parquet or .xlsx file to write.")],
    rows: Annotated[int, option("N", "How many rows to write.", min=1, max=10_000)] = 100,
    multi_label: MultiLabel = False,
    *,
    settings: Choosing,
    reading: Reading,
) -> None:
    """Write the rows that are most worth labelling next, to fill in and pass back as --data."""
    from docsort.data.dataset import Dataset
    from docsort.data.read.table import read_table
    from docsort.labelling.suggestions import write_suggestions

    check_format(out)
    check_writable(out, Dataset(data).paths)
    if out.exists():
        raise InputError(f"{out} exists, and may hold your labels. Choose another --out.")
    count, column = write_suggestions(read_table(data, reading), settings, multi_label, rows, out)
    log.info(
        f"Wrote {out}: {counted(count, 'row')}. Fill in its column {column!r}, then pass it as one "
        "more --data to suggest or train."
    )
