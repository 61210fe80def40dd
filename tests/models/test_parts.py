"""The contract that every kind of part keeps, and that a new kind needs nothing else."""

import json
import pickle
import re
from dataclasses import dataclass
from itertools import chain

import keras
import numpy as np
import pytest

import docsort
import docsort.layers
from docsort.features.documents import Documents
from docsort.features.kernels.ragged import Ragged, offsets_of
from docsort.models.keras_weights import set_weights
from docsort.models.parts import base
from docsort.models.parts.registry import PARTS
from docsort.models.recipes import RECIPES, WORD_SVM, Recipe
from docsort.models.settings import MODELS

TEXTS = ["I want a refund!", "", "zzqx", "the <b>app</b> crashes très vite, the app", "parcel"]
CLASSES = 5


class Vowels(base.Featurizer):
    """Counts of single letters: its tokens are not those of the other parts."""

    inputs = {"counts": ("float32", (None, 5))}  # noqa: RUF012

    def matches(self, text):
        return list(re.finditer("[aeiou]", text))

    def keras_inputs(self, documents):
        counts = [[text.count(vowel) for vowel in "aeiou"] for text in documents.texts]
        return {"counts": np.array(counts, np.float32).reshape(-1, 5)}

    def known(self, documents, rows):
        return np.zeros(len(rows), bool)

    def state(self):
        return {}, {}

    @classmethod
    def from_state(cls, config, arrays):
        return cls()


@dataclass
class VowelPart(base.Part):
    kind = "vowels"
    featurizer_type = Vowels

    name: str
    featurizer: Vowels
    kernel: np.ndarray

    def forward(self, documents):
        counts = self.featurizer.keras_inputs(documents)["counts"]
        return base.Activations((counts[:, :, None] * self.kernel).sum(axis=1), None)

    def attribute(self, documents, activations, directions):
        rows = list(map(self.featurizer.matches, documents.texts))
        values = [
            self.kernel["aeiou".index(match[0])] @ direction
            for row, direction in zip(rows, directions, strict=True)
            for match in row
        ]
        spans = np.array([match.span() for match in chain(*rows)], np.int32).reshape(-1, 2)
        return base.Attribution(Ragged(np.array(values), offsets_of(map(len, rows))), spans)

    def candidate_phrases(self, per_class):
        return list("aeiou")

    def keras_logits(self, inputs):
        dense = keras.layers.Dense(self.kernel.shape[1], use_bias=False, name=f"{self.name}_dense")
        return dense(inputs["counts"])

    def state(self):
        return {}, {"dense": [self.kernel]}

    @classmethod
    def from_state(cls, name, featurizer, config, weights, classes):
        base.check_shapes(weights, {"dense": [(5, classes)]})
        return cls(name, featurizer, weights["dense"][0])


class VowelTrainer(base.PartTrainer):
    def __init__(self, job):
        self.job = job

    def fit(self, rows):
        counts = Vowels().keras_inputs(self.job.documents)["counts"][rows]
        kernel = np.linalg.lstsq(counts, self.job.targets.indicators[rows].astype(np.float32))[0]
        return VowelPart("vowels", Vowels(), kernel)

    def cross_validate(self):
        folds, documents = self.job.validation.folds, self.job.documents
        logits = [self.fit(~fold).forward(documents).logits[fold] for fold in folds]
        return base.OutOfFold(self.job.validation.stack(logits), prior_gain=4.0)

    def fit_all(self):
        return self.fit(self.job.training_rows)

    def report(self):
        return base.PartReport("vowel counts", {})


class VowelSpec(base.PartSpec):
    def trainer(self, job):
        return VowelTrainer(job)


@pytest.fixture
def with_vowels(monkeypatch, tickets):
    """A model with a kind of part that the product has never heard of."""
    monkeypatch.setitem(PARTS, "vowels", VowelPart)
    monkeypatch.setitem(RECIPES, "nbsvm", Recipe((WORD_SVM, VowelSpec()), tuned=True))
    return docsort.TextClassifier("nbsvm").fit(tickets[0][:150], tickets[1][:150])


EXAMPLES = {
    "words": ("nbsvm", 0),
    "characters": ("nbsvm", 1),
    "logistic": ("tfidf-lr", 0),
    "narrow": ("kim-cnn", 0),
    "wide": ("scnn", 0),
}


@pytest.fixture(scope="module")
def encoder_part(tiny_encoder, tickets):
    model = docsort.TextClassifier(encoder=tiny_encoder).fit(tickets[0][:60], tickets[1][:60])
    return model.classifier_.parts[-1]


@pytest.fixture(params=[*EXAMPLES, "encoder", "vowels"])
def part(request, trained):
    if request.param == "encoder":
        return request.getfixturevalue("encoder_part")
    if request.param == "vowels":
        return request.getfixturevalue("with_vowels").classifier_.parts[1]
    model, place = EXAMPLES[request.param]
    return trained(model).classifier_.parts[place]


def logits(part, texts=TEXTS):
    return part.forward(Documents(texts)).logits


def test_every_kind_and_every_recipe_is_covered(trained, encoder_part):
    parts = [encoder_part, *(trained(m).classifier_.parts[i] for m, i in EXAMPLES.values())]
    assert {part.kind for part in parts} == set(PARTS)
    assert tuple(RECIPES) == MODELS


def test_logits_do_not_depend_on_the_batch(part):
    assert (logits(part).shape, logits(part, []).shape) == ((len(TEXTS), CLASSES), (0, CLASSES))
    assert logits(part).tolist() == [logits(part, [text])[0].tolist() for text in TEXTS]
    assert (logits(part)[0] != logits(part)[1]).any()


def test_nothing_is_known_in_an_empty_or_foreign_text(part):
    known = part.featurizer.known(Documents(TEXTS), np.array([1, 2, 4]))
    assert known.tolist() == [False, False, part.kind != "vowels"]


def test_attributions_lie_in_the_text_and_add_up(part):
    documents = Documents(TEXTS, spans=True)
    directions = np.random.default_rng(0).normal(size=(len(TEXTS), CLASSES)).astype(np.float32)
    values, spans = part.attribute(documents, part.forward(documents), directions)
    ends = np.repeat(list(map(len, TEXTS)), values.lengths)
    assert ((spans[:, 0] >= 0) & (spans[:, 0] < spans[:, 1]) & (spans[:, 1] <= ends)).all()
    expected = ((logits(part) - logits(part, [""])) * directions).sum(axis=1)
    sums = [values[row].sum() for row in range(len(TEXTS))]
    np.testing.assert_allclose(sums, expected, atol=1e-3 if part.exact else 1.0)
    assert part.candidate_phrases(3)


def test_state_and_pickle_give_the_same_part(part):
    (config, weights), (own, arrays) = part.state(), part.featurizer.state()
    config, own = json.loads(json.dumps([config, own]))
    featurizer = part.featurizer_type.from_state(own, arrays)
    again = PARTS[part.kind].from_state(part.name, featurizer, config, weights, CLASSES)
    assert (logits(again) == logits(part)).all()
    assert (logits(pickle.loads(pickle.dumps(part))) == logits(part)).all()
    for name, held in weights.items():
        damaged = weights | {name: [held[0][1:], *held[1:]]}
        with pytest.raises(ValueError, match="do not match"):
            part.from_state(part.name, featurizer, config, damaged, CLASSES)


def test_the_keras_graph_gives_the_same_logits(part):
    declared = part.featurizer.inputs.items()
    inputs = {name: keras.Input(batch_shape=shape, dtype=t) for name, (t, shape) in declared}
    model = keras.Model(list(inputs.values()), part.keras_logits(inputs))
    set_weights(model, {f"{part.name}_{name}": held for name, held in part.state()[1].items()})
    arrays = part.featurizer.keras_inputs(Documents(TEXTS))
    found = model([arrays[name] for name in inputs])
    # In 8 bits, the last bit of a float can decide which way an activation is rounded.
    np.testing.assert_allclose(found, logits(part), atol=0.05 if part.kind == "encoder" else 1e-4)


def test_a_new_kind_is_trained_saved_loaded_and_explained(with_vowels, tmp_path):
    expected = with_vowels.predict_proba(TEXTS)
    with_vowels.save(tmp_path / "m.keras")
    loaded, graph = (
        docsort.load(tmp_path / "m.keras"),
        keras.models.load_model(tmp_path / "m.keras"),
    )
    assert [part.kind for part in loaded.classifier_.parts] == ["linear", "vowels"]
    assert (loaded.predict_proba(TEXTS) == expected).all()
    np.testing.assert_allclose(graph(np.array(TEXTS, dtype=object)), expected, atol=1e-5)
    biases = [one["bias"] for one in loaded.explain(TEXTS, label="bug")]
    assert biases == pytest.approx([biases[1]] * len(TEXTS), abs=1e-4)
