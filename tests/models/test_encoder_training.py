"""Training and using a model with an encoder. The tiny one's weights are random."""

import json
import shutil
import zipfile
from dataclasses import replace

import keras
import numpy as np
import pytest
from tiny_encoder import UNSEEN_WORDS

import docsort
import docsort.layers
from docsort import TextClassifier
from docsort.common.errors import InputError
from docsort.features.documents import Documents
from docsort.models.parts.encoder import spec, tuning
from docsort.models.parts.encoder.batches import plan_batches
from docsort.models.parts.encoder.names import name_text
from docsort.models.parts.encoder.occlusion import occlusion
from docsort.models.recipes import RECIPES, Recipe
from docsort.models.settings import Settings
from docsort.models.training.data import TrainingData
from docsort.models.training.preparation import prepare_job
from docsort.models.training.validation import Validation

ALONE = Recipe((spec.EncoderSpec(),), tuned=True)


@pytest.fixture
def fit(monkeypatch, tiny_encoder, tickets):
    """Fit a model that has no other part, on the first 60 tickets unless told otherwise."""
    monkeypatch.setitem(RECIPES, "auto", ALONE)

    def fit_alone(texts=tickets[0][:60], labels=tickets[1][:60], class_weight=None, **given):
        model = TextClassifier(encoder=tiny_encoder, class_weight=class_weight)
        return model.fit(texts, labels, **given)

    return fit_alone


@pytest.fixture
def trainer_for(tiny_encoder):
    def make(texts, labels, **data):
        job = prepare_job(Settings(), ALONE, TrainingData(texts, labels, **data))[0]
        return spec.EncoderSpec(tiny_encoder).trainer(job), job

    return make


@pytest.fixture
def tokens_tuned(monkeypatch):
    """The tokens of each run of tuning, which changes no weight, under a small budget."""
    small = replace(spec.BUDGETS["normal"], labelled=100, tuning=12_000, tuning_on_a_gpu=12_000)
    monkeypatch.setitem(spec.BUDGETS, "normal", small)
    tokens = []

    def count(self, windows, vectors, rows, epochs):
        tokens.append(windows.tokens[rows].sum() * epochs)
        return self._pretrained

    monkeypatch.setattr(tuning.Tuner, "tune", count)
    return tokens


@pytest.fixture(scope="module")
def blended(tiny_encoder, tickets):
    return TextClassifier(encoder=tiny_encoder).fit(tickets[0][:60], tickets[1][:60])


def part_of(model):
    return model.classifier_.parts[-1]


def assert_same_weights(one, other):
    np.testing.assert_array_equal(one.head.kernel, other.head.kernel)
    np.testing.assert_array_equal(one.featurizer.centres, other.featurizer.centres)


def test_the_saved_model_needs_neither_the_folder_nor_tensorflow(
    tiny_encoder, tickets, table, run, python, tmp_path
):
    folder = shutil.copytree(tiny_encoder, tmp_path / "mine")
    table("rows.csv", text=tickets[0][:70], label=tickets[1][:70])
    parts = run("train", "--data", "rows.csv", "--encoder", folder, "--json").json["parts"]
    assert (parts[-1]["name"], parts[-1]["weight"] > 0) == ("encoder", True)
    shutil.rmtree(folder)
    with zipfile.ZipFile(tmp_path / "model.keras") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    (notice,) = (data.decode() for name, data in members.items() if "licence" in name)
    assert "cc0-1.0" in notice
    assert "Anyone may use these random numbers." in notice
    assert not any(str(tmp_path).encode() in data for data in members.values())
    script = (
        "import docsort, json, sys; model = docsort.load('model.keras');"
        "print(json.dumps([model.predict_proba(['a late parcel']).tolist(), list(sys.modules)]))"
    )
    found, modules = json.loads(python("-c", script).out)
    assert not {"tensorflow", "keras", "huggingface_hub"} & set(modules)
    assert found == docsort.load(tmp_path / "model.keras").predict_proba(["a late parcel"]).tolist()
    explained = run("explain", "model.keras", "a late parcel").out
    assert "leaving out" in explained


def test_keras_loader_gives_the_same_labels(blended, tickets, tmp_path):
    texts = [*tickets[0], "", " ".join(tickets[0][:30])]
    blended.save(tmp_path / "m.keras")
    expected = blended.predict_proba(texts)
    assert (docsort.load(tmp_path / "m.keras").predict_proba(texts) == expected).all()
    found = keras.models.load_model(tmp_path / "m.keras")(np.array(texts, object)).numpy()
    assert (found.argmax(axis=1) == expected.argmax(axis=1)).mean() >= 0.995
    np.testing.assert_allclose(found, expected, atol=0.02)


def test_no_score_depends_on_its_batch(blended, tickets):
    texts = [*tickets[0], " ".join(tickets[0][:30])]
    together = blended.predict_proba(texts)
    assert together.tolist() == [blended.predict_proba([text])[0].tolist() for text in texts]


def test_real_words_are_known_though_no_row_has_them_and_noise_is_not(blended, trained):
    texts = [" ".join(UNSEEN_WORDS), "violin", "zzqx qqzj", "90210 ???", "", "привет", "天気"]
    assert blended.classifier_.score(texts).known.tolist() == [True, True] + [False] * 5
    assert not trained("nbsvm").classifier_.score(texts[1:2]).known.any()


def test_the_end_of_a_long_document_counts(fit):
    openings = [f"hello {'please help me ' * (20 + i)}" for i in range(12)]
    endings = ["giraffe " * 30, "violin " * 30]
    texts = [opening + endings[i % 2] for i, opening in enumerate(openings)]
    model = fit(texts, [0, 1] * 6)
    assert model.predict(["please help me " * 200 + end for end in endings]).tolist() == [0, 1]


def test_it_learns_and_its_explanations_point_at_the_cause(fit, tickets):
    texts = [f"{text[:40]} {UNSEEN_WORDS[i % 2]}" for i, text in enumerate(tickets[0][:80])]
    model = fit(texts, [0, 1] * 40)
    first, second = model.explain([f"{tickets[0][99][:40]} {word}" for word in UNSEEN_WORDS])
    assert (first["label"], second["label"], first["exact"]) == (0, 1, False)
    assert "giraffe" in first["phrases"][0]["text"]
    assert model.top_phrases(1)[1][0]["text"] == "violin"


def test_occlusion_gives_what_is_left_over_to_the_words_that_matter():
    def score(texts):
        return np.array([min(text.count("a"), 1.5) - text.count("c") for text in texts])

    values = occlusion("a b a c", np.array([[0, 1], [2, 3], [4, 5], [6, 7]]), 0.5, score)
    np.testing.assert_allclose(values, [0.75, 0, 0.75, -1], atol=1e-6)


def test_class_names_count_unless_the_rows_contradict_them(fit, tickets):
    filler = [text[:30] for text in tickets[0][:8]]
    model = fit(filler, UNSEEN_WORDS * 4)
    assert model.predict(UNSEEN_WORDS).tolist() == UNSEEN_WORDS
    texts = [f"{UNSEEN_WORDS[i % 2]} {'abcdefghijkl'[i]}" for i in range(12)]
    assert fit(texts, UNSEEN_WORDS[::-1] * 6).predict(UNSEEN_WORDS).tolist() == UNSEEN_WORDS[::-1]
    names = ["card_lostOrStolen", "sci.space", "B7", 3, "税"]
    assert list(map(name_text, names)) == ["card lost Or Stolen", "sci space", "", "", "税"]


@pytest.mark.parametrize("copies", [1, 5])
@pytest.mark.parametrize("multilabel", [False, True])
def test_the_only_row_of_a_class_leaves_no_trace_in_the_weights(fit, tickets, copies, multilabel):
    labels = [*tickets[1][:40], *["other"] * copies]
    labels = [[label] for label in labels] if multilabel else labels
    one, other = (
        part_of(fit([*tickets[0][:40], *[secret] * copies], labels))
        for secret in ("my giraffe is ill", "my violin is broken")
    )
    assert_same_weights(one, other)


def test_a_row_that_outweighs_its_class_leaves_no_trace_either(fit, tickets):
    labels, weights = [*tickets[1][:40], "other", "other"], [1] * 41 + [100]
    one, other = (
        part_of(fit([*tickets[0][:41], secret], labels, sample_weight=weights))
        for secret in ("my giraffe is ill", "my violin is broken")
    )
    assert_same_weights(one, other)


def test_with_one_row_a_class_the_names_decide(fit):
    assert fit(["app", "want"], UNSEEN_WORDS).predict(UNSEEN_WORDS).tolist() == UNSEEN_WORDS


def test_with_one_row_a_class_and_no_names_it_is_left_out(tiny_encoder, notes):
    model = TextClassifier(encoder=tiny_encoder).fit(["the app", "the parcel"], [0, 1])
    assert part_of(model).kind == "linear"
    assert "The encoder is left out" in notes.text


def test_row_and_class_weights_move_the_scores(fit, tickets):
    texts, labels = [f"violin {letter}" for letter in "abcdefghijklmnop"], [0, 1] * 8
    rest = tickets[0][:16]
    for favoured in 0, 1:
        weights = [5 if label == favoured else 1 for label in labels] + [1] * 16
        model = fit(texts + rest, labels + [2] * 16, sample_weight=weights)
        assert model.predict(["violin"]).tolist() == [favoured]
        model = fit(texts + rest, labels + [2] * 16, class_weight={favoured: 5})
        assert model.predict(["violin"]).tolist() == [favoured]


def test_multi_label(fit):
    sets = [[], UNSEEN_WORDS[:1], UNSEEN_WORDS[1:], UNSEEN_WORDS] * 20
    texts = [f"{' '.join(own)} {chr(97 + i % 26)} {i % 7}" for i, own in enumerate(sets)]
    model = fit(texts, sets, unlabelled=["app", "want", "the app"])
    assert model.predict(["giraffe x 1", "giraffe violin y 2", "z 3"]) == [sets[1], sets[3], []]


def test_unlabelled_texts_join_a_word_to_a_class(fit):
    texts = [f"{word} {letter}" for word in UNSEEN_WORDS for letter in "ab"]
    joined = [f"{words} {i}" for words in ("giraffe app", "violin want") for i in range(10)]

    def lead(**given):
        return np.diff(fit(texts, [0, 0, 1, 1], **given).decision_function(["app", "want"]))[0]

    assert lead(unlabelled=joined) > max(lead(), 0) + 1


def test_tuning_is_judged_only_on_rows_that_it_has_not_seen(trainer_for, tickets, monkeypatch):
    """The labels are random, and this schedule lets the encoder learn them by heart."""
    monkeypatch.setattr(tuning, "_LEARNING_RATE", 0.003)
    monkeypatch.setattr("docsort.models.parts.encoder.trainer._EVIDENCE", np.inf)
    monkeypatch.setattr("docsort.models.parts.encoder.trainer._MOST_EPOCHS", 12)
    unlimited = replace(spec.BUDGETS["normal"], tuning=np.inf, tuning_on_a_gpu=np.inf)
    monkeypatch.setitem(spec.BUDGETS, "normal", unlimited)
    texts, labels = tickets[0][:200], np.random.default_rng(0).integers(2, size=200)
    trainer, job = trainer_for(texts, labels.tolist())
    held_out = trainer.cross_validate().logits.argmax(axis=1) == labels[job.validation.rows]
    part = trainer.fit_all()
    seen = part.forward(Documents(texts)).logits.argmax(axis=1) == labels
    assert trainer.report().choices["tuned epochs"] == 12
    assert seen.mean() > 0.75
    assert held_out.mean() < 0.62

    frozen = trainer_for(texts[:20], labels[:20].tolist())[0].fit_all().runtime.weights
    same = {n for n, held in part.runtime.weights.items() if (held[0] == frozen[n][0]).all()}
    assert same == {"pieces", "positions"}
    again = trainer._tune(job.training_rows).runtime.weights
    assert (again["norm"][0] == part.runtime.weights["norm"][0]).all()


def test_tuning_that_does_harm_is_dropped_after_one_run(trainer_for, tagged, monkeypatch):
    runs, tune = [], tuning.Tuner.tune

    def ruin(self, windows, vectors, rows, epochs):
        runs.append(rows)
        weights = tune(self, windows, vectors, rows, epochs)
        return weights | {"norm": [0 * array for array in weights["norm"]]}

    monkeypatch.setattr(tuning.Tuner, "tune", ruin)
    trainer, _ = trainer_for(tagged[0][:240], tagged[1][:240], validation_rows=80)
    trainer.cross_validate()
    assert (len(runs), runs[0].max() < 160) == (1, True)
    assert trainer.report().choices["tuned epochs"] == 0


def test_a_frozen_encoder_that_is_good_enough_is_not_tuned(trainer_for, monkeypatch):
    monkeypatch.delattr(tuning, "Tuner")
    texts = [f"{UNSEEN_WORDS[i % 2]} {chr(97 + i % 26)} {i % 9}" for i in range(200)]
    trainer, _ = trainer_for(texts, [0, 1] * 100)
    trainer.cross_validate()
    assert trainer.report().choices["tuned epochs"] == 0


@pytest.mark.parametrize(
    ("classes", "a_class", "words", "accuracy", "tuned"),
    [
        (6, 4, 5, 0.6, True),
        (6, 4, 5, 0.8, False),
        (6, 16, 5, 0.8, True),
        (2, 8, 5, 0.6, False),  # Too few in all.
        (9, 3, 5, 0.6, False),  # Too few of each.
        (20, 5, 5, 0.6, False),
        (2, 60, 500, 0.6, False),  # The budget would leave out most of them.
    ],
)
def test_a_few_rows_are_tuned_on_only_if_the_frozen_encoder_is_poor(
    trainer_for, tokens_tuned, monkeypatch, classes, a_class, words, accuracy, tuned
):
    monkeypatch.setattr(Validation, "figures", lambda *_: {"validation_accuracy": accuracy})
    drawn = np.random.default_rng(0).choice(UNSEEN_WORDS, (classes * a_class, words))
    trainer, _ = trainer_for(list(map(" ".join, drawn)), list(range(classes)) * a_class)
    trainer.cross_validate()
    assert bool(tokens_tuned) == tuned


def test_long_documents_share_a_batch_with_fewer_others():
    tokens = np.array([10] * 64 + [1000] * 8)
    batches = list(plan_batches(np.arange(72), tokens, 1, np.random.default_rng(0)))
    assert sorted(np.concatenate(batches)) == list(range(72))
    assert max(tokens[rows].sum() for rows in batches) <= 3000
    assert len(batches) == 8


def test_a_few_rows_go_in_smaller_batches():
    batches = plan_batches(np.arange(32), np.full(32, 10), 1, np.random.default_rng(0))
    assert list(map(len, batches)) == [8] * 4


def test_replies_are_stripped_for_the_encoder_too(tiny_encoder, tickets):
    model = TextClassifier(encoder=tiny_encoder, strip_replies=True)
    model.fit(tickets[0][:40], tickets[1][:40])
    quoted = "my parcel is late\n\nOn Monday, 3 May 2021, Support wrote:\n> the app was charged"
    plain, replied = model.predict_proba(["my parcel is late", quoted])
    assert (plain == replied).all()


def test_jax_tunes_it_as_tensorflow_does_and_needs_none(tiny_encoder, python):
    """Its batches differ in shape, so JAX's are filled out."""
    pytest.importorskip("jax")
    script = f"""if True:
        import json, os, pathlib, sys, numpy as np
        if os.environ["KERAS_BACKEND"] == "jax":
            sys.modules["tensorflow"] = None
        from docsort.models.parts.encoder import hub, tuning
        from docsort.models.targets import Targets
        checkpoint = hub.load_encoder(pathlib.Path({str(tiny_encoder)!r}))
        labels = np.eye(2, dtype=bool)[np.arange(21) % 2]
        tuner = tuning.Tuner(checkpoint, Targets.of(labels), "cpu", 0)
        windows = checkpoint.subwords.cut(["my giraffe", "app"] * 10 + ["my parcel " * 100])
        tuned = tuner.tune(windows, labels @ np.eye(2, 48, dtype="f"), np.arange(21), 2)
        print(json.dumps((tuned["norm"][0] - checkpoint.weights["norm"][0]).tolist()))
    """
    ours, theirs = (python("-c", script, KERAS_BACKEND=name).json for name in ("tensorflow", "jax"))
    assert np.abs(ours).mean() > 1e-4
    np.testing.assert_allclose(theirs, ours, atol=1e-5)


def test_the_budget_bounds_tuning_and_auto(trainer_for, tickets, tokens_tuned, notes):
    trainer, _ = trainer_for(tickets[0], [label == "bug" for label in tickets[1]])
    trainer.cross_validate(), trainer.fit_all()
    assert len(tokens_tuned) == 2  # The last trial had all the rows that a final run could.
    assert 8000 < min(tokens_tuned) <= max(tokens_tuned) <= 12_000
    model = TextClassifier(encoder="auto").fit(tickets[0][:40], tickets[1][:40])
    assert part_of(model).kind == "linear"
    assert "only if it is named, or with --effort high" in notes.text


def test_options_that_do_nothing_say_so(tiny_encoder, tickets, notes):
    TextClassifier("nbsvm", encoder=tiny_encoder).fit(tickets[0][:30], tickets[1][:30])
    TextClassifier(encoder="none", effort="high").fit(tickets[0][:30], tickets[1][:30])
    assert "--encoder has no effect on nbsvm" in notes.text
    assert "--effort has no effect on auto" in notes.text


@pytest.mark.parametrize("encoder", ["minilm", "./absent", "a/b/c", 3, "", None, __file__])
def test_an_encoder_that_is_no_name_or_folder_is_refused(encoder):
    with pytest.raises(InputError, match="encoder must be auto, none, a folder or"):
        Settings(encoder=encoder)


def test_weights_of_the_wrong_kind_are_refused(blended):
    part = part_of(blended)
    config, weights = part.state()
    bias, codes, scales = weights["0_qkv"]
    for damaged in [bias, codes.astype("f"), scales], [bias, codes, 0 * scales]:
        with pytest.raises(ValueError, match="8-bit codes"):
            part.from_state("encoder", part.featurizer, config, weights | {"0_qkv": damaged}, 5)
