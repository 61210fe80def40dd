"""Migrate format 1, which has fixed slots for linear parts and a network, to today's format.

Its blend is multiplied into its weights, its network's weights are packed, and `ngrams_N.bin` holds
a linear part's keys (uint64) and then its IDF weights (float32).
"""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from docsort.modelfile.manifest import BLEND_LAYER, Assets, Manifest
from docsort.models.parts.base import Config, Weights, check_shapes
from docsort.models.parts.cnn.architecture import Architecture
from docsort.models.parts.cnn.layouts import unpack
from docsort.models.parts.linear.part import pack_keys

NETWORK = "network"


def migrate_manifest(old: dict[str, Any], old_assets: Assets, folder: Path) -> Manifest:
    parts: list[Config] = []
    assets: dict[str, bytes] = {}
    tokenizer = {"tokenizer": old["tokenizer"] | {"keep_scripts": True}}
    for i, block in enumerate(old["ngrams"]):
        name, data = f"linear_{i}", old_assets[f"ngrams_{i}.bin"]
        keys = len(data) // 12 * 8
        packed = pack_keys(np.frombuffer(data[:keys], "<u8")).tobytes()
        assets |= {f"{name}.keys.bin": packed, f"{name}.idf.bin": data[keys:]}
        if not (block["vocabulary"] or old["architecture"]):
            block = block | {"vocabulary": old["vocabulary"]}
        entry = {"featurizer": tokenizer | block, "arrays": {"keys": "|u1", "idf": "<f4"}}
        parts.append({"kind": "linear", "name": name, "config": {}} | entry)
    if old["architecture"]:
        entry = {"featurizer": tokenizer | {"vocabulary": old["vocabulary"]}, "arrays": {}}
        parts.append({"kind": "cnn", "name": NETWORK, "config": old["architecture"]} | entry)
    values = {
        "policy": old["decision"] or {},
        "record": _record(old["record"]),
        "parts": parts,
        "graph": {},
        "weights_checksum": None,
    }
    return Manifest.from_json(old | values, assets, folder)


def migrate_weights(old: dict[str, Any], old_weights: Weights) -> Weights:
    rest, classes = dict(old_weights), len(old["labels"])
    weights = {f"linear_{i}_logits": rest.pop(f"linear_{i}") for i in range(len(old["ngrams"]))}
    gains = np.ones(len(weights) + bool(old["architecture"]), np.float32)
    if old["architecture"]:
        architecture = Architecture(**old["architecture"])
        check_shapes(rest, architecture.shapes(len(old["vocabulary"]), classes))
        rest = {f"{NETWORK}_{name}": arrays for name, arrays in unpack(architecture, rest).items()}
    return weights | rest | {BLEND_LAYER: [gains, np.zeros(classes, np.float32)]}


def graph_differences(old: dict[str, Any], found: Config) -> list[str]:
    """Format 1 has no outline, but its manifest implies each layer and activation."""
    linears, last = len(old["ngrams"]), "sigmoid" if old["decision"] else "softmax"
    expected = ["InputLayer", "TextFeatures", *["LinearScores"] * linears, f"Activation {last}"]
    expected += ["Add"] * (linears + bool(old["architecture"]) > 1)
    if shape := old["architecture"] and Architecture(**old["architecture"]):
        expected += ["WindowPool"] * shape.channels + ["Concatenate"] * (shape.channels > 1)
        expected += [f"Activation {shape.activation}", "Dense linear"]
        expected += ["Dropout"] * bool(shape.dropout)
        expected += ["UnitNormalization", "Dense relu"] * bool(shape.hidden)
    surplus = Counter(
        f"{layer['class']} {layer['settings'].get('activation', '')}".strip()
        for layer in found["layers"].values()
    )
    surplus.subtract(expected)
    return [layer for layer, count in surplus.items() if count]


def _record(old: dict[str, Any]) -> dict[str, Any]:
    parts = [
        {
            "name": part["name"],
            "weight": part["weight"],
            "choices": {key: x for key, x in part.items() if key not in ("name", "weight")},
            "history": old["history"] if part["name"] == "network" else [],
        }
        for part in old["parts"]
    ]
    # Only tscnn read k, and None is now the default.
    unread = {} if old["settings"]["model"] == "tscnn" else {"ndm_k": None}
    return {
        "settings": old["settings"] | unread,
        "class_sizes": old["class_sizes"],
        "validation_rows": old["validation"]["rows"],
        "calibrated": old["validation"]["rows"] > 0,
        "folds": old["validation"]["folds"],
        "rarity_power": old["validation"]["tilt"],
        "parts": parts,
        "indicators": old.get("indicators", False),
        "fingerprints": None,
        "origin": old.get("data"),
    }
