"""`docsort audit`."""

from pathlib import Path
from typing import Annotated, Any

from docsort.commands import options
from docsort.commands.options import option
from docsort.commands.reading import CorporaDir, Data, Test, Unweighted
from docsort.common.messages import counted, listing, log
from docsort.data.labels import label_type
from docsort.data.write.atomic import check_writable
from docsort.data.write.output import check_format, open_output

_SHOWN = 10


def audit(
    data: Data,
    test: Test = None,
    out: Annotated[
        Path | None, option("FILE", "Write the rows here, most doubtful first, to correct.")
    ] = None,
    seed: options.Seed = 0,
    *,
    reading: Unweighted,
    corpora_dir: CorporaDir = None,
    as_json: options.Json = False,
) -> None:
    """Check labelled rows for imbalance, copies, overlap with a test file and wrong labels."""
    from docsort.commands.printing import print_json
    from docsort.data.dataset import Dataset
    from docsort.evaluation import auditing

    dataset = Dataset(data or (), test, reading, corpora_dir)
    if out:
        check_format(out)
        check_writable(out, dataset.paths)
    rows = dataset.training_rows()
    found = auditing.audit(rows, dataset.test_rows(rows.options), seed)
    if out:
        kind = label_type([entry["label"] for entry in found.summary["classes"]])
        with open_output(out, list(found.rows), kind, rows.multilabel) as writer:
            writer.write(None, found.rows)
        log.info(f"Wrote {out}. Correct its label column, and train on it.")
    suspects = min(len(found.summary["problems"]["probably_mislabelled"]), _SHOWN)
    worst = [{name: cells[i] for name, cells in found.rows.items()} for i in range(suspects)]
    if as_json:
        print_json(found.summary | {"most_doubtful": worst})
        return
    _show(found.summary, worst)
    if worst and not out:
        print("\nAdd --out FILE to get every row, most doubtful first, as a file to correct.")


def _show(summary: dict[str, Any], worst: list[dict[str, Any]]) -> None:
    from docsort.commands.printing import print_table

    lengths = ", ".join(f"{k.replace('_', ' ')} {n:,}" for k, n in summary["characters"].items())
    print(f"{counted(summary['rows'], 'usable row')}. Length in characters: {lengths}.")
    print_table(["Class", "Rows", "Share"], [list(row.values()) for row in summary["classes"]])
    problems = summary["problems"].items()
    found = [(name.replace("_", " "), listing(rows), len(rows)) for name, rows in problems]
    print_table(["Problem", "Row numbers", "Rows"], found, left=2)
    if summary["only_in_test"]:
        print(f"\nLabels that only the test rows have: {listing(summary['only_in_test'])}.")
    if worst:
        rows = [
            (r["row"], " ".join(r["text"][:60].split()), r["label"], r["suggestion"], r["doubt"])
            for r in worst
        ]
        print_table(["Row", "Text", "Label", "Suggestion", "Doubt"], rows, left=4)
