"""One of the papers' networks alone: word ids in, probabilities out."""

import io
import json
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np

from docsort.features.onnx.graph import Graph
from docsort.features.rules import tokenising_rules
from docsort.models.classifier import Classifier
from docsort.models.devices import on_cpu
from docsort.models.onnx import to_probabilities
from docsort.models.parts.cnn.network import Network
from docsort.models.parts.cnn.onnx import network_logits
from docsort.models.parts.cnn.part import CnnPart

_OPSET, _OUTPUT = 15, "Identity:0"  # Programs that read these exports may depend on both.


def lone_network(classifier: Classifier) -> CnnPart | None:
    """The model's only part, if that is a network whose words `tokenising_rules` can find."""
    part, *others = classifier.parts
    if others or not isinstance(part, CnnPart):
        return None
    tokenizer = part.featurizer.tokenizer
    return None if tokenizer.keep_symbols or tokenizer.strip_replies else part


def write_network(
    classifier: Classifier, part: CnnPart, form: str, out: Path, description: Path
) -> None:
    policy = classifier.policy
    values = {
        "labels": classifier.labels,
        "multilabel": {"thresholds": policy.thresholds, "at_least_one": policy.at_least_one}
        if policy.multilabel
        else None,
        **tokenising_rules(part.featurizer.tokenizer, part.featurizer.vocabulary),
    }
    description.write_text(json.dumps(values, indent=1), encoding="utf-8")
    network = _blended(part.network, classifier)
    if form == "onnx":
        _write_onnx(network, policy.multilabel, out)
    else:
        _write_stock_layers(network, policy.multilabel, form, out)


def _blended(network: Network, classifier: Classifier) -> Network:
    """The blend of one part is multiplied into its last layer."""
    kernel, bias = network.weights["logits"]
    last = [classifier.blend.gains[0] * kernel, classifier.blend.logits([bias])]
    return Network(network.architecture, network.weights | {"logits": last})


def _write_onnx(network: Network, multilabel: bool, out: Path) -> None:
    op = Graph(_OPSET)
    logits = network_logits(network, op.input("ids", np.int32, ["texts", "length"]).astype("i8"))
    output = to_probabilities(logits, multilabel), np.float32, ("texts", network.classes)
    out.write_bytes(op.model({_OUTPUT: output}).SerializeToString())


def _write_stock_layers(network: Network, multilabel: bool, form: str, out: Path) -> None:
    with on_cpu(), redirect_stdout(io.StringIO()):
        from docsort.models.parts.cnn.graphs import stock_model

        model = stock_model(network, multilabel)
        model(np.ones((1, 1), np.int32))  # Export needs a model that has been called.
        if form == "keras":
            model.save(out)
        else:
            model.export(str(out), "tf_saved_model", verbose=False)
