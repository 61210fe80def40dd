"""Exported models in their two clients: agreement with `predict`, size, start-up and speed."""

import gettext
import logging
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from common import median_seconds, parser, print_table, read_split
from few_labels import Case

sys.path.append(str(Path(__file__).parents[1] / "tests" / "exporting"))

import client_runs

import docsort
from docsort.data.corpus import Corpus
from docsort.data.options import ReadOptions
from docsort.exporting.files import export
from docsort.models.classifier import Classifier
from docsort.predictions import prediction_rows

CLIENTS = "python", "onnxruntime-node"
AGREEMENT = "Texts", "Same label, Python", "JavaScript", "Same status", "MB"
SPEED = "First answer, Python", "JavaScript", "Texts a second, Python", "JavaScript", "`predict`"
LANGUAGES = "ar bn el fa he hi ja ka ko ru ta th tr vi zh_CN"
PROGRAMS = "Linux-PAM apt at-spi2-core dpkg gdk-pixbuf glib20 grep gtk20 shared-mime-info"
Rows = Iterator[list[Any]]


def messages() -> tuple[Corpus, Corpus]:
    """Debian's translations, at most 200 a language, labelled with the program that shows them."""
    rng, rows = np.random.default_rng(0), []
    for language in LANGUAGES.split():
        programs = {}
        for program in PROGRAMS.split():
            found = gettext.translation(program, "/usr/share/locale", [language], fallback=True)
            programs |= {x: program for key, x in getattr(found, "_catalog", {}).items() if key}
        rows += rng.permutation(sorted(programs.items()))[:200].tolist()
    texts, labels = map(list, zip(*rows, strict=True))
    corpus = Corpus(texts, labels, False, None, list(range(len(rows))), ReadOptions())
    training = np.arange(len(rows)) % 3 == 0
    return corpus.take(np.flatnonzero(training)), corpus.take(np.flatnonzero(~training))


def split_of(corpora: Path, name: str) -> tuple[Corpus, Corpus]:
    return messages() if name == "messages" else read_split(corpora / name)


class Model(NamedTuple):
    rows: Case
    name: str = "auto"
    encoder: bool = False
    strip_replies: bool = False
    test_rows: int = 3000
    timed_rows: int = 0

    @property
    def stem(self) -> str:
        """With every row and no option, it is the name that speed.py gives the same model."""
        options = [self.rows.labels] * (self.rows.labels != "all")
        options += [x for x in ("encoder", "strip_replies") if getattr(self, x)]
        return "-".join([self.name, self.rows.corpus, *options]).replace(" ", "_")

    def load(self, corpora: Path, folder: Path) -> Classifier:
        if not (path := folder / f"{self.stem}.keras").exists():
            train = split_of(corpora, self.rows.corpus)[0]
            model = docsort.TextClassifier(self.name, strip_replies=self.strip_replies)
            if self.name == "auto" and not self.encoder:
                model.set_params(encoder="none")
            if self.rows.names_only:
                model.set_params(classes=np.unique(train.labels).tolist()).fit([], None)
            else:
                train = self.rows.draw(train, 0)
                model.fit(train.texts, train.labels)
            model.save(path)
        return docsort.load(path).classifier_

    def texts(self, corpora: Path) -> list[str]:
        test = split_of(corpora, self.rows.corpus)[1]
        return test.take(np.random.default_rng(0).permutation(len(test))[: self.test_rows]).texts


MODELS = (
    Model(Case("20news"), test_rows=2000, timed_rows=500),
    Model(Case("agnews"), timed_rows=2000),
    Model(Case("massive_de", 20)),
    Model(Case("massive_ja", 20)),
    Model(Case("messages")),
    Model(Case("20news", rows=2000), "nbsvm", strip_replies=True, test_rows=2000),
    Model(Case("reuters", rows=2000), "nbsvm", test_rows=2000),
    Model(Case("clinc150", 5), encoder=True, test_rows=1000, timed_rows=300),
    Model(Case("massive_de", 5), encoder=True, test_rows=1000, timed_rows=300),
    Model(Case("massive_ja", 5), encoder=True, test_rows=1000),
    Model(Case("messages", 10), encoder=True, test_rows=1000),
    Model(Case("20news", rows=200), encoder=True, test_rows=200),
    Model(Case("clinc150", names_only=True), encoder=True, test_rows=500),
)


def agreement(classifier: Classifier, path: Path, texts: list[str]) -> list[str]:
    """The status is that of the client that agrees less."""
    expected = prediction_rows(classifier, texts)
    found = [client_runs.answers(client_runs.prepare(x, path), texts) for x in CLIENTS]
    labels, statuses = (
        [np.mean([a[key] == b[key] for a, b in zip(x, expected, strict=True)]) for x in found]
        for key in ("label", "status")
    )
    size = sum(file.stat().st_size for file in path.parent.glob(f"{path.name}*"))
    return [f"{len(texts):,}", *(f"{x:.2%}" for x in (*labels, min(statuses))), f"{size / 1e6:.1f}"]


def speed(classifier: Classifier, path: Path, texts: list[str]) -> list[str]:
    """A first answer takes a whole new process. A rate leaves that time out."""
    runs = [partial(client_runs.answers, client_runs.prepare(x, path)) for x in CLIENTS]
    firsts = [median_seconds(partial(run, texts[:1]), 5) for run in runs]
    seconds = [median_seconds(partial(run, texts)) - x for run, x in zip(runs, firsts, strict=True)]
    seconds.append(median_seconds(partial(prediction_rows, classifier, texts)))
    return [*(f"{x:.2f} s" for x in firsts), *(f"{len(texts) / x:,.0f}" for x in seconds)]


def rows_of(corpora: Path, models: list[Model], folder: Path, timed: bool) -> Rows:
    for model in models:
        classifier, texts = model.load(corpora, folder), model.texts(corpora)
        with tempfile.TemporaryDirectory() as temporary:
            path = export(classifier, "onnx-text", Path(temporary, "model.onnx"))[0]
            if timed:
                yield [model.stem, *speed(classifier, path, texts[: model.timed_rows])]
            else:
                yield [model.stem, *agreement(classifier, path, texts)]


if __name__ == "__main__":
    flags = parser(__doc__)
    flags.add_argument("table", choices=["agreement", "speed"])
    flags.add_argument("--only", nargs="+", choices=[model.stem for model in MODELS])
    flags.add_argument("--models", type=Path, help="keep and reuse the trained models here")
    given = flags.parse_args()
    if not all(map(client_runs.available, CLIENTS)):
        flags.error(client_runs.NEEDS_NODE)
    logging.disable(logging.WARNING)
    timed = given.table == "speed"
    chosen = [x for x in MODELS if x.stem in (given.only or [x.stem]) and x.timed_rows >= timed]
    with tempfile.TemporaryDirectory() as kept:
        rows = rows_of(given.corpora, chosen, given.models or Path(kept), timed)
        print_table(["Model", *(SPEED if timed else AGREEMENT)], rows)
