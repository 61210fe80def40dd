"""A trained model as one functional Keras graph, and as one .keras file."""

import zipfile
import zlib
from pathlib import Path

import keras

from docsort.data.write.atomic import replace_atomically
from docsort.modelfile.integrity import checksum, outline_of
from docsort.modelfile.keras_layers import BlendLogits, EarlyExit, TextInputs
from docsort.modelfile.manifest import BLEND_LAYER, CASCADE_LAYER, TEXT_LAYER, Manifest, PartEntry
from docsort.modelfile.names import check_model_path
from docsort.models.classifier import Classifier
from docsort.models.devices import on_cpu
from docsort.models.keras_weights import set_weights

_DEFLATE_LEVEL = 4
_SMALL_MEMBER = 1 << 22  # Bytes.
_SAMPLES, _SAMPLE_BYTES = 64, 1 << 13
_WORTH_IT = 0.7  # What deflating must leave at most. Trained floats and an encoder keep more.


def keras_model(classifier: Classifier, folder: Path = Path()) -> keras.Model:
    """Raw text in, probabilities out. The paths that it records are relative to `folder`."""
    model, entries = _graph(classifier), []
    weights = {BLEND_LAYER: [classifier.blend.gains, classifier.blend.shifts]}
    if cascade := classifier.cascade:
        weights[CASCADE_LAYER] = [cascade.blend.gains, cascade.blend.shifts]
    for part in classifier.parts:
        config, own = part.state()
        weights |= {f"{part.name}_{name}": arrays for name, arrays in own.items()}
        entries.append(PartEntry(part.kind, part.name, part.featurizer, config))
    set_weights(model, weights)
    manifest = Manifest(
        classifier.labels,
        classifier.policy,
        classifier.record,
        entries,
        outline_of(model),
        checksum(weights),
        classifier.lexicon,
        classifier.novelty,
        cascade.gate if cascade else None,
    )
    model.get_layer(TEXT_LAYER).set_assets(manifest.to_assets(folder))
    return model


def write_classifier(classifier: Classifier, path: str | Path) -> None:
    """Replace `path` only once the whole file is on disk."""
    check_model_path(path)
    with replace_atomically(path) as temporary:
        save(classifier, temporary, Path(path).resolve().parent)


def save(classifier: Classifier, path: Path, folder: Path) -> None:
    """As Keras does, but with the members deflated where that pays for the time to inflate them."""
    stored = path.with_suffix(".stored.keras")
    with on_cpu():
        keras_model(classifier, folder).save(stored)
    with zipfile.ZipFile(stored) as source, zipfile.ZipFile(path, "w") as target:
        for member in source.infolist():
            data = source.read(member)
            method = zipfile.ZIP_DEFLATED if _deflates_well(data) else zipfile.ZIP_STORED
            target.writestr(member, data, method, _DEFLATE_LEVEL)
    stored.unlink()


def _deflates_well(data: bytes) -> bool:
    starts = range(0, len(data), max(len(data) // _SAMPLES, _SAMPLE_BYTES))
    sample = b"".join(data[start : start + _SAMPLE_BYTES] for start in starts)
    return len(data) < _SMALL_MEMBER or len(zlib.compress(sample, 1)) < _WORTH_IT * len(sample)


def _graph(classifier: Classifier) -> keras.Model:
    parts = classifier.parts
    outputs = [list(kind) for part in parts for kind in part.featurizer.inputs.values()]
    outputs += [["float32", (None,)]] if classifier.cascade else []  # The lexicon's coverage.
    texts = keras.Input((), dtype="string", name="texts")
    tensors = iter(TextInputs(outputs, name=TEXT_LAYER)(texts))
    logits = [p.keras_logits({name: next(tensors) for name in p.featurizer.inputs}) for p in parts]
    blended = BlendLogits(name=BLEND_LAYER, dtype="float32")(logits)
    if classifier.cascade:
        quick = BlendLogits(name=CASCADE_LAYER, dtype="float32")(logits[:-1])
        gate = classifier.cascade.gate
        choose = EarlyExit(*gate, classifier.multilabel, name="early_exit", dtype="float32")
        blended = choose([quick, next(tensors), blended])
    activation = "sigmoid" if classifier.multilabel else "softmax"
    last = keras.layers.Activation(activation, name="probabilities", dtype="float32")
    return keras.Model(texts, last(blended), name="docsort")
