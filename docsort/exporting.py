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
from docsort.modelfile.loading import check_model_path
from docsort.models.classifier import Classifier
from docsort.models.network import Network


def description_path(out: Path) -> Path:
    return out.with_name(out.name + ".json")


def export(classifier: Classifier, form: str, out: Path) -> None:
    """Write the network to `out` and, beside it, its vocabulary, tokenising rules and labels."""
    tokenizer, network = classifier.featuriser.tokenizer, classifier.network
    if not network or classifier.linears or tokenizer.keep_symbols:
        raise InputError(
            "Only lsa-cnn, kim-cnn, scnn and tscnn can be exported. The other models read hashed "
            "n-grams or symbols, for which stock layers have no input. Use docsort serve for them."
        )
    if form == "keras":
        check_model_path(out)
    description = {
        "labels": classifier.labels,
        "multilabel": classifier.decision and vars(classifier.decision),
        **tokenising_rules(tokenizer),
        "vocabulary": classifier.featuriser.vocabulary.words,
    }
    with replace_atomically(description_path(out)) as beside, replace_atomically(out) as temporary:
        beside.write_text(json.dumps(description, indent=1), encoding="utf-8")
        model = _stock_model(network, classifier.multilabel)
        with redirect_stdout(io.StringIO()):
            if form == "keras":
                model.save(temporary)
            else:
                name = {"savedmodel": "tf_saved_model", "onnx": "onnx"}[form]
                model.export(str(temporary), name, verbose=False)


def _stock_model(network: Network, multilabel: bool) -> Any:
    import keras

    from docsort.models.graphs import stock_graph, with_probabilities

    graph = stock_graph(network.architecture, network.weights)
    model = keras.Model(graph.input, with_probabilities(graph.output, multilabel))
    model(np.ones((1, 1), np.int32))  # Export needs a model that has been called.
    return model
