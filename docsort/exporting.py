"""A network in stock layers on word ids, for runtimes that do not have docsort."""

import io
import json
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from docsort.common.errors import InputError
from docsort.data.write.atomic import replace_atomically
from docsort.features.rules import tokenising_rules
from docsort.modelfile.names import check_model_path
from docsort.models.classifier import Classifier
from docsort.models.devices import on_cpu
from docsort.models.parts.cnn.network import Network
from docsort.models.parts.cnn.part import CnnPart


def description_path(out: Path) -> Path:
    return out.with_name(out.name + ".json")


def export(classifier: Classifier, form: str, out: Path) -> None:
    """Write the network to `out` and, beside it, its vocabulary, tokenising rules and labels."""
    part, policy = classifier.parts[0], classifier.policy
    if (
        classifier.parts[1:]
        or not isinstance(part, CnnPart)
        or part.featurizer.tokenizer.keep_symbols
    ):
        raise InputError(
            "Only lsa-cnn, kim-cnn, scnn and tscnn can be exported. The other models read hashed "
            "n-grams or symbols, for which stock layers have no input. Use docsort serve for them."
        )
    if form == "keras":
        check_model_path(out)
    description = {
        "labels": classifier.labels,
        "multilabel": {"thresholds": policy.thresholds, "at_least_one": policy.at_least_one}
        if policy.multilabel
        else None,
        **tokenising_rules(part.featurizer.tokenizer, part.featurizer.vocabulary),
    }
    with (
        replace_atomically(description_path(out)) as beside,
        replace_atomically(out) as temporary,
        on_cpu(),
    ):
        beside.write_text(json.dumps(description, indent=1), encoding="utf-8")
        model = _stock_model(part.network, classifier)
        with redirect_stdout(io.StringIO()):
            if form == "keras":
                model.save(temporary)
            else:
                name = {"savedmodel": "tf_saved_model", "onnx": "onnx"}[form]
                model.export(str(temporary), name, verbose=False)


def _stock_model(network: Network, classifier: Classifier) -> Any:
    """The blend of one part is multiplied into its last layer."""
    from docsort.models.parts.cnn.graphs import stock_model

    kernel, bias = network.weights["logits"]
    last = [classifier.blend.gains[0] * kernel, classifier.blend.logits([bias])]
    blended = Network(network.architecture, network.weights | {"logits": last})
    model = stock_model(blended, classifier.multilabel)
    model(np.ones((1, 1), np.int32))  # Export needs a model that has been called.
    return model
