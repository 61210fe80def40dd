"""Imports run one way."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# Each may import those before it. A module belongs to the longest name that it starts with.
LAYERS = [
    "docsort.common",
    "docsort.data",
    "docsort.features",
    "docsort.models",
    "docsort.modelfile",
    "docsort",
    "docsort.serving",
    "docsort.labelling",
    "docsort.commands",
    "docsort.cli",
    "docsort.__main__",
]
FRAMEWORKS = {"keras", "tensorflow", "sklearn"}


def name_of(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join(parts if parts[0] == "docsort" else ("docsort", *parts))


SOURCES = {
    name_of(path): ast.parse(path.read_text(encoding="utf-8"))
    for folder in ("docsort", "data", "features", "models")
    for path in (ROOT / folder).rglob("*.py")
}


def imported(nodes):
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def layer(name):
    return LAYERS.index(max((x for x in LAYERS if f"{name}.".startswith(f"{x}.")), key=len))


def loaded_by(name):
    """What importing a module imports at once, however indirectly."""
    found, waiting = set(), [name]
    while waiting:
        for target in set(imported(SOURCES[waiting.pop()].body)) - found:
            found.add(target)
            waiting += [m for m in (target, target.rpartition(".")[0]) if m in SOURCES]
    return {target.partition(".")[0] for target in found}


def test_no_layer_imports_a_later_one():
    upwards = [
        (name, target)
        for name, tree in SOURCES.items()
        for target in imported(ast.walk(tree))
        if target.startswith("docsort.") and layer(target) > layer(name)
    ]
    assert upwards == []


def test_the_stock_loop_needs_no_tensorflow():
    assert loaded_by("docsort.models.parts.cnn.trainer") & FRAMEWORKS == {"keras", "sklearn"}


def test_a_kind_of_part_is_known_only_to_the_registry_and_the_recipes():
    kinds = [
        f"docsort.models.parts.{path.parent.name}."
        for path in ROOT.glob("models/parts/*/__init__.py")
    ]
    assert len(kinds) > 1
    knowing = {
        name
        for name, tree in SOURCES.items()
        for target in imported(ast.walk(tree))
        for kind in kinds
        if target.startswith(kind)
        and not name.startswith(kind)
        and layer(name) <= LAYERS.index("docsort.modelfile")
    }
    assert knowing == {
        "docsort.models.parts.registry",
        "docsort.models.recipes",
        "docsort.modelfile.format_1",
    }


@pytest.mark.parametrize("name", ["modelfile.loading", "models.training.fitting", "explanations"])
def test_scoring_and_linear_training_need_no_framework(name):
    assert not loaded_by(f"docsort.{name}") & FRAMEWORKS
