"""The part of a model file that is not weights: the text layer's assets.

`manifest.json` holds the format version, labels, tokenising rules, words and training record.
`ngrams_N.bin` holds block N's keys (uint64) and then its IDF weights (float32), little-endian.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from docsort.common.errors import InputError
from docsort.data.labels import Label
from docsort.features.featuriser import Featuriser
from docsort.features.ngrams import NgramSpec, TfidfNgrams
from docsort.features.tokens import Tokenizer
from docsort.features.vocabulary import Vocabulary
from docsort.models.architecture import Architecture
from docsort.models.classifier import Classifier, Decision

FORMAT_VERSION = 1
MANIFEST = "manifest.json"


class NewerFormatError(InputError):
    pass


@dataclass(frozen=True)
class Manifest:
    featuriser: Featuriser
    architecture: Architecture | None
    labels: list[Label]
    decision: Decision | None
    record: dict[str, Any]


def linear_name(block: int) -> str:
    """The name of the layer that scores this block of n-grams."""
    return f"linear_{block}"


def to_assets(classifier: Classifier) -> dict[str, bytes]:
    featuriser = classifier.featuriser
    manifest = {
        "format_version": FORMAT_VERSION,
        "labels": classifier.labels,
        "decision": classifier.decision and asdict(classifier.decision),
        "record": classifier.record,
        "architecture": classifier.network and asdict(classifier.network.architecture),
        "tokenizer": asdict(featuriser.tokenizer),
        "vocabulary": featuriser.vocabulary.words,
        "ngrams": [
            {"spec": asdict(block.spec), "vocabulary": block.vocabulary.words}
            for block in featuriser.ngrams
        ],
    }
    assets = {MANIFEST: json.dumps(manifest, separators=(",", ":")).encode()}
    for i, block in enumerate(featuriser.ngrams):
        arrays = block.keys.astype("<u8"), block.idf.astype("<f4")
        assets[f"ngrams_{i}.bin"] = b"".join(array.tobytes() for array in arrays)
    return assets


def from_assets(assets: Mapping[str, bytes]) -> Manifest:
    """Raises KeyError, TypeError or ValueError if the assets are damaged."""
    manifest = json.loads(assets[MANIFEST])
    if (version := manifest["format_version"]) > FORMAT_VERSION:
        raise NewerFormatError(
            f"it has format version {version}, and this docsort reads up to {FORMAT_VERSION}. "
            "Upgrade docsort"
        )
    ngrams = [
        _ngrams(block, assets[f"ngrams_{i}.bin"]) for i, block in enumerate(manifest["ngrams"])
    ]
    tokenizer = Tokenizer(**manifest["tokenizer"])
    _check_words(tokenizer.stop_words)
    labels = manifest["labels"]
    if not labels or not all(isinstance(label, Label) for label in labels):
        raise ValueError("the labels are not strings or numbers")
    decision = manifest["decision"] and Decision(**manifest["decision"])
    if decision and np.array(decision.thresholds, float).shape != (len(labels),):
        raise ValueError("the thresholds do not match the labels")
    return Manifest(
        Featuriser(tokenizer, ngrams, Vocabulary(_check_words(manifest["vocabulary"]))),
        manifest["architecture"] and Architecture(**manifest["architecture"]),
        labels,
        decision,
        dict(manifest["record"]),
    )


def _ngrams(block: dict[str, Any], data: bytes) -> TfidfNgrams:
    size, rest = divmod(len(data), 12)
    keys, idf = np.frombuffer(data, "<u8", size), np.frombuffer(data, "<f4", size, 8 * size)
    if rest or not keys.all() or not ((idf > 0) & (idf < 100)).all():
        raise ValueError("the n-grams are not valid")
    vocabulary = Vocabulary(_check_words(block["vocabulary"]))
    return TfidfNgrams(NgramSpec(**block["spec"]), vocabulary, keys.copy(), idf.copy())


def _check_words(words: Any) -> list[str]:
    if not isinstance(words, list) or not set(map(type, words)) <= {str}:
        raise ValueError("a vocabulary is not a list of words")
    return words
