"""Our results beside the published ones, as JSON, Markdown and figures."""

from collections.abc import Iterator
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from docsort.data.write.atomic import replace_atomically
from docsort.papers import figures
from docsort.papers.analysis import analyse
from docsort.papers.plan import BALANCED, TABLES, TWO_STAGE, Row, Table
from docsort.papers.runner import Result, write_json

_PUBLISHED_TRAINING_ROWS = {"agnews": 120_000, "dbpedia": 560_000}


def write_up(results: list[Result], pretrained: str | None, folder: Path) -> str:
    """Write results.json, results.md and the figures, and give the Markdown."""
    name = Path(pretrained).name if pretrained else "lsa"
    lines = ["Each cell is ours, in per cent, then the published figure in brackets."]
    statistics = {}
    for table in TABLES:
        if not (own := [r for r in results if r["table"] == table.key]):
            continue
        lines += ["", f"## {table.title}", "", *_scores(table, own, name)]
        if table is TWO_STAGE:
            for corpus in dict.fromkeys(r["corpus"] for r in own):
                runs = [r for r in own if r["corpus"] == corpus]
                figures.draw_two_stage(runs, folder / f"two-stage-{corpus}.png")
                lines += ["", f"![Curves and confusions on {corpus}](two-stage-{corpus}.png)"]
        elif found := analyse(own):
            statistics[table.key] = found
            lines += ["", *_tests(found)]
        if table is BALANCED:
            figures.draw_interaction(own, folder / "figure-4.png")
            lines += ["", "![Accuracy by architecture and vectors](figure-4.png)"]
    write_json(folder / "results.json", {"runs": results, "statistics": statistics})
    page = "\n".join(lines) + "\n"
    with replace_atomically(folder / "results.md") as temporary:
        temporary.write_text(page, encoding="utf-8")
    return page


def _scores(table: Table, results: list[Result], pretrained: str) -> Iterator[str]:
    sizes = {r["corpus"]: r["train_rows"] for r in results}
    subsets = {c for c, size in sizes.items() if size < _PUBLISHED_TRAINING_ROWS.get(c, 0)}
    headings = [c + (f" (subset: {sizes[c]:,} rows)" if c in subsets else "") for c in sizes]
    yield _line("Model", "Vectors", *headings)
    yield "|---" * (len(sizes) + 2) + "|"
    for row in table.rows:
        cells = [_cell(table, row, corpus, results) for corpus in sizes]
        if all(cells):
            vectors = pretrained if row.vectors == "pretrained" else row.vectors or ""
            yield _line(row.architecture, vectors, *cells)


def _cell(table: Table, row: Row, corpus: str, results: list[Result]) -> str:
    key = corpus, row.architecture, row.vectors
    scores = [r["score"] for r in results if (r["corpus"], r["architecture"], r["vectors"]) == key]
    if not scores:
        return ""
    spread = f" ± {stdev(scores):.2f}" if len(scores) > 1 else ""
    return f"{mean(scores):.2f}{spread} ({row.published[table.corpora.index(corpus)]:.2f})"


def _tests(found: dict[str, Any]) -> Iterator[str]:
    yield from (_line("Test", "Result", "p"), "|---|---|---|")
    for effect in found["anova"]:
        result = f"F{tuple(effect['df'])} = {effect['F']:.2f}"
        yield _line(f"ANOVA: {effect['effect'].replace(':', ' × ')}", result, f"{effect['p']:.2g}")
    for pair in found["tukey"]:
        name = f"Tukey: {pair['first']} less {pair['second']}"
        yield _line(name, f"{pair['difference']:+.2f}", f"{pair['p']:.2g}")


def _line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"
