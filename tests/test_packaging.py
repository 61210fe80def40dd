import doctest
import importlib
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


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
    for folder in "docsort", "data", "features", "models":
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
