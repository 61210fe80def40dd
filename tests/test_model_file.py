import io
import json
import zipfile
from pathlib import Path

import h5py
import keras
import numpy as np
import pytest

import docsort
import docsort.layers
from docsort import InputError, TextClassifier
from docsort.modelfile.manifest import FORMAT_VERSION
from docsort.models.settings import MODELS

FIXTURES = Path(__file__).with_name("fixtures")
TEXTS = ["I want a refund", "", "the app crashes très vite"]


def test_a_fresh_process_gives_the_same_probabilities(trained, saved, python):
    models = [(model, False) for model in MODELS] + [("auto", True), ("scnn", True)]
    script = f"""
import json, sys
import numpy as np
import docsort
texts, paths = {TEXTS!a}, sys.argv[1:]
fast = [docsort.load(path).predict_proba(texts).tolist() for path in paths]
assert not {{"tensorflow", "keras", "onnxruntime", "polars"}} & set(sys.modules)
import keras, docsort.layers
models = [keras.models.load_model(path, safe_mode=True) for path in paths]
slow = [model.predict(np.array(texts, dtype=object), verbose=0).tolist() for model in models]
print(json.dumps([fast, slow]))
"""
    fast, slow = python("-c", script, *(saved(*model) for model in models)).json
    expected = [trained(*model).predict_proba(TEXTS).tolist() for model in models]
    assert fast == expected
    np.testing.assert_allclose(slow, expected, atol=1e-5)


def test_keras_can_save_a_loaded_model_again(trained, saved, tmp_path):
    model = keras.models.load_model(saved("auto"))
    assert model.get_layer("text").labels == trained("auto").classes_.tolist()
    model.save(tmp_path / "again.keras")
    again = docsort.load(tmp_path / "again.keras")
    assert (again.predict_proba(TEXTS) == trained("auto").predict_proba(TEXTS)).all()
    assert again.get_params() == trained("auto").get_params()


def test_non_ascii_words_load_in_an_ascii_locale(python, tmp_path):
    texts, labels = ["très vite", "今天 阴天", "Яя да"], ["é", "中", "я"]
    fitted = TextClassifier("lsa-cnn", epochs=2).fit(texts, labels)
    fitted.save(tmp_path / "m.keras")
    script = f"""
import keras, numpy as np, docsort, docsort.layers
slow = keras.models.load_model("m.keras").predict_on_batch(np.array({texts!a}, dtype=object))
print([docsort.load("m.keras").predict_proba({texts!a}).tolist(), slow.tolist()])
"""
    for found in python("-c", script, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0").json:
        np.testing.assert_allclose(found, fitted.predict_proba(texts), atol=1e-5)


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.keras")), ids=lambda path: path.stem)
def test_every_format_still_opens_whole(path):
    """Format 2's files have every kind of part, a cascade, novelty and a guaranteed threshold."""
    stored = json.loads((FIXTURES / f"{path.stem.rpartition('_')[0]}.json").read_bytes())
    texts, expected = stored["texts"], stored[path.name]
    loaded, graph = docsort.load(path), keras.models.load_model(path)
    assert list(loaded.predict(texts)) == expected["labels"]
    # A last bit can decide how an encoder's activation is rounded, and Keras does not round them.
    close = 0.02 if loaded.classifier_.parts[-1].kind == "encoder" else 1e-5
    for found in loaded.predict_proba(texts), graph.predict_on_batch(np.array(texts, dtype=object)):
        np.testing.assert_allclose(found, expected["probabilities"], atol=close)
    if "statuses" in expected:
        rows = loaded.decide(texts)
        assert [row["status"] for row in rows] == expected["statuses"]
        assert [row["novelty"] for row in rows] == pytest.approx(expected["novelty"], abs=0.02)


def test_there_are_files_of_every_format():
    versions = {int(path.name.split("_")[1]) for path in FIXTURES.glob("*.keras")}
    assert versions == set(range(1, FORMAT_VERSION + 1))


def test_a_file_holds_no_document_code_or_optimizer_state(saved, tickets, unpacked):
    data = unpacked(saved("auto"))
    assert not any(text.encode() in data for text in tickets[0])
    with zipfile.ZipFile(saved("auto")) as archive:
        assert b"Lambda" not in archive.read("config.json")
        assert "optimizer" not in h5py.File(io.BytesIO(archive.read("model.weights.h5")))


def altered(source, target, member, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name.endswith(member) else old.read(name))
    return target


def in_manifest(change):
    def rewrite(data):
        manifest = json.loads(data)
        change(manifest)
        return json.dumps(manifest)

    return "manifest.json", rewrite


def with_nan(data):
    buffer = io.BytesIO(data)
    with h5py.File(buffer, "r+") as file:
        file["layers/dense/vars/1"][0] = np.nan
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (in_manifest(lambda m: m.update(format_version=3)), "format version 3.*Upgrade"),
        (in_manifest(lambda m: m["vocabulary"].append("extra")), "do not match"),
        (in_manifest(lambda m: m["labels"].pop()), "do not match"),
        (in_manifest(lambda m: m["architecture"].update(windows=[9, 2, 1])), "do not match"),
        (in_manifest(lambda m: m["architecture"].update(windows=[-1])), "not valid"),
        (in_manifest(lambda m: m["ngrams"][0]["spec"].update(longest=10**9)), "damaged"),
        (in_manifest(lambda m: m.pop("tokenizer")), "damaged"),
        (in_manifest(lambda m: m["record"].update(data={"sha256": ""})), "lacks 'dataset'"),
        (("config.json", lambda _: b"not a graph"), "damaged"),
        (("ngrams_0.bin", lambda data: data + data), "damaged"),
        (("model.weights.h5", lambda data: data[: len(data) // 2]), "damaged"),
        (("model.weights.h5", with_nan), "not finite"),
    ],
)
def test_a_damaged_file_gets_one_line(tmp_path, damage, message):
    path = altered(FIXTURES / "format_1_single.keras", tmp_path / "m.keras", *damage)
    with pytest.raises(InputError, match=message) as error:
        docsort.load(path)
    assert "\n" not in str(error.value)


def test_truncated_foreign_and_missing_files(saved, write, tmp_path):
    with pytest.raises(InputError, match="cut short"):
        docsort.load(write("cut.keras", saved("nbsvm").read_bytes()[:5000]))
    keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)]).save(tmp_path / "other.keras")
    with pytest.raises(InputError, match="not made by docsort"):
        docsort.load(tmp_path / "other.keras")
    with pytest.raises(InputError, match="no model file"):
        docsort.load(tmp_path / "absent.keras")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda m: m["parts"][-1]["featurizer"]["vocabulary"].append("extra"), "do not match"),
        (lambda m: m["parts"][-1]["config"].update(filters=3), "do not match"),
        (lambda m: m["parts"][0]["arrays"].update(idf="<f8"), "not valid"),
        (lambda m: m["parts"].pop(0), "do not match"),
        (lambda m: m["labels"].pop(), "do not match"),
        (lambda m: m["parts"][0].update(kind="forest"), "unknown kind 'forest'. Upgrade"),
        (lambda m: m["policy"].update(thresholds=[0.5]), "thresholds"),
        (lambda m: m["record"].pop("class_sizes"), "damaged"),
    ],
)
def test_a_damaged_manifest_gets_one_line(saved, tmp_path, damage, message):
    path = altered(saved("auto"), tmp_path / "m.keras", *in_manifest(damage))
    with pytest.raises(InputError, match=message):
        docsort.load(path)


def negated(model):
    last = model.layers[-1]
    return keras.Model(model.input, keras.layers.Softmax()(keras.layers.Rescaling(-1)(last.input)))


def cut_short(model):
    return keras.Model(model.input, model.layers[-1].input)


def another_activation(model):
    model.layers[-1].activation = keras.activations.tanh
    return model


def wrapped(model):
    texts = keras.Input((), dtype="string")
    return keras.Model(texts, 1 - model(texts))


@pytest.mark.parametrize("edit", [negated, cut_short, another_activation, wrapped])
@pytest.mark.parametrize("version", [1, 2])
def test_an_edited_graph_is_refused(tmp_path, edit, version):
    source = FIXTURES / f"format_{version}_single.keras"
    edit(keras.models.load_model(source)).save(tmp_path / "edited.keras")
    with pytest.raises(InputError, match="graph was edited"):
        docsort.load(tmp_path / "edited.keras")


def test_a_saved_network_is_stock_layers_with_the_papers_penalty(saved):
    model = keras.models.load_model(saved("lsa-cnn"))
    convolutions = [layer for layer in model.layers if isinstance(layer, keras.layers.Conv1D)]
    assert [layer.kernel_size for layer in convolutions] == [(4,), (3,), (2,), (1,)]
    assert isinstance(model.get_layer("network_embedding"), keras.layers.Embedding)
    squares = sum(np.square(layer.get_weights()[0]).sum() for layer in convolutions)
    assert float(sum(model.losses)) == pytest.approx(1e-5 * squares, rel=1e-4)
