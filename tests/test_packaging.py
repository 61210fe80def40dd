import ast
import doctest
import importlib
import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import httpx
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from docsort import TextClassifier, load
from docsort.common.extras import NOT_IN_LIGHT

ROOT = Path(__file__).parents[1]
FOLDERS = "docsort", "data", "features", "models"
SOURCES = {
    path.relative_to(ROOT): ast.parse(path.read_bytes())
    for folder in FOLDERS
    for path in (ROOT / folder).rglob("*.py")
}


def unpacked_wheel(folder, project="."):
    """The folder of a wheel that was built from a copy of the checkout."""
    ignored = shutil.ignore_patterns(
        ".*", "__pycache__", "*.egg-info", "build", "*.keras", "*venv", "node_modules"
    )
    shutil.copytree(ROOT, folder / "source", ignore=ignored)
    build = f"from setuptools.build_meta import build_wheel; build_wheel({str(folder)!r})"
    source = folder / "source" / project
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(folder / "site")
    return folder / "site"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return unpacked_wheel(tmp_path_factory.mktemp("wheel"))


def required_by(distribution):
    """The names of all that pip would install with it."""
    found, waiting = set(), [distribution]
    while waiting:
        for needed in map(Requirement, waiting.pop().requires or ()):
            name = canonicalize_name(needed.name)
            if name not in found and (not needed.marker or needed.marker.evaluate({"extra": ""})):
                found.add(name)
                waiting.append(importlib.metadata.distribution(name))
    return found


@pytest.fixture(scope="module")
def light(tmp_path_factory):
    """The variables of a Python that can import only the light wheel and what that requires."""
    site = unpacked_wheel(tmp_path_factory.mktemp("light"), "light")
    present = required_by(importlib.metadata.Distribution.at(next(site.glob("*.dist-info"))))
    absent = [
        module
        for module, names in importlib.metadata.packages_distributions().items()
        if not (present | {"docsort"}) & set(map(canonicalize_name, names))
    ]
    assert set(absent) > NOT_IN_LIGHT
    (site / "sitecustomize.py").write_text(f"import sys; sys.modules |= dict.fromkeys({absent})")
    return {"PYTHONPATH": str(site), "PYTHONSAFEPATH": "1"}


@pytest.fixture(scope="module")
def every_part(tickets, tiny_encoder, tmp_path_factory):
    """The file of a model with n-grams, a network and an encoder."""
    model = TextClassifier(encoder=str(tiny_encoder), epochs=8).fit(*(x[:120] for x in tickets))
    model.save(path := tmp_path_factory.mktemp("parts") / "model.keras")
    return path


def test_the_light_wheel_has_the_same_files(installed, light):
    def files(site):
        found = site.glob("docsort/**/*.*")
        return {path.relative_to(site) for path in found if "__pycache__" not in path.parts}

    assert files(Path(light["PYTHONPATH"])) == files(installed)


def test_the_light_install_predicts_explains_and_exports(light, every_part, python, run, write):
    write("inbox/letter.html", "<p>my parcel is late</p>")
    write("rows.csv", "text\nI was charged twice\n")
    for arguments in (
        ["predict", every_part, "--data", "inbox"],
        ["predict", every_part, "--data", "rows.csv"],
        ["explain", every_part, "my parcel is late", "--json"],
    ):
        assert python("-m", "docsort", *arguments, **light).out == run(*arguments).out != ""
    assert python("-m", "docsort", "export", every_part, "--out", "m.onnx", **light).status == 0
    script = f"import docsort; print(docsort.load({str(every_part)!r}).decide(['a late parcel']))"
    assert python("-c", script, **light).out == f"{load(every_part).decide(['a late parcel'])}\n"


def test_the_light_install_serves(light, every_part):
    command = [sys.executable, "-m", "docsort", "serve", every_part, "--port", "0"]
    with subprocess.Popen(command, env=os.environ | light, stderr=subprocess.PIPE) as server:
        try:
            address = re.search(r"http://\S+", server.stderr.readline().decode())[0]
            answer = httpx.post(f"{address}/predict", json={"texts": ["a bill"]}, trust_env=False)
        finally:
            server.terminate()
    assert answer.json() == load(every_part).decide(["a bill"])


@pytest.mark.parametrize(
    "command",
    [
        "train",
        "evaluate MODEL --data rows.csv",
        "audit --data rows.csv",
        "suggest --data rows.csv --out next.csv",
        "compress MODEL --out small.keras",
    ],
)
def test_the_light_install_says_what_it_cannot_do(light, every_part, python, table, command):
    rows = table("rows.csv", text=["a late parcel", "a wrong bill"], label=["shipping", "billing"])
    result = python("-m", "docsort", *command.replace("MODEL", str(every_part)).split(), **light)
    assert (result.status, list(rows.parent.iterdir())) == (2, [rows])
    assert "which the light install leaves out" in result.err


def test_the_light_install_has_no_estimator(light, python):
    result = python("-c", "from docsort import TextClassifier", **light)
    assert "This needs sklearn, which the light install leaves out" in result.err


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
        if not (declared | {"gensim"})
        & {name.lower().replace("_", "-") for name in providers[module]}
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
