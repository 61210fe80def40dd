"""A trained model as one functional Keras graph, and as one .keras file."""

from pathlib import Path

import keras

from docsort.data.write.atomic import replace_atomically
from docsort.layers import LinearScores, TextFeatures
from docsort.modelfile.loading import check_model_path
from docsort.modelfile.manifest import linear_name, to_assets
from docsort.models.classifier import Classifier
from docsort.models.graphs import fast_logits, set_weights, with_probabilities


def keras_model(classifier: Classifier) -> keras.Model:
    """Raw text in, probabilities out."""
    text_layer = TextFeatures(len(classifier.linears), name="text")
    text_layer.set_assets(to_assets(classifier))
    texts = keras.Input((), dtype="string", name="texts")
    features = text_layer(texts)
    parts, weights = [], {}
    for block, linear in enumerate(classifier.linears):
        layer = LinearScores([list(w.shape) for w in linear.weights], name=linear_name(block))
        weights[layer.name] = linear.weights
        parts.append(layer(features[2 + 3 * block : 5 + 3 * block]))
    if network := classifier.network:
        weights |= network.weights
        sizes = len(classifier.featuriser.vocabulary), len(classifier.labels)
        parts.append(fast_logits(network.architecture, *sizes, features[:2], seed=0))
    logits = keras.layers.Add()(parts) if len(parts) > 1 else parts[0]
    model = keras.Model(texts, with_probabilities(logits, classifier.multilabel), name="docsort")
    set_weights(model, weights)
    return model


def write_classifier(classifier: Classifier, path: str | Path) -> None:
    """Replace `path` only once the whole file is on disk."""
    check_model_path(path)
    with replace_atomically(path) as temporary:
        keras_model(classifier).save(temporary)
