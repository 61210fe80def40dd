"""Prune a model until its file has a given size."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from docsort.common.errors import InputError
from docsort.common.progress import track
from docsort.modelfile.saving import save
from docsort.models.blend import Blend
from docsort.models.classifier import Classifier

_UNITS = {"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 2**10, "mib": 2**20, "gib": 2**30}
_SMALLEST_SHARE = 0.002
_SHARE_FOR_A_NETWORK = 0.05
_TRIES = 7
_FULL_ENOUGH = 0.96
_SPARE_BYTES = 256  # For a threshold, and other notes that are added afterwards.


def parse_size(text: str) -> int:
    """
    >>> parse_size("2MB"), parse_size("1.5 MiB"), parse_size("500k")
    (2000000, 1572864, 500000)
    """
    found = re.fullmatch(r"\s*([0-9]{0,12}\.?[0-9]{1,12})\s*([kmg]i?|(?=b))b?\s*", text.lower())
    if not found:
        raise InputError(f"--max-size is a number and a unit, such as 2MB or 500kB, not {text!r}.")
    return int(float(found[1]) * _UNITS[f"{found[2]}b"])


def file_size(classifier: Classifier, folder: Path) -> int:
    """If it were saved in `folder`."""
    with tempfile.TemporaryDirectory() as scratch:
        save(classifier, path := Path(scratch, "model.keras"), folder)
        return path.stat().st_size


def shrunk(classifier: Classifier, share: float) -> Classifier:
    """With that share of each part's weights. Below 1, its confidence is no longer calibrated."""
    smaller = replace(classifier, parts=[part.shrunk(share) for part in classifier.parts])
    # A network's filters take the same room however few words it has.
    kept = [i for i, part in enumerate(smaller.parts) if part.kind != "cnn"]
    return keeping(smaller, kept) if kept and share < _SHARE_FOR_A_NETWORK else smaller


def keeping(classifier: Classifier, kept: list[int]) -> Classifier:
    """With only the parts in those places."""
    if len(kept) == len(classifier.parts):
        return classifier
    blend = Blend(classifier.blend.gains[kept], classifier.blend.shifts)
    return replace(classifier, parts=[classifier.parts[i] for i in kept], blend=blend, cascade=None)


def largest_share(classifier: Classifier, size: int, folder: Path) -> float:
    """The `share` with which its file all but fills `size` bytes."""
    room, share, fits, too_large = size - _SPARE_BYTES, 1.0, 0.0, np.inf
    with track("Fitting the size", _TRIES) as advance:
        for attempt in range(1, _TRIES + 1):
            found = file_size(shrunk(classifier, share), folder)
            advance(1)
            if found > room and share == _SMALLEST_SHARE:
                raise InputError(
                    f"This model cannot be made smaller than {(found + _SPARE_BYTES) / 1e6:.3g}MB. "
                    "Raise --max-size."
                )
            fits, too_large = (share, too_large) if found <= room else (fits, share)
            if fits == 1 or _FULL_ENOUGH * room <= found <= room:
                break
            share = max(share * (0.98 * room / found) ** (1 + attempt / 3), _SMALLEST_SHARE)
            if not fits < share < too_large:
                share = float(np.sqrt(fits * too_large))
            if not fits and attempt == _TRIES - 1:
                share = _SMALLEST_SHARE
    return fits
