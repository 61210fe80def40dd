"""Time and memory of whole commands, beside those of an earlier release."""

import os
import shlex
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, chdir
from pathlib import Path
from typing import NamedTuple

import polars as pl
from common import docsort_at, in_new_process, parser, print_table, read_split, run_command

_TEXT = "'The parcel was late, and I was charged twice'"
_FILES = 2_000
_WARM_UP = "cr:300"  # Run first and not shown, to fill both caches of kernels.

Cost = tuple[float, float]  # Seconds, and peak MB.


class Command(NamedTuple):
    name: str
    now: str
    before: str | None  # As release 47086ea is asked for the same.

    @property
    def word(self) -> str:
        return self.now.split()[0]


def _both(name: str, line: str, now: str = "") -> Command:
    return Command(name, f"{line} {now}", line)


def commands(encoder: str) -> list[Command]:
    """Each runs in a folder with the files of `write_inputs`, and the first one's model."""
    flag = f"--encoder {encoder}"
    return [
        _both("`train`", "train --data ../train.csv", flag),
        _both("`evaluate`", "evaluate model.keras --data ../test.csv"),
        _both("`evaluate --report`", "evaluate model.keras --data ../test.csv --report r.html"),
        _both("`predict`, one text", f"predict model.keras {_TEXT}"),
        _both("`predict`, CSV to CSV", "predict model.keras --data ../many.csv --out out.csv"),
        Command("`predict --copy-to`", "predict model.keras --data ../files --copy-to to", None),
        _both("`explain`, one text", f"explain model.keras {_TEXT}"),
        _both("`explain`, each class", "explain model.keras"),
        _both("`audit`", "audit --data ../train.csv --out audit.csv", flag),
        Command("`suggest`", f"suggest --data ../partly.csv --out next.csv {flag}", None),
        Command("`export`", "export model.keras --out model.onnx", None),
        Command("`compress`", "compress model.keras --max-size 1MB --out small.keras", None),
    ]


def write_inputs(corpus: Path, rows: int | None, folder: Path) -> None:
    """`many.csv` has the training rows ten times, and `partly.csv` a label in one row of twenty."""
    train, test = (
        pl.DataFrame({"text": own.texts, "label": own.labels}) for own in read_split(corpus)
    )
    train, test = (
        t.sample(min(rows or len(t), len(t)), shuffle=True, seed=0) for t in (train, test)
    )
    some = pl.when(pl.int_range(pl.len()) % 20 == 0).then("label")
    many, partly = pl.concat([train.select("text")] * 10), train.with_columns(some)
    for name, table in {"train": train, "test": test, "many": many, "partly": partly}.items():
        table.write_csv(folder / f"{name}.csv")
    (folder / "files").mkdir()
    for number, text in enumerate(train["text"][:_FILES]):
        (folder / "files" / f"{number}.txt").write_text(text, encoding="utf-8")


def _run(docsort: list[str], line: str, folder: Path) -> Cost:
    folder.mkdir(exist_ok=True)
    with chdir(folder):
        return run_command(*docsort, *shlex.split(line))


def _row(name: str, now: Cost, before: Cost | None) -> list[str]:
    cells = [f"{seconds:.1f} s, {peak:,.0f} MB" for seconds, peak in filter(None, [now, before])]
    return [name, *cells, f"{before[0] / now[0]:.1f}×"] if before else [name, *cells, "", ""]


def timed(
    chosen: list[Command], now: list[str], before: list[str], folder: Path
) -> Iterator[list[str]]:
    for command in chosen:
        theirs = _run(before, command.before, folder / "before") if command.before else None
        yield _row(command.name, _run(now, command.now, folder / "now"), theirs)


def first_answers(now: list[str], before: list[str], folder: Path) -> Iterator[list[str]]:
    """With models of the bundled sample. Each figure is the median of three, taken in turns."""
    sides = {"encoder": (now, ""), "none": (now, "--encoder none"), "before": (before, "")}
    for name, (docsort, flag) in sides.items():
        _run(docsort, f"train {flag}", folder / name)
    costs: dict[tuple[str, str], list[Cost]] = defaultdict(list)
    for name, (docsort, _) in [*sides.items()] * 3:
        command = ["env", f"NUMBA_CACHE_DIR={tempfile.mkdtemp(dir=folder)}", *docsort]
        for cache in "Empty", "Filled":
            costs[name, cache].append(_run(command, f"predict model.keras {_TEXT}", folder / name))
    for cache in "Empty", "Filled":
        medians = {name: sorted(costs[name, cache])[1] for name in sides}
        yield _row(f"{cache} cache, `auto`", medians["encoder"], medians["before"])
        yield _row(f"{cache} cache, `--encoder none`", medians["none"], medians["before"])


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("release", type=Path, help="a checkout of 47086ea")
    options.add_argument("inputs", nargs="*", metavar="CORPUS[:ROWS]")
    options.add_argument("--only", nargs="+", help="commands; most need train before them")
    options.add_argument("--encoder", default="none", help="for train, audit and suggest")
    options.add_argument("--first-answer", action="store_true", help="time a new process")
    given = options.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has bytecode.
    chosen = [c for c in commands(given.encoder) if not given.only or c.word in given.only]
    headings = ["docsort", "Release 47086ea", "Ratio"]
    with ExitStack() as stack:
        now, before = (stack.enter_context(docsort_at(own)) for own in (None, given.release))
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for number, name in enumerate([_WARM_UP, *given.inputs] if given.inputs else []):
            (folder := root / str(number)).mkdir()
            corpus, _, rows = name.partition(":")
            in_new_process(write_inputs, given.corpora / corpus, int(rows or 0), folder)
            results = list(timed(chosen, now, before, folder))
            if number:
                print_table([name, *headings], results)
        if given.first_answer:
            print_table(["First answer", *headings], first_answers(now, before, root))
