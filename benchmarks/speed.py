"""Every speed ratio, with peak memory. Each side runs in its own process. Linux only."""

import os
import statistics
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import training_speed
from common import (
    DOCSORT,
    in_new_process,
    median_seconds,
    parser,
    print_table,
    read_split,
    run_command,
)

import docsort

CORPORA = ("20news", "imdb", "agnews")
NETWORKS = ("lsa-cnn", "kim-cnn", "tscnn")
PREDICTORS = ("nbsvm", "lsa-cnn", "auto")
KERAS = {"buckets": True, "padded": False}
_DIMENSIONS = 20  # fastText's.
# One epoch predicts as fast as ten.
_FLAGS = {"lsa-cnn": ["--epochs", "1"], "auto": ["--encoder", "none"]}
HEADINGS = [
    "What",
    "Corpus",
    "Against",
    "Cores",
    "docsort",
    "Theirs",
    "Ratio",
    "Peak MB, ours / theirs",
]
Side = tuple[float, float]  # A figure, and peak MB.
Rows = Iterator[list[str]]


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Processes started within have only `count` cores, for the threads of every library."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[-count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def row(what: str, corpus: Path, against: str, ours: Side, theirs: Side, unit: str) -> list[str]:
    ratio = theirs[0] / ours[0] if unit == "s" else ours[0] / theirs[0]
    shown = [f"{x:.3g} s" if unit == "s" else f"{x:,.0f} {unit}" for x in (ours[0], theirs[0])]
    cores, peaks = len(os.sched_getaffinity(0)), f"{ours[1]:,.0f} / {theirs[1]:,.0f}"
    return [what, corpus.name, against, str(cores), *shown, f"**{ratio:.1f}×**", peaks]


def training(
    corpus: Path, networks: list[str], rivals: list[str], device: str, mixed_precision: bool
) -> Rows:
    for model in networks:
        work = in_new_process(training_speed.prepare, model, corpus)[0]
        ours = in_new_process(training_speed.ours, work, device, mixed_precision)
        for name in rivals:
            theirs = max(
                in_new_process(training_speed.plain, work, KERAS[name], onednn)
                for onednn in (False, True)
            )
            yield row(f"Train `{model}`", corpus, f"Keras, {name}", ours, theirs, "docs/s")


def model_file(model: str, corpus: Path, folder: Path) -> Path:
    path = folder / f"{model}-{corpus.name}.keras"
    if not path.exists():
        flags = _FLAGS.get(model, [])
        run_command(*DOCSORT, "train", "--model", model, "--data", corpus, "--out", path, *flags)
    return path


def _train_fasttext(corpus: Path, path: Path) -> None:
    from rivals import FastText

    train = read_split(corpus)[0]
    FastText(epochs=1, dimensions=_DIMENSIONS).fit(train.texts, train.labels).save(path)


def _predictions_a_second(corpus: Path, path: Path) -> float:
    test = read_split(corpus)[1]
    if path.suffix == ".keras":
        model: Any = docsort.load(path)
    else:
        from rivals import FastText

        model = FastText.load(path)
    return len(test) / median_seconds(lambda: model.predict(test.texts), repeats=5)


def prediction(corpus: Path, models: list[str], cores: list[int], folder: Path) -> Rows:
    paths = {model: model_file(model, corpus, folder) for model in models}
    if not (rival := folder / f"fasttext-{corpus.name}.bin").exists():
        in_new_process(_train_fasttext, corpus, rival)
    against = f"fastText, {_DIMENSIONS} dimensions"
    for count in cores:
        with on_cores(count):
            theirs = in_new_process(_predictions_a_second, corpus, rival)
            for model, path in paths.items():
                ours = in_new_process(_predictions_a_second, corpus, path)
                yield row(f"Predict `{model}`", corpus, against, ours, theirs, "docs/s")


def _seconds_to_fit(corpus: Path, ours: bool) -> float:
    from rivals import ScikitLearn, characters, words

    train = read_split(corpus)[0]
    model: Any = docsort.TextClassifier("nbsvm") if ours else ScikitLearn(words(3), characters(3))
    return median_seconds(lambda: model.fit(train.texts, train.labels), 3 if ours else 1)


def fitting(corpus: Path) -> Rows:
    ours, theirs = (in_new_process(_seconds_to_fit, corpus, side) for side in (True, False))
    yield row("Fit `nbsvm`", corpus, "scikit-learn", ours, theirs, "s")


def start_up(corpus: Path, folder: Path) -> Rows:
    path, text = model_file("auto", corpus, folder), "The shuttle reached orbit"
    script = (
        "import sys, keras, numpy, docsort.layers; "
        "keras.models.load_model(sys.argv[1]).predict(numpy.array(sys.argv[2:], dtype=object))"
    )
    sides: list[Any] = []
    for command in (*DOCSORT, "predict"), (sys.executable, "-c", script):
        runs = [run_command(*command, path, text) for _ in range(3)]
        sides.append(tuple(map(statistics.median, zip(*runs, strict=True))))
    yield row("New process, one text, `auto`", corpus, "Keras' loader", sides[0], sides[1], "s")


if __name__ == "__main__":
    options = parser(__doc__)
    parts = ["training", "fitting", "prediction", "start-up"]
    options.add_argument("--parts", nargs="+", choices=parts, default=parts)
    options.add_argument("--only", nargs="+", default=CORPORA, metavar="CORPUS")
    options.add_argument("--networks", nargs="+", choices=NETWORKS, default=NETWORKS)
    options.add_argument("--keras", nargs="+", choices=KERAS, default=list(KERAS))
    options.add_argument("--predictors", nargs="+", choices=PREDICTORS, default=PREDICTORS)
    one_and_all = sorted({1, len(os.sched_getaffinity(0))})
    options.add_argument("--cores", nargs="+", type=int, default=one_and_all, help="for prediction")
    options.add_argument("--device", choices=["cpu", "gpu"], default="cpu", help="for training")
    options.add_argument("--mixed-precision", action="store_true")
    options.add_argument("--models", type=Path, help="keep and reuse the trained models here")
    given = options.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        models = given.models or Path(temporary)
        models.mkdir(parents=True, exist_ok=True)
        measures = {
            "training": lambda corpus: training(
                corpus, given.networks, given.keras, given.device, given.mixed_precision
            ),
            "fitting": fitting,
            "prediction": lambda corpus: prediction(corpus, given.predictors, given.cores, models),
            "start-up": lambda corpus: start_up(corpus, models),
        }
        print_table(
            HEADINGS,
            (
                r
                for part in given.parts
                for name in given.only
                for r in measures[part](given.corpora / name)
            ),
        )
