"""The part of a model file that is not weights: the text layer's assets.

`manifest.json` holds the fields of `Manifest` and the format version. Each flat array of a part's
featurizer is a file `PART.ARRAY.bin`, whose dtype the manifest gives.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from docsort.common.errors import InputError
from docsort.data.labels import Label
from docsort.models.cascade import Gate
from docsort.models.lexicon import Lexicon
from docsort.models.novelty import Novelty
from docsort.models.parts.base import Config, Featurizer
from docsort.models.parts.registry import PARTS
from docsort.models.policy import Policy
from docsort.models.record import TrainingRecord

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
TEXT_LAYER, BLEND_LAYER, CASCADE_LAYER = "text", "blend", "cascade"

Assets = Mapping[str, bytes]


class UnsupportedModelError(InputError):
    """A file that is whole, but that this docsort must not score."""


@dataclass(frozen=True)
class PartEntry:
    kind: str
    name: str
    featurizer: Featurizer
    config: Config


@dataclass(frozen=True)
class Manifest:
    labels: list[Label]
    policy: Policy
    record: TrainingRecord
    parts: list[PartEntry]
    graph: Config  # The `outline` of the Keras graph that docsort built.
    weights_checksum: int | None
    lexicon: Lexicon | None = None
    novelty: Novelty | None = None
    gate: Gate | None = None  # The cascade's.

    def to_assets(self, folder: Path) -> dict[str, bytes]:
        assets: dict[str, bytes] = {}
        parts = []
        for part in self.parts:
            config, arrays = part.featurizer.state()
            assets |= {f"{part.name}.{name}.bin": array.tobytes() for name, array in arrays.items()}
            dtypes = {name: array.dtype.str for name, array in arrays.items()}
            parts.append(vars(part) | {"featurizer": config, "arrays": dtypes})
        values = vars(self) | {
            "format_version": FORMAT_VERSION,
            "policy": asdict(self.policy),
            "record": self.record.to_json(folder),
            "parts": parts,
            "lexicon": self.lexicon and self.lexicon.to_json(),
            "novelty": self.novelty and asdict(self.novelty),
        }
        return assets | {MANIFEST: json.dumps(values, separators=(",", ":")).encode()}

    @classmethod
    def from_json(cls, values: dict[str, Any], assets: Assets, folder: Path) -> Manifest:
        """Raises LookupError, TypeError or ValueError if it is damaged."""
        if (version := values["format_version"]) > FORMAT_VERSION:
            raise UnsupportedModelError(
                f"it has format version {version}, and this docsort reads up to {FORMAT_VERSION}. "
                "Upgrade docsort"
            )
        labels = values["labels"]
        if not labels or not all(isinstance(label, Label) for label in labels):
            raise ValueError("the labels are not strings or numbers")
        lexicon, novelty, gate = map(values.get, ("lexicon", "novelty", "gate"))
        if (novelty or gate) and not lexicon:
            raise KeyError("lexicon")
        return cls(
            labels,
            Policy.from_json(values["policy"], len(labels)),
            TrainingRecord.from_json(values["record"], folder),
            [_part_entry(part, assets) for part in values["parts"]],
            values["graph"],
            values["weights_checksum"],
            lexicon and Lexicon.from_json(lexicon),
            novelty and Novelty.from_json(novelty),
            gate and Gate(*map(float, gate)),
        )


def _part_entry(values: dict[str, Any], assets: Assets) -> PartEntry:
    kind, name = values["kind"], values["name"]
    if kind not in PARTS:
        raise UnsupportedModelError(f"it has a part of the unknown kind {kind!r}. Upgrade docsort")
    arrays = {
        key: np.frombuffer(assets[f"{name}.{key}.bin"], dtype)
        for key, dtype in values["arrays"].items()
    }
    featurizer = PARTS[kind].featurizer_type.from_state(values["featurizer"], arrays)
    return PartEntry(kind, name, featurizer, values["config"])
