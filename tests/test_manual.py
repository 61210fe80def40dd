"""The manual's examples run, and its list of options is the parser's. Run this file to renew it."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer

from docsort.cli import build_app
from docsort.data.dataset import SAMPLE_FILE

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = ROOT / "docs" / "commands.md"
MARKER = "<!-- From here on, written from the parser by tests/test_manual.py. -->\n"
EXAMPLE = re.compile(r"```(sh|python)\n(.*?)```", re.S)


def option_tables():
    lines = []
    for name, command in typer.main.get_command(build_app()).commands.items():
        lines += ["", f"## {name}", "", command.help, "", "| Option | Meaning |", "|---|---|"]
        for option in command.params:
            if option.help:
                flag = option.opts[0] if option.opts[0].startswith("-") else ""
                usage = f"{flag} {option.metavar or ''}".strip().replace("|", "\\|")
                default = f" Default: `{option.default}`." if option.default else ""
                lines.append(f"| `{usage}` | {option.help}{default} |")
    return "\n".join(lines) + "\n"


def test_the_command_reference_matches_the_parser():
    assert COMMANDS.read_text(encoding="utf-8").split(MARKER)[1] == option_tables()


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if EXAMPLE.search(p.read_text(encoding="utf-8"))],
    ids=lambda p: p.name,
)
def test_the_examples_run(page, run, saved, table, tickets, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)  # For the client that `export` writes.
    table("inbox.csv", text=tickets[0])
    shutil.copy(SAMPLE_FILE, "tickets.csv")
    examples, names = EXAMPLE.findall(page.read_text(encoding="utf-8")), {}
    if page.name == "inspecting.md":
        run("train", "--model", "nbsvm")
    else:
        shutil.copy(saved("auto"), "model.keras")
    for language, code in examples:
        if language == "python":
            exec(code, names)
        for program, *arguments in map(shlex.split, code.splitlines() if language == "sh" else []):
            result = run(*arguments)
            assert (program, result.status) == ("docsort", 0), result.err


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or f"# {anchor}\n".replace("-", " ") in target.read_text("utf-8").lower()


if __name__ == "__main__":
    introduction = COMMANDS.read_text(encoding="utf-8").split(MARKER)[0]
    COMMANDS.write_text(introduction + MARKER + option_tables(), encoding="utf-8")
