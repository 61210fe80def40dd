"""Whole models, run by the clients that `export` writes, against `predict`."""

import importlib.util
import json
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import client_runs
import numpy as np
import onnx
import onnxruntime
import pytest
from tiny_encoder import LIMIT, write_encoder

import docsort
from docsort import TextClassifier
from docsort.exporting.files import export
from docsort.features.documents import Documents
from docsort.models.training import blending, screening
from docsort.predictions import prediction_rows

SCRIPTS = {
    "parcel": "Größere Lieferung verspätet|Посылка не пришла|荷物が届きません|택배가 안 왔어요",
    "refund": "Οδός επιστροφής χρημάτων|أريد استرداد أموالي|मुझे पैसे वापस चाहिए|ขอคืนเงิน",
    "crash": "ｱﾌﾟﾘがｸﾗｯｼｭ|Ứng dụng bị lỗi|İOS uygulaması çöktü 😡|האפליקציה קורסת",
}
AWKWARD = [
    *"|".join(SCRIPTS.values()).upper().split("|"),
    *["", " ", "?!", "qzxv jkqw", "giraffe violin", "[SEP] refund [CLS]", "re\ud800fund"],
    'My <A href="x">PARCEL</a> is late, see https://example.com/refund &amp; pass\u00adword',
    "<style>p {refund: 0}</style>The ａｐｐ crashes <!-- invoice --> &#105;nvoice <!-- e\u0301",
    "My parcel is late 😀.\n\nOn Monday, billing@example.com wrote:\n> Your invoice is due",
    "The app crashes and I was charged twice for my parcel. " * 40,
    " ".join(f"unseen{i}" for i in range(500)),  # Some match a hash.
]
NAMES = ["linear", "network", "deep-tags", "cascade", "cascade-tags", "names", "cls", "old", "tags"]
IN_BROWSERS = ["linear", "cascade-tags"]  # WebAssembly is slow to start.


def with_policy(model, **changes):
    classifier = model.classifier_
    return replace(classifier, policy=replace(classifier.policy, **changes))


@pytest.fixture(scope="module")
def build(trained, tickets, tagged, tiny_encoder, tmp_path_factory):
    def cascade(texts, labels):
        """The tiny encoder knows nothing, so it is kept by force, and a loose gate is allowed."""
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(blending, "_FEWEST_ROWS_TO_DROP_A_PART", 1000)
            patch.setattr(screening, "_FEWEST_ROWS_FOR_A_CASCADE", 90)
            patch.setattr(screening, "_CERTAINTIES", [0.6])
            patch.setattr(screening, "_MOST_REGRET", 1)
            model = TextClassifier(encoder=tiny_encoder).fit(texts[:95], labels[:95])
        assert 0.1 < model.classifier_.forward(Documents(texts[200:])).early.mean() < 0.9
        return model.classifier_

    def linear():
        rows = [(text, name) for name, texts in SCRIPTS.items() for text in texts.split("|")]
        rows = [(f"{text} {i}", name) for text, name in rows for i in range(3)]
        texts, labels = zip(*rows, *list(zip(*tickets, strict=True))[:240], strict=True)
        model = TextClassifier("nbsvm", strip_replies=True).fit(texts, labels)
        shifts = np.linspace(-1, 1, len(model.classes_)).tolist()
        return with_policy(model, min_confidence=0.8, logit_adjustment=shifts, max_novelty=0.9)

    def pooled_by_cls():
        folder = write_encoder(tmp_path_factory.mktemp("cls"), "cls_token", "query: ")
        settings = {"max_seq_length": LIMIT, "do_lower_case": True}  # The clients then tokenise.
        (folder / "sentence_bert_config.json").write_text(json.dumps(settings))
        model = TextClassifier(encoder=folder, classes=["parcel", "app"])
        return model.fit(tickets[0][:60], None).classifier_

    def format_1(name):
        return docsort.load(Path(__file__).parents[1] / "fixtures" / name).classifier_

    names = TextClassifier(encoder=tiny_encoder, classes=["parcel", "invoice", "password"])
    return {
        "linear": linear,
        "network": lambda: trained("lsa-cnn").classifier_,
        "deep-tags": lambda: with_policy(trained("tscnn", True), at_least_one=False),
        "cascade": lambda: cascade(*tickets),
        "cascade-tags": lambda: cascade(*tagged),
        "names": lambda: names.fit([], None).classifier_,
        "cls": pooled_by_cls,
        "old": lambda: format_1("format_1_single.keras"),
        "tags": lambda: format_1("format_1_multi.keras"),
    }


@pytest.fixture(scope="module")
def exports(build, tmp_path_factory):
    """The classifier of one of `NAMES`, and the path of its graph."""

    @cache
    def exported(name):
        classifier, path = build[name](), tmp_path_factory.mktemp("export") / "model.onnx"
        export(classifier, "onnx-text", path)
        assert bool(json.loads(Path(f"{path}.json").read_bytes())["subwords"]) == (name == "cls")
        return classifier, path

    return exported


@pytest.mark.parametrize(
    ("name", "client"),
    [(name, x) for name in NAMES for x in client_runs.CLIENTS[: 3 if name in IN_BROWSERS else 2]],
)
def test_a_client_answers_as_predict_does(name, client, exports, tickets):
    if not client_runs.available(client):
        pytest.skip(client_runs.NEEDS_NODE)
    (classifier, path), texts = exports(name), tickets[0][240:] + AWKWARD
    if classifier.parts[-1].precise:  # As the export, it then has no 8-bit activations.
        classifier = replace(
            classifier, parts=[*classifier.parts[:-1], classifier.parts[-1].precise]
        )
    found = client_runs.answers(client_runs.prepare(client, path), texts)
    probabilities = [row.pop("probabilities") for row in found]
    np.testing.assert_allclose(probabilities, classifier.score(texts).probabilities, atol=2e-3)
    step = 1 / len(classifier.novelty.references) if classifier.novelty else 0
    for row, expected in zip(found, prediction_rows(classifier, texts), strict=True):
        assert row.pop("novelty") == pytest.approx(expected.pop("novelty"), abs=step + 1e-6)
        assert row.pop("confidence") == pytest.approx(expected.pop("confidence"), abs=2e-3)
        assert row == expected


@pytest.mark.parametrize("name", NAMES)
def test_a_graph_is_valid_and_standard(name, exports):
    model = onnx.load(exports(name)[1])
    onnx.checker.check_model(model, full_check=True)
    assert [opset.domain for opset in model.opset_import] == [""]


@pytest.mark.parametrize("name", ["linear", "cascade"])
def test_a_runtime_unpacks_the_tables_once_and_not_for_each_text(name, exports, tmp_path):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(tmp_path / "loaded.onnx")
    onnxruntime.InferenceSession(exports(name)[1], options)

    def repeated(graph, constants):
        constants = constants | {tensor.name for tensor in graph.initializer}
        for node in graph.node:
            if set(node.input) <= constants and node.op_type not in ("Identity", "Loop"):
                yield node.op_type
            for attribute in node.attribute:
                yield from repeated(attribute.g, constants)

    assert list(repeated(onnx.load(tmp_path / "loaded.onnx").graph, set())) == []


def test_the_graph_names_labels_and_gives_every_status(exports, tickets, tmp_path):
    classifier = exports("linear")[0]
    export(classifier, "onnx", tmp_path / "m.onnx")
    spec = importlib.util.spec_from_file_location("client", tmp_path / "docsort_client.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    client, texts = module.Classifier(tmp_path / "m.onnx"), tickets[0][240:] + AWKWARD
    expected = prediction_rows(classifier, texts)
    assert len({row["status"] for row in expected}) == 4
    for text, row in zip(texts, expected, strict=True):
        (labels,) = client.session.run(["labels"], client.inputs(text))
        assert labels.tolist() == ([row["label"]] if row["status"] == "ok" else [])


def test_an_encoders_licence_goes_with_its_weights(exports):
    path = exports("names")[1]
    assert "cc0-1.0" in json.loads(Path(f"{path}.json").read_bytes())["notice"]
    assert "cc0-1.0" in onnx.load(path).doc_string


def test_an_export_holds_no_word_of_the_training_texts(run, saved, trained, tmp_path):
    result = run("export", saved("auto"), "--out", "m.onnx")
    assert (result.status, result.out) == (0, ""), result.err
    names = ["docsort_client.mjs", "docsort_client.py", "m.onnx", "m.onnx.json"]
    assert sorted(path.name for path in tmp_path.iterdir()) == names
    assert b"parcel" not in b"".join((tmp_path / name).read_bytes() for name in names)
    assert (
        json.loads(Path("m.onnx.json").read_text())["labels"] == trained("auto").classes_.tolist()
    )


def test_a_failed_export_leaves_the_previous_one(run, saved, tmp_path):
    run("export", saved("tfidf-lr"), "--out", "m.onnx")
    (tmp_path / "docsort_client.mjs").unlink()
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    (tmp_path / "docsort_client.mjs").mkdir()
    assert "a folder" in run("export", saved("nbsvm"), "--out", "m.onnx").err
    assert {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()} == before
    assert "a client" in run("export", saved("nbsvm"), "--out", "docsort_client.py").err


def test_the_manuals_javascript_runs(run, saved, tmp_path):
    if not client_runs.available("onnxruntime-node"):
        pytest.skip(client_runs.NEEDS_NODE)
    run("export", saved("auto"), "--out", "model.onnx")
    manual = (Path(__file__).parents[2] / "docs" / "export.md").read_text(encoding="utf-8")
    (tmp_path / "example.mjs").write_text(re.findall(r"```js\n(.*?)```", manual, re.S)[0])
    client_runs.prepare("onnxruntime-node", tmp_path / "model.onnx")
    assert client_runs.output(["node", "example.mjs"]) == "billing ok\n"
