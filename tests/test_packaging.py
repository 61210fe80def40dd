import ast
import doctest
import importlib
import importlib.metadata
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FOLDERS = "docsort", "data", "features", "models"
SOURCES = {
    path.relative_to(ROOT): ast.parse(path.read_bytes())
    for folder in FOLDERS
    for path in (ROOT / folder).rglob("*.py")
}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The folder of an unpacked wheel, built from a copy of the checkout."""
    folder = tmp_path_factory.mktemp("wheel")
    ignored = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "*.keras", "*venv")
    shutil.copytree(ROOT, folder / "source", ignore=ignored)
    build = "from setuptools.build_meta import build_wheel; build_wheel('..')"
    subprocess.run(
        [sys.executable, "-c", build], cwd=folder / "source", check=True, capture_output=True
    )
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(folder / "site")
    return folder / "site"


def test_a_wheel_holds_everything_under_one_name(installed):
    assert [path.name for path in installed.iterdir() if path.suffix != ".dist-info"] == ["docsort"]
    for folder in FOLDERS:
        target = installed / "docsort" / folder.replace("docsort", "")
        for path in (ROOT / folder).rglob("*.*"):
            assert (
                path.suffix in (".pyc", ".nbi", ".nbc")
                or (target / path.relative_to(ROOT / folder)).exists()
            )


def test_an_install_with_nowhere_to_cache_works_beside_a_users_own_modules(
    installed, saved, python, write
):
    for name in "models", "data", "features":
        write(f"{name}.py", "raise SystemExit('the wrong module')")
    for package in list(installed.rglob("__init__.py")):  # Even root cannot write below a file.
        package.with_name("__pycache__").touch()
    nowhere = str(write("file", "") / "cache")
    script = f"from docsort import cli; assert {str(installed)!r} in cli.__file__; cli.main()"
    environment = {"HOME": nowhere, "XDG_CACHE_HOME": nowhere, "NUMBA_CACHE_DIR": ""}
    arguments = "predict", saved("nbsvm"), "my parcel is late"
    result = python("-c", script, *arguments, PYTHONPATH=str(installed), **environment)
    assert result.lines[0]["label"] == "shipping"


@pytest.mark.parametrize("module", ["estimator", "features.tokens", "features.ngrams"])
def test_the_examples_in_docstrings(module):
    failed, tried = doctest.testmod(importlib.import_module(f"docsort.{module}"))
    assert (failed, tried > 0) == (0, True)


def imports(tree):
    """The module behind each name that a file imports."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                origin = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield alias.asname or alias.name, origin + alias.name


def test_every_library_that_is_imported_is_declared_with_a_lower_bound():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [lines for name, lines in project["optional-dependencies"].items() if name != "dev"]
    lines = "\n".join(line for lines in [project["dependencies"], *extras] for line in lines)
    declared = set(re.findall(r"^([\w-]+)>=", lines, re.MULTILINE))
    providers = importlib.metadata.packages_distributions()
    used = {module.split(".")[0] for tree in SOURCES.values() for _, module in imports(tree)}
    missing = [
        module
        for module in used - sys.stdlib_module_names - {"docsort"}
        if not declared & {name.lower().replace("_", "-") for name in providers[module]}
    ]
    assert missing == []


def test_a_kernel_is_compiled_again_when_a_helper_changes(installed, python, write, tmp_path):
    shutil.copytree(installed, tmp_path / "site", ignore=shutil.ignore_patterns("__pycache__"))
    header = "from docsort.features.kernels.native import kernel\n"
    write(
        "caller.py",
        f"{header}from docsort.features.kernels.helper import helper\n"
        "@kernel\ndef caller(): return helper()\n"
        "print(caller(), len(caller.stats.cache_hits))",
    )
    results = []
    for value in 1, 1, 20:
        helper = f"{header}@kernel\ndef helper(): return {value}"
        write("site/docsort/features/kernels/helper.py", helper)
        results.append(python("caller.py", PYTHONPATH=str(tmp_path / "site")).out.strip())
    assert results == ["1 0", "1 1", "20 0"]


def test_kernels_use_nothing_from_files_that_their_cache_does_not_check():
    kernels, unchecked = 0, set()
    for path, tree in SOURCES.items():
        outside = {
            name
            for name, module in imports(tree)
            if module.startswith("docsort.") and not module.startswith("docsort.features.kernels.")
        }
        for node in ast.walk(tree):
            if {"kernel", "inlined"} & set(map(ast.unparse, getattr(node, "decorator_list", []))):
                kernels += 1
                names = {getattr(part, "id", "") for line in node.body for part in ast.walk(line)}
                unchecked |= {f"{path}: {name}" for name in names & outside}
    assert (kernels > 0, unchecked) == (True, set())
