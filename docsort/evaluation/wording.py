"""Results in words, for the terminal and the report alike."""

from typing import Any

from docsort.common.messages import counted


def excerpt(text: str, most: int = 60) -> str:
    """The start of a text, on one line of at most `most` characters."""
    line = " ".join(text.split(maxsplit=most))
    return line if len(line) <= most else f"{line[: most - 3]}..."


def label_text(label: Any) -> str:
    """A label, or a list of them."""
    return (", ".join(map(str, label)) or "(no label)") if isinstance(label, list) else str(label)


def with_interval(summary: dict[str, Any], score: str) -> str:
    interval = summary["intervals"][score]
    span = f" ({100 * interval[0]:.1f} to {100 * interval[1]:.1f})" if interval else ""
    return f"{summary[score]:.1%}{span}"


def verdict(pair: dict[str, Any]) -> str:
    """On one of a comparison's `pairs`."""
    first, second = pair["first"], pair["second"]
    better = first if pair["only_first"] > pair["only_second"] else second
    outcome = f"{better} is better" if pair["significant"] else "that may be noise"
    return (
        f"Only {first} is right on {counted(pair['only_first'], 'row')}, and only {second} "
        f"on {pair['only_second']:,}: {outcome} (McNemar's test, p = {pair['p_value']:.2g})."
    )


def automation_lines(summary: dict[str, Any]) -> list[str]:
    """A summary's table in words. There is none if no row could serve as evidence."""
    said = {
        line["target_accuracy"]: f"about {line['coverage']:.0%} of rows, "
        f"threshold {line['threshold']}"
        for line in summary["automation"]
    }
    for line in summary["unproven"]:
        said[line["target_accuracy"]] = (
            f"not proven; that would take {line['rows_needed']:,} test rows or more"
            if line["rows_needed"]
            else "no threshold is likely to reach it"
        )
    return [f"{target:.0%} accuracy: {said[target]}" for target in sorted(said)]
