"""Results as tables on standard output."""

import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Column, Table

from docsort.common.console import printable
from docsort.common.messages import counted
from docsort.evaluation.wording import automation_lines, excerpt, label_text, with_interval

if TYPE_CHECKING:
    from docsort.evaluation.trials import Trial

_MOST_CONFUSIONS = _MOST_MISTAKES = 5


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


def print_scores(
    summary: dict[str, Any], trial: Trial | None = None, all_classes: bool = False
) -> None:
    """Show `trial.summary`, for the rows that the model was not trained on."""
    from docsort.evaluation.scoring import MANY_CLASSES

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
    exact = " with every label right" if summary["multilabel"] else ""
    accuracy, macro, micro = (
        with_interval(summary, score) for score in ("accuracy", "macro_f1", "micro_f1")
    )
    print(
        f"Accuracy {accuracy}{exact}, macro F1 {macro}, micro F1 {micro}.\n"
        f"On {counted(summary['rows'], 'row')}, with 95% intervals. "
        f"Calibration error {summary['calibration_error']:.3f}."
    )
    if summary["no_known_text"]:
        print(f"No known text in {counted(summary['no_known_text'], 'row')}: counted as errors.")
    if summary["out_of_scope"]:
        print(
            f"Out of scope: {counted(summary['out_of_scope'], 'row')}, which no threshold accepts."
        )
    many = len(summary["classes"]) > MANY_CLASSES
    _print_classes(summary["classes"], fold=many and not all_classes)
    if confusions := [list(row.values()) for row in summary["confusions"][:_MOST_CONFUSIONS]]:
        print_table(["True class", "Taken for", "Rows"], confusions, left=2)
    if many and trial and trial.on_new_rows:
        _print_mistakes(trial.on_new_rows)
    if lines := automation_lines(summary):
        print("\nWhat --min-confidence can automate on new rows like these, with 95% confidence:")
        print(*(f"  at {line}" for line in lines), sep="\n")
    if point := summary["min_confidence"]:
        print(
            f"\nAt the threshold {point['threshold']}, {point['coverage']:.1%} of these "
            f"rows get a label, with accuracy {_figure(point['accuracy'])}."
        )


def _print_classes(classes: list[dict[str, Any]], fold: bool) -> None:
    from docsort.evaluation.scoring import WORST_CLASSES, worst_first

    shown = worst_first(classes)[:WORST_CLASSES] if fold else classes
    headings = ["Worst classes" if fold else "Class", "Precision", "Recall", "F1", "Rows"]
    print_table(headings, [list(row.values()) for row in shown])
    if fold:
        print(f"and {len(classes) - len(shown):,} more, which evaluate --all-classes lists.")


def _print_mistakes(trial: Trial) -> None:
    rows = [
        (
            trial.rows.rows[row],
            excerpt(trial.rows.texts[row]),
            *map(label_text, trial.labels_of(row)),
            trial.evaluation.scores.confidence[row],
        )
        for row in trial.evaluation.surest_mistakes(_MOST_MISTAKES)
    ]
    if rows:
        print_table(["Row", "Surest mistakes", "Label", "Taken for", "Confidence"], rows, left=4)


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
