"""Install the last commit into empty environments outside the checkout, and use it there.

It needs git and uv. A step that fails ends the run with its error.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from common import print_table
from serving import listening

from docsort.data.dataset import SAMPLE_FILE

ROOT = Path(__file__).resolve().parents[1]
TEXT, LABEL = "I was charged twice for my order", "billing"
_LARGEST_LIGHT = 700  # MB.


def run(*command: Any) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    return done.stdout


def ask(port: int, path: str, body: Any = None) -> bytes:
    connection = HTTPConnection("127.0.0.1", port)
    method, data = ("GET", None) if body is None else ("POST", json.dumps(body))
    connection.request(method, path, data, {"Content-Type": "application/json"})
    response = connection.getresponse()
    assert response.status == 200, (path, response.read())
    return response.read()


def megabytes(folder: Path) -> float:
    """On disk, which is a little more than the files' lengths."""
    return sum(path.lstat().st_blocks for path in folder.rglob("*")) * 512 / 1e6


@contextmanager
def environment(folder: Path) -> Iterator[Path]:
    """Its programs' folder. Commands run beside it, and all is removed afterwards."""
    folder.mkdir()
    with chdir(folder):
        run(sys.executable, "-m", "venv", "env")
        yield folder / "env" / "bin"
    shutil.rmtree(folder)


def predict(programs: Path, model: Path) -> str:
    assert json.loads(run(programs / "docsort", "predict", model, TEXT))["label"] == LABEL
    return "predict"


def export(programs: Path, model: Path) -> str:
    run(programs / "docsort", "export", model, "--out", "model.onnx")
    script = f"import docsort_client as c; print(c.Classifier('model.onnx').predict({TEXT!r}))"
    assert f"'label': '{LABEL}'" in run(programs / "python", "-c", script)
    return "export"


def serve(programs: Path, model: Path) -> str:
    with listening(programs / "docsort", "serve", model) as port:
        assert json.loads(ask(port, "/predict", {"texts": [TEXT]}))[0]["label"] == LABEL
    return "serve"


def label(programs: Path) -> str:
    """Load the page, answer one text, and find the answer in the file."""
    Path("pile.csv").write_text("text\n" + "".join(f"{TEXT} {n}\n" for n in range(30)))
    with listening(programs / "docsort", "label", "--data", "pile.csv", "--no-browser") as port:
        assert b"<html" in ask(port, "/")
        ask(port, "/api/classes/add", {"name": LABEL})
        while (state := json.loads(ask(port, "/api/state")))["starting"]:
            time.sleep(0.2)
        assert not state["failure"], state
        ask(port, f"/api/texts/{state['next']}/answer", {"labels": [LABEL]})
    assert LABEL in Path("labels.csv").read_text()
    return "label"


def plain(source: str, folder: Path, model: Path) -> list[str]:
    with environment(folder) as programs:
        run("uv", "pip", "install", "--python", programs / "python", f"docsort[label] @ {source}")
        run(programs / "docsort", "train", "--out", model)
        done = ["train", predict(programs, model), label(programs), export(programs, model)]
        return [f"{megabytes(programs.parent):,.0f} MB", ", ".join(done)]


def light(source: str, folder: Path, model: Path) -> list[str]:
    """As docs/deploying.md does it. The size includes pip, and the filled caches."""
    with environment(folder) as programs:
        run(programs / "pip", "install", "--no-compile", f"{source}#subdirectory=light")
        run(programs / "docsort", "predict", model, "--data", SAMPLE_FILE)
        run(programs / "docsort", "explain", model, TEXT)
        done = [step(programs, model) for step in (predict, serve, export)]
        assert "tensorflow" not in run(programs / "pip", "freeze")
        size = megabytes(programs.parent)
        assert size <= _LARGEST_LIGHT, size
        return [f"{size:,.0f} MB", ", ".join(done)]


def rows(folder: Path) -> Iterator[list[str]]:
    url, model = f"git+{ROOT.as_uri()}", folder / "model.keras"
    run("git", "clone", ROOT, folder / "clone")
    run("uv", "build", "--wheel", "--out-dir", folder, folder / "clone")
    wheel = next(folder.glob("*.whl")).as_uri()
    yield ["Plain, from a wheel", *plain(wheel, folder / "wheel", model)]
    yield ["Plain, from a git URL", *plain(url, folder / "git", model)]
    yield ["Light, from a git URL", *light(url, folder / "light", model)]


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    for name in "PYTHONPATH", "PYTHONDONTWRITEBYTECODE":
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as temporary:
        print_table(["Install", "On disk", "Commands that worked"], rows(Path(temporary)))
