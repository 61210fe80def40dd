import csv
import json
import logging
import os
import signal
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings
from tiny_encoder import write_encoder

from docsort import TextClassifier, cli
from docsort.data.dataset import SAMPLE_FILE

# Tests expect the CPU's numbers. One that wants a GPU shows it to a process of its own.
os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
# There is no hub and no copy of an encoder, but under `real_hub`.
HUB_SETTINGS = {name: os.getenv(name) for name in ("HF_HUB_OFFLINE", "HF_HUB_CACHE")}
os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(Path(__file__).with_name("no_cache"))}

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture
def real_hub(monkeypatch):
    """This process reaches the hub and its cache as the user's own do."""
    from huggingface_hub import constants

    offline, folder = HUB_SETTINGS.values()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", offline == "1")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", folder or constants.HUGGINGFACE_HUB_CACHE)


@pytest.fixture
def write(tmp_path):
    """Write text or bytes, exactly as given, to a file under the test's folder."""

    def write_file(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write_file


@pytest.fixture
def notes(caplog, monkeypatch):
    """The notes and warnings of the test, whatever the command line did to the logger before."""
    logger = logging.getLogger("docsort")
    monkeypatch.setattr(logger, "propagate", True)
    monkeypatch.setattr(logger, "handlers", [])
    caplog.set_level(logging.INFO, logger="docsort")
    return caplog


@pytest.fixture(scope="session")
def tickets():
    """The bundled sample's texts and labels."""
    with SAMPLE_FILE.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [row["text"] for row in rows], [row["label"] for row in rows]


@pytest.fixture(scope="session")
def tagged(tickets):
    """Multi-label rows: every third text is two tickets joined."""
    texts, labels = tickets
    pairs = [(i, (7 * i + 1) % len(texts) if i % 3 == 0 else i) for i in range(len(texts))]
    return (
        [" ".join(texts[i] for i in dict.fromkeys(pair)) for pair in pairs],
        [sorted({labels[i] for i in pair}) for pair in pairs],
    )


@pytest.fixture(scope="session")
def trained(tickets, tagged):
    """A model of the given name, fitted once on the first 240 rows. Do not change it."""

    @cache
    def fit(model, multilabel=False):
        texts, labels = tagged if multilabel else tickets
        epochs = None if model in ("nbsvm", "tfidf-lr") else 8
        return TextClassifier(model, epochs=epochs).fit(texts[:240], labels[:240])

    return fit


@pytest.fixture(scope="session")
def saved(trained, tmp_path_factory):
    """The file of a `trained` model."""

    @cache
    def save(model, multilabel=False):
        path = tmp_path_factory.mktemp("models") / f"{model}.keras"
        trained(model, multilabel).save(path)
        return path

    return save


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The folder of a made-up encoder. Do not change it."""
    return write_encoder(tmp_path_factory.mktemp("tiny"))


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def lines(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Run a docsort command in this process, in the test's folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run_command(*arguments):
        capfd.readouterr()
        monkeypatch.setattr(sys, "argv", ["docsort", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return Result(stop.value.code, *capfd.readouterr())

    return run_command


@pytest.fixture
def python(tmp_path, monkeypatch):
    """Run a new Python process in the test's folder."""
    monkeypatch.delenv("TF_CPP_MIN_LOG_LEVEL", raising=False)  # Importing JAX sets it.

    def run_python(*arguments, stdin="", **environment):
        done = subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | environment,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )
        return Result(done.returncode, done.stdout, done.stderr)

    return run_python


@pytest.fixture
def table(tmp_path):
    """Write columns as a CSV file in the test's folder."""

    def write_table(name, **columns):
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
        return tmp_path / name

    return write_table


@pytest.fixture(scope="session")
def unpacked():
    """All that a model file holds, as bytes. Its members are deflated."""

    def unpack(path):
        with zipfile.ZipFile(path) as archive:
            return b"".join(map(archive.read, archive.namelist()))

    return unpack
