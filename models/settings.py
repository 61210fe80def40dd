"""What a user can choose about training. Anything left as None follows the model's recipe."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from docsort.common.errors import InputError
from docsort.models.architecture import LONGEST_WINDOW

MODELS = ("auto", "nbsvm", "tfidf-lr", "lsa-cnn", "kim-cnn", "scnn", "tscnn")
METRICS = ("accuracy", "macro-f1")
DEVICES = ("auto", "cpu", "gpu")
VECTORS = ("lsa", "random", "word2vec", "fasttext")
TEST_SIZE = 0.2


@dataclass(frozen=True)
class Settings:
    model: str = "auto"
    vectors: str | None = None
    windows: tuple[int, ...] | None = None
    epochs: int | None = None
    ndm_k: int = 1000
    ndm_zero_rate: float = 0.1
    metric: str = "accuracy"
    class_weight: str | None = None
    seed: int = 0
    device: str = "auto"
    mixed_precision: bool = False

    def __post_init__(self) -> None:
        """Check every value, and make it a plain one that JSON can hold."""
        _one_of("model", self.model, MODELS)
        _one_of("metric", self.metric, METRICS)
        _one_of("device", self.device, DEVICES)
        _one_of("class_weight", self.class_weight, ("balanced", None))
        if not (isinstance(self.ndm_zero_rate, Real) and 0 < self.ndm_zero_rate <= 1):
            raise InputError(f"ndm_zero_rate must be in (0, 1], not {self.ndm_zero_rate!r}.")
        plain = {
            "vectors": None if self.vectors is None else _vectors(self.vectors),
            "windows": None if self.windows is None else _windows(self.windows),
            "epochs": None if self.epochs is None else _whole("epochs", self.epochs, 1),
            "ndm_k": _whole("ndm_k", self.ndm_k, 1),
            "ndm_zero_rate": float(self.ndm_zero_rate),
            "seed": _whole("seed", self.seed, 0),
            "mixed_precision": bool(self.mixed_precision),
        }
        for name, value in plain.items():
            object.__setattr__(self, name, value)


def _one_of(name: str, value: Any, allowed: Collection[str | None]) -> None:
    if value not in allowed:
        raise InputError(f"{name} must be one of {', '.join(map(str, allowed))}, not {value!r}.")


def _whole(name: str, value: Any, lowest: int, highest: int = 2**32 - 1) -> int:
    if not isinstance(value, Integral) or not lowest <= int(value) <= highest:
        raise InputError(f"{name} must be a whole number, {lowest} to {highest:,}, not {value!r}.")
    return int(value)


def _vectors(value: Any) -> str:
    if value not in VECTORS and not Path(str(value)).is_file():
        raise InputError(f"vectors must be {', '.join(VECTORS)} or a file; there is no {value}.")
    return str(value)


def _windows(value: Any) -> tuple[int, ...]:
    if isinstance(value, str):
        sizes = [int(w) if w.isdecimal() else w for w in value.replace(",", " ").split()]
    else:
        sizes = list(value) if isinstance(value, Iterable) else [value]
    windows = tuple(_whole("Each of windows", size, 1, LONGEST_WINDOW) for size in sizes)
    if not windows or len(set(windows)) < len(windows):
        raise InputError(f"windows must be different sizes, such as 1,2,3, not {value!r}.")
    return windows
