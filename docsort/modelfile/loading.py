"""Read a .keras file without Keras. No code from the file runs, and every array is checked."""

import io
import zipfile
import zlib
from pathlib import Path, PurePosixPath

import h5py
import numpy as np

from docsort.common.errors import InputError
from docsort.data.limits import MAX_UNPACKED_BYTES
from docsort.modelfile.manifest import (
    MANIFEST,
    Manifest,
    NewerFormatError,
    from_assets,
    linear_name,
)
from docsort.models.architecture import Weights
from docsort.models.classifier import Classifier
from docsort.models.linear import LinearModel
from docsort.models.network import Network

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
_DAMAGE += (AttributeError, LookupError, TypeError, ValueError)  # type: ignore[assignment]


def check_model_path(path: str | Path) -> None:
    """Keras opens no other name."""
    if Path(path).suffix != ".keras":
        raise InputError(f"A model's file name must end in .keras, unlike {path}.")


def read_classifier(path: str | Path) -> Classifier:
    if not Path(path).is_file():
        raise InputError(f"There is no model file {path}. Train one, or give its path.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError("it unpacks to more than any model does")
            names = [PurePosixPath(name) for name in archive.namelist()]
            assets = {n.name: archive.read(str(n)) for n in names if _is_asset(n)}
            if MANIFEST in assets:
                return _assemble(from_assets(assets), _weights(archive.read("model.weights.h5")))
    except NewerFormatError as error:
        raise InputError(f"Cannot load {path}: {error}.") from error
    except PermissionError as error:
        raise InputError(f"Cannot load {path}: {error.strerror}.") from error
    except _DAMAGE as error:
        reason = " ".join(str(error).split())[:120]
        raise InputError(
            f"Cannot load {path}: it is cut short, damaged or not a .keras file ({reason})."
        ) from error
    raise InputError(f"Cannot load {path}: it was not made by docsort.")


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
    if not plain or dataset.dtype.kind != "f" or dataset.id.get_storage_size() != dataset.nbytes:
        raise ValueError("its weights are not plain arrays")
    array = dataset[()]
    bits = array.view(f"u{array.itemsize}")  # np.isfinite is slow on float16.
    infinite = np.array(np.inf, array.dtype).view(bits.dtype)
    if (bits & infinite).max(initial=0) == infinite:
        raise ValueError("its weights are not finite")
    return array


def _assemble(manifest: Manifest, weights: Weights) -> Classifier:
    """The kernels check no bounds, so the shapes must be those that the manifest implies."""
    featuriser, architecture = manifest.featuriser, manifest.architecture
    classes, network = len(manifest.labels), None
    expected = architecture.shapes(len(featuriser.vocabulary), classes) if architecture else {}
    names = [linear_name(i) for i in range(len(featuriser.ngrams))]
    for name, ngrams in zip(names, featuriser.ngrams, strict=True):
        table = (len(ngrams), 1 if classes == 2 and not manifest.decision else classes)
        expected[name] = [table, (classes,), (classes,), table][: max(len(weights[name]), 3)]
    if not expected or expected != {n: [a.shape for a in arrays] for n, arrays in weights.items()}:
        raise ValueError("its weights do not match its vocabulary and labels")
    linears = [LinearModel(*weights.pop(name)) for name in names]
    if architecture:
        weights = {n: [a.astype(np.float32, copy=False) for a in w] for n, w in weights.items()}
        network = Network(architecture, weights)
    return Classifier(
        featuriser, linears, network, manifest.labels, manifest.decision, manifest.record
    )
