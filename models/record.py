"""How a model was trained."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from docsort.common.messages import log
from docsort.data.options import ReadOptions
from docsort.data.origin import Origin
from docsort.data.paths import absolute_path, relative_path
from docsort.features.copies import Fingerprints
from docsort.models.parts.base import PartReport


@dataclass(frozen=True)
class TrainingRecord:
    settings: dict[str, Any]  # The fields of `Settings`.
    class_sizes: list[int]
    validation_rows: int = 0
    folds: int = 0
    calibrated: bool = False
    trained_further: bool = False  # Whether Keras has changed the weights since docsort wrote them.
    rarity_power: float = 0.0  # The share of each class's log frequency taken off its logit.
    early_share: float = 0.0  # Of the validation rows, those that the cascade answers.
    parts: list[PartReport] = field(default_factory=list)
    indicators: bool = False  # Whether the labels came as a 0/1 matrix.
    text_columns: list[str] | None = None  # Those of the DataFrame that it was fitted on.
    fingerprints: Fingerprints | None = None  # Of every row that it learned or was tuned on.
    written_forms: dict[str, str] = field(default_factory=dict)  # Of phrases, by their tokens.
    origin: Origin | None = None  # None for a model that was fitted from Python.

    @property
    def history(self) -> list[dict[str, float]]:
        """The epochs of the first part that has any and is in the model."""
        return next((part.history for part in self.parts if part.weight and part.history), [])

    @property
    def columns(self) -> ReadOptions:
        """How the training rows were read, which is how others should be where they fit it."""
        if self.origin:
            return self.origin.columns
        return ReadOptions(
            tuple(self.text_columns or ()), exact_labels=self.settings.get("exact_labels")
        )

    def warn_if_stale(self, name: str) -> None:
        if self.trained_further:
            log.warning(
                f"{name} was trained further in Keras. docsort does not know on which rows, so it "
                "cannot tell when they flatter a score."
            )
        if not self.calibrated:
            log.warning(
                f"{name} is not calibrated: its confidence is not the chance of being right. "
                "In Python, its calibrate(X, y) mends that with rows that it has not seen."
            )

    def to_json(self, folder: Path) -> dict[str, Any]:
        """Paths are relative to the model's `folder`."""
        return vars(self) | {
            "settings": {name: _stored(value, folder) for name, value in self.settings.items()},
            "parts": list(map(asdict, self.parts)),
            "fingerprints": self.fingerprints and asdict(self.fingerprints),
            "origin": self.origin and self.origin.to_json(folder),
        }

    @classmethod
    def from_json(cls, values: dict[str, Any], folder: Path) -> TrainingRecord:
        nested: dict[str, Any] = {
            "settings": {name: _restored(x, folder) for name, x in values["settings"].items()},
            "parts": [PartReport(**part) for part in values["parts"]],
            "fingerprints": values["fingerprints"] and Fingerprints(**values["fingerprints"]),
            "origin": values["origin"] and Origin.from_json(values["origin"], folder),
        }
        return cls(**values | nested)


def _stored(value: Any, folder: Path) -> Any:
    if isinstance(value, Path):
        return {"path": relative_path(str(value), folder)}
    return {"pairs": list(value.items())} if isinstance(value, dict) else value  # Keys keep types.


def _restored(value: Any, folder: Path) -> Any:
    if not isinstance(value, dict):
        return value
    return absolute_path(value["path"], folder) if "path" in value else dict(value["pairs"])
