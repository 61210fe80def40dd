"""How a model was trained."""

from dataclasses import asdict, dataclass, field
from typing import Any

from docsort.data.origin import Origin
from docsort.models.parts.base import PartReport


@dataclass(frozen=True)
class TrainingRecord:
    settings: dict[str, Any]  # The fields of `Settings`.
    class_sizes: list[int]
    validation_rows: int = 0
    folds: int = 0
    rarity_power: float = 0.0  # The share of each class's log frequency taken off its logit.
    parts: list[PartReport] = field(default_factory=list)
    indicators: bool = False  # Whether the labels came as a 0/1 matrix.
    origin: Origin | None = None  # None for a model that was fitted from Python.

    @property
    def history(self) -> list[dict[str, float]]:
        """The epochs of the first part that has any and is in the model."""
        return next((part.history for part in self.parts if part.weight and part.history), [])

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "TrainingRecord":
        nested: dict[str, Any] = {
            "settings": dict(values["settings"]),
            "parts": [PartReport(**part) for part in values["parts"]],
            "origin": values["origin"] and Origin.from_json(values["origin"]),
        }
        return cls(**values | nested)
