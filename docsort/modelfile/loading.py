"""Read a .keras file without Keras. No code from the file runs, and every array is checked."""

import io
import json
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path, PurePosixPath

import h5py
import numpy as np

from docsort.common.errors import InputError
from docsort.common.messages import listing
from docsort.data.limits import MAX_UNPACKED_BYTES
from docsort.modelfile import format_1
from docsort.modelfile.integrity import checksum, differences, outline
from docsort.modelfile.manifest import (
    BLEND_LAYER,
    CASCADE_LAYER,
    MANIFEST,
    Assets,
    Manifest,
    UnsupportedModelError,
)
from docsort.models.blend import Blend
from docsort.models.cascade import Cascade
from docsort.models.classifier import Classifier
from docsort.models.parts.base import Weights, check_floats, check_shapes
from docsort.models.parts.registry import PARTS

_DAMAGE: tuple[type[Exception], ...] = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(AttributeError, LookupError, TypeError, ValueError),
)


def read_classifier(path: str | Path) -> Classifier:
    if not Path(path).is_file():
        raise InputError(f"There is no model file {path}. Train one, or give its path.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError("it unpacks to more than any model does")
            classifier = _read(archive, Path(path).resolve().parent)
    except UnsupportedModelError as error:
        raise InputError(f"Cannot load {path}: {error}.") from error
    except PermissionError as error:
        raise InputError(f"Cannot load {path}: {error.strerror}.") from error
    except _DAMAGE as error:
        reason = " ".join(str(error).split())[:120]
        reason = f"it lacks {reason}" if isinstance(error, KeyError) else reason
        raise InputError(
            f"Cannot load {path}: it is cut short, damaged or not a .keras file ({reason})."
        ) from error
    classifier.record.warn_if_stale(str(path))
    return classifier


def read_manifest(assets: Assets, folder: Path = Path()) -> Manifest:
    values = json.loads(assets[MANIFEST])
    parse = format_1.migrate_manifest if values["format_version"] == 1 else Manifest.from_json
    return parse(values, assets, folder)


def _read(archive: zipfile.ZipFile, folder: Path) -> Classifier:
    names = map(PurePosixPath, archive.namelist())
    assets = {name.name: archive.read(str(name)) for name in names if _is_asset(name)}
    if MANIFEST not in assets:
        raise UnsupportedModelError("it was not made by docsort")
    config = json.loads(archive.read("config.json"))
    manifest, graph = read_manifest(assets, folder), outline(config)
    old = None if manifest.graph else json.loads(assets[MANIFEST])
    edits = format_1.graph_differences(old, graph) if old else differences(manifest.graph, graph)
    if edits:
        raise UnsupportedModelError(
            f"its Keras graph was edited ({listing(edits, 3)}), so docsort's scores would not be "
            "its own. Run it with keras.models.load_model, or use the original file"
        )
    weights = _weights(archive.read("model.weights.h5"))
    # Format 1 has no checksum, but only a model that was compiled can have been trained.
    if config.get("compile_config") if old else checksum(weights) != manifest.weights_checksum:
        stale = replace(manifest.record, calibrated=False, trained_further=True)
        manifest = replace(manifest, record=stale, policy=manifest.policy.unproven(), novelty=None)
    return _assemble(manifest, format_1.migrate_weights(old, weights) if old else weights)


def _is_asset(name: PurePosixPath) -> bool:
    return name.parts[:1] == ("assets",) and bool(name.suffix)


def _weights(data: bytes) -> Weights:
    """Keras files weights under each layer's class, and notes the layer's own name beside them."""
    with h5py.File(io.BytesIO(data), "r") as file:
        layers = _child(file, "layers")
        groups = [_child(_child(layers, name), "vars") for name in layers]
        return {
            group.attrs["name"]: [_array(_child(group, str(i))) for i in range(len(group))]
            for group in groups
            if len(group)
        }


def _child(group: h5py.Group, name: str) -> h5py.HLObject:
    if not isinstance(group.get(name, getlink=True), h5py.HardLink):
        raise ValueError(f"its weights lack {name!r}")
    return group[name]


def _array(dataset: h5py.Dataset) -> np.ndarray:
    """HDF5 can point at other files, run filters and promise more than it holds. Keras does not."""
    plain = not (dataset.external or dataset.is_virtual or dataset.chunks)
    numeric = dataset.dtype.kind == "f" or dataset.dtype in (np.int8, np.int16)
    if not plain or not numeric or dataset.id.get_storage_size() != dataset.nbytes:
        raise ValueError("its weights are not plain arrays")
    array = dataset[()]
    if array.dtype.kind == "i":
        return array
    bits = array.view(f"u{array.itemsize}")  # np.isfinite is slow on float16.
    infinite = np.array(np.inf, array.dtype).view(bits.dtype)
    if (bits & infinite).max(initial=0) == infinite:
        raise ValueError("its weights are not finite")
    return array


def _assemble(manifest: Manifest, weights: Weights) -> Classifier:
    classes, parts, rest = len(manifest.labels), [], dict(weights)
    for entry in manifest.parts:
        prefix = f"{entry.name}_"
        own = {n.removeprefix(prefix): rest.pop(n) for n in list(rest) if n.startswith(prefix)}
        kind = PARTS[entry.kind]
        if not kind.quantized:
            check_floats(own)
        parts.append(kind.from_state(entry.name, entry.featurizer, entry.config, own, classes))
    shapes: dict[str, list[tuple[int, ...]]] = {BLEND_LAYER: [(max(len(parts), 1),), (classes,)]}
    if manifest.gate:
        shapes[CASCADE_LAYER] = [(len(parts) - 1,), (classes,)]
    check_shapes(rest, shapes)
    check_floats(rest)
    return Classifier(
        parts,
        Blend(*rest[BLEND_LAYER]),
        manifest.policy,
        manifest.labels,
        manifest.record,
        manifest.lexicon,
        manifest.novelty,
        Cascade(Blend(*rest[CASCADE_LAYER]), manifest.gate) if manifest.gate else None,
    )
