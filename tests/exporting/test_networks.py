import re
from pathlib import Path

import numpy as np
import pytest

from docsort.features.stop_words import ENGLISH_STOP_WORDS

TEXTS = [
    "",
    "refund",
    'My <a href="x">PARCEL</a> is late, see https://example.com/refund &amp; pass\u00adword',
    "The ａｐｐ crashes 今天 &#105;nvoice e\u0301 " * 30,
    " ".join(f"unseen{i}" for i in range(500)),  # Some match a hash.
    " ".join(ENGLISH_STOP_WORDS),
]
RUNTIMES = """
import keras, onnxruntime, tensorflow as tf
def run_onnx(path, ids):
    session = onnxruntime.InferenceSession(path)
    assert [output.name for output in session.get_outputs()] == ["Identity:0"]
    return session.run(None, {"ids": ids})[0]
runtimes = {
    "keras": lambda path, ids: keras.models.load_model(path).predict_on_batch(ids),
    "savedmodel": lambda path, ids: (model := tf.saved_model.load(path)).serve(ids).numpy(),
    "onnx": lambda path, ids: run_onnx(path, ids),
}
found = []
for path in sys.argv[1:]:
    rules = json.load(open(path + ".json"))
    probabilities = runtimes[path.split(".")[1]](path, encode(TEXTS, rules))
    found.append([rules["labels"], probabilities.tolist()])
print(json.dumps(found))
"""


def test_exports_run_without_docsort_by_the_manuals_recipe(run, python, saved, trained):
    manual = (Path(__file__).parents[2] / "docs" / "export.md").read_text(encoding="utf-8")
    recipe = next(
        code for code in re.findall(r"```python\n(.*?)```", manual, re.S) if "def encode" in code
    )
    exports = {
        f"{model}.{form}": (model, multilabel)
        for model, multilabel in (("lsa-cnn", False), ("tscnn", True))
        for form in ("keras", "savedmodel", "onnx")
    }
    for path, model in exports.items():
        result = run("export", saved(*model), "--format", path.split(".")[1], "--out", path)
        assert (result.status, result.out) == (0, ""), result.err
    script = (
        f"import json, sys; sys.modules['docsort'] = None; TEXTS = {TEXTS!a}\n{recipe}{RUNTIMES}"
    )
    for (labels, found), model in zip(
        python("-c", script, *exports).json, exports.values(), strict=True
    ):
        assert labels == trained(*model).classes_.tolist()
        np.testing.assert_allclose(found, trained(*model).predict_proba(TEXTS), atol=1e-5)


@pytest.mark.parametrize("model", ["auto", "nbsvm", "tfidf-lr"])
def test_other_models_are_refused_stock_layers_with_the_reason(run, saved, model, tmp_path):
    result = run("export", saved(model), "--format", "keras", "--out", "m.keras")
    assert (result.status, list(tmp_path.iterdir())) == (2, [])
    assert "n-grams" in result.err


def test_an_export_never_replaces_its_model_or_a_folder(run, saved, tmp_path):
    model = saved("lsa-cnn")
    assert "overwrite an input" in run("export", model, "--format", "keras", "--out", model).err
    assert "a folder" in run("export", model, "--format", "savedmodel", "--out", tmp_path).err
