"""`docsort audit`."""

from pathlib import Path
from typing import Annotated, Any

from docsort.commands import options
from docsort.commands.flags import Only
from docsort.commands.options import option
from docsort.commands.reading import CorporaDir, Data, Test, Unweighted
from docsort.common.messages import counted, listing
from docsort.data.write.atomic import check_writable
from docsort.data.write.output import check_format
from docsort.models.settings import Settings

_SHOWN = 10
_AT_EACH_END = 5  # Of many classes, the largest and the smallest are listed.


def audit(
    data: Data,
    test: Test = None,
    out: Annotated[
        Path | None, option("FILE", "Write the rows here, most doubtful first, to correct.")
    ] = None,
    *,
    settings: Annotated[Settings, Only("encoder", "effort", "seed")],
    reading: Unweighted,
    corpora_dir: CorporaDir = None,
    as_json: options.Json = False,
) -> None:
    """Check labelled rows for imbalance, copies, overlap with a test file and wrong labels."""
    from docsort.commands.printing import print_json
    from docsort.data.dataset import Dataset
    from docsort.evaluation import auditing
    from docsort.evaluation.audit_file import write_audit

    dataset = Dataset(data or (), test, reading, corpora_dir)
    if out:
        check_format(out)
        check_writable(out, dataset.paths)
    table = dataset.training_table() if out else None
    rows = table.corpus if table else dataset.training_rows()
    found = auditing.audit(rows, dataset.test_rows(rows.options, rows.labels), settings)
    if out and table:
        write_audit(found, table, out)
    suspects = min(len(found.summary["problems"]["probably_mislabelled"]), _SHOWN)
    worst = [{name: cells[i] for name, cells in found.rows.items()} for i in range(suspects)]
    if as_json:
        print_json(found.summary | {"most_doubtful": worst})
        return
    _show(found.summary, worst)
    if not out:
        print("\nAdd --out FILE to get every row, most doubtful first, as a file to correct.")


def _show(summary: dict[str, Any], worst: list[dict[str, Any]]) -> None:
    from docsort.commands.printing import print_table
    from docsort.evaluation.scoring import MANY_CLASSES
    from docsort.evaluation.wording import excerpt, label_text

    lengths = ", ".join(f"{k.replace('_', ' ')} {n:,}" for k, n in summary["characters"].items())
    print(f"{counted(summary['rows'], 'usable row')}. Length in characters: {lengths}.")
    classes = [list(row.values()) for row in summary["classes"]]
    if len(classes) > MANY_CLASSES:
        rest = classes[_AT_EACH_END:-_AT_EACH_END]
        totals = (sum(row[column] for row in rest) for column in (1, 2))
        classes[_AT_EACH_END:-_AT_EACH_END] = [[f"({len(rest):,} more)", *totals]]
    print_table(["Class", "Rows", "Share"], classes)
    problems = summary["problems"].items()
    found = [(name.replace("_", " "), listing(rows), len(rows)) for name, rows in problems]
    print_table(["Problem", "Row numbers", "Rows"], found, left=2)
    if summary["only_in_test"]:
        print(f"\nLabels that only the test rows have: {listing(summary['only_in_test'])}.")
    if summary["agreement"] is not None:
        print(
            f"\nThe audit's model agrees with {summary['agreement']:.1%} of the labels. It "
            "flags only those that its own errors cannot explain."
        )
    if worst:
        rows = [
            (
                r["row"],
                excerpt(r["text"]),
                *map(label_text, (r["label"], r["suggestion"])),
                r["doubt"],
            )
            for r in worst
        ]
        print_table(["Row", "Text", "Label", "Suggestion", "Doubt"], rows, left=4)
