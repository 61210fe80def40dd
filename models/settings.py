"""What a user can choose about training.

An option is declared here and nowhere else: the estimator's arguments and the flags of `train` are
these fields. One left as None follows the model's recipe.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from docsort.common.defaults import LONGEST_WINDOW, NDM_ZERO_RATE
from docsort.common.errors import InputError
from docsort.common.messages import listing
from docsort.common.options import declaration, option
from docsort.data.labels import Label, label_key

# The keys of `RECIPES`, for --help, which should not wait for numba.
MODELS = ("auto", "nbsvm", "tfidf-lr", "lsa-cnn", "kim-cnn", "scnn", "tscnn")
METRICS = ("accuracy", "macro-f1")
DEVICES = ("auto", "cpu", "gpu")
EFFORTS = ("normal", "high")
VECTORS = ("lsa", "random", "word2vec", "fasttext")

Check = Callable[[str, Any], Any]


def _one_of(allowed: Collection[str]) -> Check:
    def check(name: str, value: Any) -> str:
        if not isinstance(value, str) or value not in allowed:
            raise InputError(f"{name} must be one of {', '.join(allowed)}, not {value!r}.")
        return value

    return check


def _whole(lowest: int, highest: int = 2**32 - 1) -> Check:
    def check(name: str, value: Any) -> int:
        if not isinstance(value, Integral) or not lowest <= int(value) <= highest:
            raise InputError(
                f"{name} must be a whole number, {lowest} to {highest:,}, not {value!r}."
            )
        return int(value)

    return check


def _number(interval: str, holds: Callable[[float], bool]) -> Check:
    def check(name: str, value: Any) -> float:
        if not (isinstance(value, Real) and holds(float(value))):
            raise InputError(f"{name} must be a number in {interval}, not {value!r}.")
        return float(value)

    return check


_POSITIVE = _number("(0, infinity)", lambda x: 0 < x < math.inf)


def _class_weight(name: str, value: Any) -> str | dict[Label, float]:
    if not isinstance(value, Mapping):
        return _one_of(["balanced"])(name, value)
    labels = [label.item() if hasattr(label, "item") else label for label in value]
    weights = [_POSITIVE(f"Each of {name}", weight) for weight in value.values()]
    return dict(zip(labels, weights, strict=True))


def _vectors(name: str, value: Any) -> str | Path:
    if value in VECTORS:
        return str(value)
    if not Path(str(value)).is_file():
        raise InputError(f"{name} must be {', '.join(VECTORS)} or a file; there is no {value}.")
    return Path(value)


def _encoder(name: str, value: Any) -> str | Path:
    """A folder wins over a name on the hub that is spelled alike."""
    if value in ("auto", "none"):
        return str(value)
    if isinstance(value, str | Path) and value and Path(value).is_dir():
        return Path(value)
    if not (isinstance(value, str) and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*(@[\w.-]+)?", value)):
        raise InputError(
            f"{name} must be auto, none, a folder or a name on Hugging Face, such as "
            f"intfloat/e5-small-v2; there is no folder {value!r}."
        )
    return value


def _classes(name: str, value: Any) -> dict[Label, str]:
    pairs: list[tuple[Any, Any]] = []
    if isinstance(value, str | Path):
        from docsort.data.read.classes import read_classes

        pairs += read_classes(Path(value))
    elif isinstance(value, Iterable):
        pairs += value.items() if isinstance(value, Mapping) else ((label, "") for label in value)
    pairs = [(label.item() if hasattr(label, "item") else label, text) for label, text in pairs]
    if not pairs or not all(isinstance(a, Label) and isinstance(b, str) for a, b in pairs):
        raise InputError(f"{name} must give some names, or names and their descriptions.")
    counts = Counter(label_key(label) for label, _ in pairs)
    if repeated := [label for label, _ in pairs if counts[label_key(label)] > 1]:
        raise InputError(f"{name} gives a class more than once: {listing(repeated)}.")
    return dict(pairs)


def _windows(name: str, value: Any) -> tuple[int, ...]:
    if isinstance(value, str):
        sizes = [int(w) if w.isdecimal() else w for w in value.replace(",", " ").split()]
    else:
        sizes = list(value) if isinstance(value, Iterable) else [value]
    windows = tuple(_whole(1, LONGEST_WINDOW)(f"Each of {name}", size) for size in sizes)
    if not windows or len(set(windows)) < len(windows):
        raise InputError(f"{name} must be different sizes, such as 1,2,3, not {value!r}.")
    return windows


@dataclass(eq=False, repr=False)
class Options:
    """The options as given, unchecked, as scikit-learn wants an estimator's."""

    model: str = option("auto", "NAME", f"One of {', '.join(MODELS)}.", check=_one_of(MODELS))
    _: KW_ONLY
    metric: str = option(
        "accuracy",
        "|".join(METRICS),
        "What the choices on validation rows serve.",
        check=_one_of(METRICS),
    )
    class_weight: str | Mapping[Label, float] | None = option(
        None,
        "balanced",
        "Make every class weigh the same in training.",
        typed_as=str | None,
        check=_class_weight,
    )
    encoder: str | Path = option(
        "auto",
        "auto|none|NAME|DIR",
        "The pretrained sentence encoder. It is downloaded once.",
        typed_as=str,
        check=_encoder,
    )
    effort: str = option(
        "normal",
        "|".join(EFFORTS),
        "high lifts the limits on the tokens that an encoder reads and is tuned on.",
        check=_one_of(EFFORTS),
    )
    classes: str | Path | Sequence[Label] | Mapping[Label, str] | None = option(
        None,
        "FILE",
        "Class names, or names and descriptions, for an encoder. They are enough to train on.",
        typed_as=str | None,
        check=_classes,
    )
    strip_replies: bool = option(
        False, "", "Ignore quoted replies and signatures.", check=lambda _, value: bool(value)
    )
    vectors: str | Path | None = option(
        None,
        "KIND|FILE",
        f"A network's word vectors: {', '.join(VECTORS)} or a file.",
        typed_as=str | None,
        check=_vectors,
    )
    windows: Sequence[int] | str | None = option(
        None, "SIZES", "A network's windows, such as 1,2,3.", typed_as=str | None, check=_windows
    )
    epochs: int | None = option(None, "N", "A network's passes over the rows.", check=_whole(1))
    filters: int | None = option(
        None, "N", "A network's filters for each window.", check=_whole(1, 4096)
    )
    dimensions: int | None = option(
        None, "N", "The size of a network's word vectors.", check=_whole(2, 4096)
    )
    dropout: float | None = option(
        None,
        "RATE",
        "A network's dropout, on its pooled features.",
        check=_number("[0, 1)", lambda x: 0 <= x < 1),
    )
    l2: float | None = option(
        None,
        "WEIGHT",
        "A network's L2 penalty, on its convolutions.",
        check=_number("[0, 1]", lambda x: 0 <= x <= 1),
    )
    batch_size: int | None = option(None, "N", "A network's rows in a step.", check=_whole(1))
    learning_rate: float | None = option(None, "RATE", "A network's step size.", check=_POSITIVE)
    max_words: int | None = option(
        None, "N", "The most words that a network knows.", check=_whole(1)
    )
    cost: float | None = option(None, "C", "LIBLINEAR's C, for linear parts.", check=_POSITIVE)
    ndm_k: int | None = option(
        None, "N", "The words that tscnn keeps for a class; by default, enough.", check=_whole(1)
    )
    ndm_zero_rate: float = option(
        NDM_ZERO_RATE,
        "RATE",
        "What NDM divides by in place of zero.",
        check=_number("(0, 1]", lambda x: 0 < x <= 1),
    )
    device: str = option("auto", "|".join(DEVICES), "Where networks train.", check=_one_of(DEVICES))
    mixed_precision: bool = option(
        False, "", "On a GPU, convolve in bfloat16.", check=lambda _, value: bool(value)
    )
    tensorboard: str | Path | None = option(
        None,
        "DIR",
        "Write a network's curves here, for TensorBoard.",
        typed_as=str | None,
        check=lambda _, value: Path(value),
    )


@dataclass(kw_only=True)
class Settings(Options):
    """The options as checked, plain values, and the seed."""

    seed: int = option(0, "N", "The same seed gives the same splits and model.", check=_whole(0))

    def __post_init__(self) -> None:
        for field in fields(self):
            value, check = getattr(self, field.name), declaration(field).check
            if check and not (value is None and field.default is None):
                setattr(self, field.name, check(field.name, value))

    @property
    def class_names(self) -> list[Label]:
        """Those that `classes` gives."""
        return list(self.classes) if isinstance(self.classes, Mapping) else []

    def for_parts(self) -> dict[str, Any]:
        """The options that differ from their defaults, less those that every model reads."""
        return {
            field.name: value
            for field in fields(self)
            if (value := getattr(self, field.name)) != field.default
            and field.name not in ("model", "metric", "class_weight", "seed")
        }
