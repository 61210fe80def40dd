"""Results as tables on standard output."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table

from docsort.common.console import printable
from docsort.common.messages import counted

_MOST_CONFUSIONS = 5


def terminal() -> Console:
    """Users' text is never markup. A pipe gets whole lines."""
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200
    return console


def print_json(value: Any) -> None:
    """Escaped to ASCII, so that it is valid in any locale."""
    print(json.dumps(value, allow_nan=False))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Any]], left: int = 1) -> None:
    """The first `left` columns are names. In the others, a float is a share."""
    columns = [
        Column(printable(heading), justify="left" if i < left else "right", overflow="fold")
        for i, heading in enumerate(headings)
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*map(printable, row[:left]), *map(_figure, row[left:]))
    terminal().print("", table)


def _figure(value: Any) -> str:
    if isinstance(value, str):
        return printable(value)
    return "-" if value is None else f"{value:.1%}" if isinstance(value, float) else f"{value:,}"


def print_scores(summary: dict[str, Any]) -> None:
    """Show `Trial.summary`, for the rows that the model was not trained on."""
    if seen := summary["rows_in_training"]:
        flattered = f"{summary['accuracy']:.1%}"
        if not summary["on_new_rows"]:
            print(
                f"No honest score: all {counted(seen, 'row')} overlap the training data. "
                f"Accuracy on them, {flattered}, says nothing about new texts."
            )
            return
        print(
            f"{seen:,} of the {summary['rows']:,} rows overlap the training data, and are left "
            f"out. With them, accuracy would be {flattered}."
        )
        summary = summary["on_new_rows"]
    exact = " (every label right)" if summary["multilabel"] else ""
    print(
        f"Accuracy {summary['accuracy']:.1%}{exact}, macro F1 {summary['macro_f1']:.1%}, "
        f"micro F1 {summary['micro_f1']:.1%}, on {counted(summary['rows'], 'row')}. "
        f"Calibration error {summary['calibration_error']:.3f}."
    )
    if summary["no_known_text"]:
        print(f"No known text in {counted(summary['no_known_text'], 'row')}: counted as errors.")
    classes = [list(row.values()) for row in summary["classes"]]
    print_table(["Class", "Precision", "Recall", "F1", "Rows"], classes)
    if confusions := [list(row.values()) for row in summary["confusions"][:_MOST_CONFUSIONS]]:
        print_table(["True class", "Taken for", "Rows"], confusions, left=2)
    if summary["automation"]:
        print("\nWhat --min-confidence can automate on these rows:")
    for point in summary["automation"]:
        print(
            f"  at {point['target_accuracy']:.0%} accuracy: {point['coverage']:.0%} of rows, "
            f"threshold {point['threshold']:g}"
        )
    if point := summary["min_confidence"]:
        print(
            f"\nWith --min-confidence {point['threshold']:g}: {point['coverage']:.1%} of rows get "
            f"a label, with accuracy {_figure(point['accuracy'])}."
        )


def print_spreads(spreads: dict[str, Any]) -> None:
    """Show `repeats.spread` for the seeds and for the folds."""
    titles = {"seeds": "Over the seeds", "folds": "In cross-validation"}
    names = {"accuracy": "accuracy", "macro_f1": "macro F1", "micro_f1": "micro F1"}
    for kind, spread in spreads.items():
        if spread:
            scores = ", ".join(
                f"{name} {spread[key]['mean']:.1%} ± {100 * spread[key]['std']:.1f}"
                for key, name in names.items()
            )
            print(f"\n{titles[kind]} ({spread['runs']} runs, mean ± standard deviation): {scores}.")


def print_comparison(comparison: dict[str, Any]) -> None:
    """Show `comparison.compare`."""
    seen = comparison["rows_in_training"]
    overlap = f", leaving out {seen:,} that overlap training data" if seen else ""
    print(f"On the same {counted(comparison['rows'], 'row')}{overlap}:")
    figures = ("model", "accuracy", "macro_f1", "micro_f1")
    rows = [
        [*(model[name] for name in figures), f"{model['calibration_error']:.3f}"]
        for model in comparison["models"]
    ]
    print_table(["Model", "Accuracy", "Macro F1", "Micro F1", "Calibration error"], rows)
    for pair in comparison["pairs"]:
        first, second = printable(pair["first"]), printable(pair["second"])
        better = first if pair["only_first"] > pair["only_second"] else second
        verdict = f"{better} is better" if pair["significant"] else "that may be noise"
        print(
            f"\nOnly {first} is right on {counted(pair['only_first'], 'row')}, and only {second} "
            f"on {pair['only_second']:,}: {verdict} (McNemar's test, p = {pair['p_value']:.2g})."
        )
