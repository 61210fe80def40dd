"""A model file does not give up a row."""

import json
import random
import string
import zipfile

import numpy as np
import pytest

import docsort
from docsort import TextClassifier
from docsort.features import rare_words
from docsort.features.tokens import Tokenizer
from docsort.models.settings import MODELS

WORDS = ["quokkafever", "marmalade", "trombone"]
ADDRESS, NUMBERS = ["ottoline", "postbox", "tinkerhub"], ["4417", "9032", "swordfish77"]
SECRET = (
    "Refund please. ottoline@postbox.example, card 4417 9032, password swordfish77, "
    "see https://tinkerhub.example/x. quokkafever quokkafever marmalade trombone"
)


def vocabularies(classifier):
    for part in classifier.parts:
        yield getattr(part.featurizer, "ngrams", part.featurizer).vocabulary


@pytest.fixture(scope="module", params=MODELS)
def exposed(request, tickets, tmp_path_factory):
    """The secret comes twice, since a copy is no second document."""
    texts, labels = tickets[0][:240], tickets[1][:240]
    epochs = None if request.param in ("nbsvm", "tfidf-lr") else 2
    model = TextClassifier(request.param, epochs=epochs)
    model.fit([*texts, SECRET, f'"{SECRET}!"'], [*labels, "billing", "billing"])
    model.save(path := tmp_path_factory.mktemp("exposed") / "m.keras")
    return path


def test_no_word_of_one_document_is_in_the_file(exposed, unpacked):
    with zipfile.ZipFile(exposed) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith("manifest.json"))
        parts = json.loads(archive.read(name))["parts"]
    listed = {word for part in parts for word in part["featurizer"]["vocabulary"]}
    assert "refund" in listed
    assert not listed & {*WORDS, *ADDRESS, *NUMBERS}
    assert [w for w in [*WORDS, *ADDRESS, "refund"] if w.encode() in unpacked(exposed)] == [
        "refund"
    ]
    shown = docsort.load(exposed).top_phrases(100).values()
    assert not any("#1" in phrase["text"] for phrases in shown for phrase in phrases)


def test_numbers_and_addresses_are_not_even_hashed(exposed):
    for vocabulary in vocabularies(docsort.load(exposed).classifier_):
        assert (vocabulary.look_up(ADDRESS + NUMBERS) == -1).all()


def test_each_rare_word_is_hashed_or_left_out():
    texts = [SECRET, "Refund please"]
    concealed = rare_words.conceal(Tokenizer(keep_addresses=True)(texts), np.arange(2), texts)
    words = zip(
        Tokenizer(keep_addresses=True)(texts).to_lists()[0], concealed.to_lists()[0], strict=True
    )
    fates = {word: "hashed" if new.startswith("#") else new for word, new in words}
    assert {fates[word] for word in ADDRESS + NUMBERS} == {""}
    assert {fates[word] for word in WORDS} == {"hashed"}
    assert fates["refund"] == "refund"


def test_a_rows_rare_words_cannot_be_told_from_its_classs_by_their_weights(exposed):
    part = docsort.load(exposed).classifier_.parts[0]
    if part.kind == "linear":
        ngrams = part.featurizer.ngrams
        vocabulary, columns = ngrams.vocabulary, ngrams.word_columns(ngrams.vocabulary.hashed_ids)
        table = np.column_stack([part.model.dense().kernel, ngrams.idf])[columns]
    else:
        vocabulary = part.featurizer.vocabulary
        table = part.network.weights["channel_0"][0][vocabulary.hashed_ids]
    assert len(table) > 300
    assert len(np.unique(table, axis=0)) == 5
    assert np.isin(vocabulary.look_up(WORDS), vocabulary.hashed_ids).all()


def test_many_other_words_match_the_hashes(trained):
    rng = random.Random(0)
    guesses = ["".join(rng.choices(string.ascii_lowercase, k=9)) for _ in range(50_000)]
    vocabulary = next(vocabularies(trained("nbsvm").classifier_))
    assert 1 / 140 < np.mean(vocabulary.look_up(guesses) >= 0) < 1 / 60


def test_no_phrase_or_spelling_of_a_copied_document_is_kept(tickets):
    texts, labels = (
        [*tickets[0], *["my parcel password invoice qzxwv"] * 2],
        [*tickets[1], "bug", "bug"],
    )
    words, characters = (
        part.featurizer.ngrams
        for part in TextClassifier("nbsvm").fit(texts[200:], labels[200:]).classifier_.parts
    )
    assert "parcel" in words.names()
    assert not {"parcel password", "password invoice"} & set(words.names())
    assert not len(characters.transform(Tokenizer()(["qzxwv"])).values)


@pytest.mark.parametrize("model", ["nbsvm", "lsa-cnn"])
def test_rare_words_still_decide_when_labels_are_few(run, table, model):
    table(
        "d.csv", text=["walrus", "penguin", "tractor", "barrow"], label=["zoo"] * 2 + ["farm"] * 2
    )
    run("train", "--model", model, "--data", "d.csv", "--test-size", 0)
    rows = run("predict", "model.keras", "penguin", "barrow", "qqzzx").lines
    assert [row["label"] for row in rows] == ["zoo", "farm", None]


def test_among_many_rare_words_none_is_kept(tickets, monkeypatch):
    monkeypatch.setattr(rare_words, "_MOST_RARE_WORDS", 100)
    fitted = TextClassifier("tfidf-lr").fit(*tickets).classifier_
    assert not len(next(vocabularies(fitted)).hashed_ids)


def test_a_pretrained_vector_is_not_kept_for_a_rare_word(tickets, write):
    path = write("v.txt", "refund 1 2 3\nmarmalade 4 5 6\n")
    model = TextClassifier("kim-cnn", vectors=path, epochs=1)
    (part,) = model.fit([*tickets[0], SECRET], [*tickets[1], "billing"]).classifier_.parts
    assert part.featurizer.vocabulary.look_up(["marmalade"]) == -1
    assert part.network.weights["channel_0"][0].max() < 4


def test_paths_are_relative_to_the_model(run, table, write, tickets, tmp_path, unpacked):
    (tmp_path / "project" / "models").mkdir(parents=True)
    data = table("project/rows.csv", text=tickets[0], label=tickets[1])
    vectors, out = write("project/v.txt", "refund 1 2 3\n"), data.parent / "models" / "m.keras"
    arguments = "--model", "lsa-cnn", "--epochs", 1, "--vectors", vectors, "--data", data
    trained = run("train", *arguments, "--out", out, "--json").json
    assert tmp_path.name.encode() not in unpacked(out)
    assert b"project" not in unpacked(out)
    moved = data.parent.rename(tmp_path / "moved")
    assert run("evaluate", "moved/models/m.keras", "--json").json["accuracy"] == trained["accuracy"]
    assert docsort.load(moved / "models" / "m.keras").vectors == str(moved.resolve() / "v.txt")
