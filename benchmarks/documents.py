"""bbc as a mix of PDF, Word, e-mail and HTML files: its accuracy, and the cost of reading it."""

import email
import logging
import multiprocessing
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import parse
from zipfile import ZipFile

import pypdfium2
from common import DOCSORT, median_seconds, parser, print_table, read_split, run_command
from selectolax.lexbor import LexborHTMLParser

from docsort import TextClassifier
from docsort.data.corpus import Corpus
from docsort.data.options import ReadOptions
from docsort.data.read.documents import read_documents

sys.path.append(str(Path(__file__).parents[1] / "tests" / "models"))
import sample_files

_KINDS = ("pdf", "docx", "eml", "html")
_TIMED_FILES = 2_000


def write_files(rows: Corpus, folder: Path, first: int) -> list[Path]:
    """The kinds take turns, so that none tells the label."""
    files = []
    for number, text in enumerate(rows.texts, first):
        kind = _KINDS[number % len(_KINDS)]
        files.append(folder / f"{number:05}.{kind}")
        files[-1].write_bytes(getattr(sample_files, kind)(text))
    return files


def docsort_texts(folder: Path) -> list[str]:
    return [text for batch in read_documents(folder, ReadOptions()) for text in batch.texts]


def bare_text(file: Path) -> str:
    """The least that each library can be asked to do."""
    if file.suffix == ".pdf":
        with pypdfium2.PdfDocument(file) as pages:
            return "\n".join(page.get_textpage().get_text_bounded() for page in pages)
    if file.suffix == ".docx":
        with ZipFile(file) as archive:
            return " ".join(parse(archive.open("word/document.xml")).getroot().itertext())
    if file.suffix == ".eml":
        message = email.message_from_bytes(file.read_bytes())
        return f"{message['subject']}\n{message.get_payload(decode=True).decode()}"
    return LexborHTMLParser(file.read_bytes()).body.text()


def bare_on_every_core(files: list[Path]) -> list[str]:
    with multiprocessing.get_context("fork").Pool() as pool:
        return pool.map(bare_text, files)


def accuracies(train: Corpus, test: Corpus, texts: list[str]) -> Iterator[list[str]]:
    forms = {"Plain text": train.texts + test.texts, "Files": texts}
    for name, own in forms.items():
        model = TextClassifier("nbsvm").fit(own[: len(train)], train.labels)
        scores = (model.score(form[len(train) :], test.labels) for form in forms.values())
        yield [name, *(f"{100 * score:.2f}" for score in scores)]


def timings(files: list[Path], model: Path) -> Iterator[list[str]]:
    folder, out = files[0].parent, model.with_name("sorted")
    predict = *DOCSORT, "predict", model, "--data", folder
    for name, work in {
        "The libraries alone, one core": lambda: list(map(bare_text, files)),
        "The libraries alone, every core": lambda: bare_on_every_core(files),
        "docsort's reading": lambda: docsort_texts(folder),
        "`docsort predict`": lambda: run_command(*predict),
        "With `--copy-to`": lambda: (run_command(*predict, "--copy-to", out), shutil.rmtree(out)),
    }.items():
        yield [name, f"{median_seconds(work):.2f}"]


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    train, test = read_split(parser(__doc__).parse_args().corpora / "bbc")
    with tempfile.TemporaryDirectory() as scratch:
        (inbox := Path(scratch, "inbox")).mkdir()
        files = write_files(train, inbox, 0) + write_files(test, inbox, len(train))
        headings = ["Trained on", f"{len(test)} plain texts", "The same as files"]
        print_table(headings, accuracies(train, test, docsort_texts(inbox)))
        for file in files[_TIMED_FILES:]:
            file.unlink()
        model = Path(scratch, "model.keras")
        TextClassifier("nbsvm").fit(train.texts, train.labels).save(model)
        print_table([f"{_TIMED_FILES:,} files", "Seconds"], timings(files[:_TIMED_FILES], model))
