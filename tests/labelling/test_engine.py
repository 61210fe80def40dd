import numpy as np
import pytest

from docsort.features.vectors import unit_rows
from docsort.labelling.checking import by_doubt, learning_curve
from docsort.labelling.embedding import Embedder, load_embedder
from docsort.labelling.engine import Engine
from docsort.labelling.phrases import Highlighter
from docsort.labelling.pile import Pile
from docsort.labelling.selection import classes_to_seek, cover
from docsort.labelling.vectors import CACHE, VectorStore
from docsort.labelling.work import Answer, Work
from docsort.models.settings import Settings

NAMES = [f"class{letter}" for letter in "abcdefghijkl"]
SIZES = [600, 300, *[12] * 10]
TEXTS = [f"{name} {i}" for name, size in zip(NAMES, SIZES, strict=True) for i in range(size)]


def clusters(texts):
    """A text lies near the axis of each class that it names."""
    noise = [np.random.default_rng(list(text.encode())).normal(0, 0.08, 32) for text in texts]
    axes = [[name in text for name in NAMES] + [0] * 20 for text in texts]
    return unit_rows(np.add(noise, axes))


def engine_for(texts, embed=None):
    pile = Pile(texts)
    engine = Engine(VectorStore(pile, embed or Embedder(clusters, False)), 10**9)
    engine.vectors.read(np.arange(len(pile)))
    return engine, pile


def answered(work, pile, picks):
    answers = {row: Answer(tuple(pile.texts[row].split()[:-1]), how) for row, how in picks.items()}
    return work.with_answers(answers)


def labelled(engine, pile, work, rounds):
    for _ in range(rounds):
        work = answered(work, pile, engine.batch(work, 20))
    return work


def test_the_order_is_the_same_for_any_order_of_input_and_copies_are_one_row():
    pile = Pile(TEXTS)
    assert Pile([*TEXTS[::-1], " ", TEXTS[0].upper()]).texts == pile.texts != Pile(TEXTS, 1).texts
    assert [text for text in Pile([*TEXTS, "more"]).texts if text != "more"] == pile.texts


def test_cover_is_plain_greedy_facility_location():
    rng = np.random.default_rng(0)
    points, weights = unit_rows(rng.normal(size=(60, 5))), rng.random(60)
    picks = [0, 1]
    for _ in range(10):
        worth = [(points @ points[[*picks, i]].T).max(1, initial=0) @ weights for i in range(60)]
        picks.append(int(np.argmax(worth)))
    assert cover(points, weights, points[:2], 10) == picks[2:]


def test_the_first_rows_are_varied_and_a_fifth_are_the_first_of_the_draw():
    engine, pile = engine_for(TEXTS)
    batch = engine.batch(Work(), 30)
    assert [(place, row) for place, (row, how) in enumerate(batch.items()) if how == "random"] == [
        (5 * row + 4, row) for row in range(6)
    ]
    assert len(answered(Work(), pile, batch).classes) == 12
    assert len({text.split()[0] for text in pile.texts[:30]}) < 9


def test_a_class_without_examples_is_sought_by_its_name():
    engine, pile = engine_for([text for text in TEXTS if "classl" not in text])
    common = [row for row, text in enumerate(pile.texts) if text.split()[0] in NAMES[:2]][:40]
    classes = dict.fromkeys(["classa", "classb", "classk"], "")
    work = answered(Work(classes), pile, dict.fromkeys(common, "chosen"))
    assert "classk" in pile.texts[engine.choose(work, 2)[0]]


def test_a_class_that_has_no_texts_is_given_up():
    points, labelled = unit_rows(np.array([[1, 0.5], [1, 0]])), unit_rows(np.array([[1, 0.6]] * 3))
    names, indicators = np.eye(2), np.array([[True, False]] * 3)
    assert classes_to_seek(points, labelled[:2], indicators[:2], names).tolist() == [1]
    assert classes_to_seek(points, labelled, indicators, names).tolist() == []


def test_the_test_rows_have_no_say_in_what_is_chosen():
    engine, pile = engine_for(TEXTS)
    work = labelled(engine, pile, Work(), 3)
    other = work.with_answers(dict.fromkeys(range(12), Answer(("classk",), "random")))
    assert engine.choose(work, 20) == engine.choose(other, 20)


def test_texts_between_two_classes_are_chosen():
    engine, pile = engine_for([*TEXTS[:900], *(f"classa classb {i}" for i in range(20))])
    plain = [row for row, text in enumerate(pile.texts) if len(text.split()) == 2][:60]
    work = answered(Work(), pile, dict.fromkeys(plain, "chosen"))
    chosen = pile.take(engine.choose(work, 4))
    assert [len(text.split()) for text in chosen] == [3] * 4


def test_a_skipped_text_is_not_followed_by_its_like():
    engine, pile = engine_for(TEXTS)
    (first,) = engine.choose(Work(), 1)
    (second,) = engine.choose(Work().with_answers({first: Answer(None, "chosen")}), 1)
    assert [text.split()[0] for text in pile.take([first, second])] == ["classa", "classb"]


def test_several_labels_a_text():
    texts = [f"{a} {b} {i}" for a in NAMES[:2] for b in ("", *NAMES[2:4]) for i in range(60)]
    engine, pile = engine_for(texts)
    work = labelled(engine, pile, Work(multilabel=True), 3)
    guesses = engine.fit(work).labels(clusters(["classa classc", "classb"]))
    assert list(map(set, guesses)) == [{"classa", "classc"}, {"classb"}]


def test_every_row_is_asked_about_once_in_the_end():
    engine, pile = engine_for(TEXTS[::23])
    assert sorted(labelled(engine, pile, Work(), 3).answers) == list(range(len(pile)))


def test_the_curve_is_measured_on_random_rows_that_no_model_of_it_saw(monkeypatch):
    engine, pile = engine_for(TEXTS)
    work = labelled(engine, pile, Work(), 5)
    wrong = {row: Answer(("other",), "random") for row in range(5)}
    work, fitted, fit = work.with_answers(wrong), [], engine.fit
    monkeypatch.setattr(engine, "fit", lambda work, rows: fitted.extend(rows) or fit(work, rows))
    last = learning_curve(engine, work)[-1]
    assert {work.answers[row].picked for row in fitted} == {"chosen"}
    assert (last["labels"], last["rows"], last["accuracy"]) == (100, 20, 0.75)
    assert (last["low"], last["high"]) == pytest.approx((0.5313, 0.8881), abs=1e-4)


def test_a_row_that_was_searched_for_joins_the_sample_when_the_draw_reaches_it():
    work = Work().with_answers({1: Answer(("a",), "chosen"), 3: Answer(("a",), "given")})
    assert work.picks["random"] == 0
    work = work.with_answers({0: Answer(None, "random")})
    assert {row: how for row, (_, how) in work.answers.items()} == {
        0: "random",
        1: "random",
        3: "given",
    }


def test_a_wrong_answer_is_the_most_doubtful():
    engine, pile = engine_for(TEXTS[:900])
    work = answered(Work(), pile, dict.fromkeys(range(60), "random"))
    other = "classb" if "classa" in pile.texts[17] else "classa"
    assert by_doubt(engine, work.with_answers({17: Answer((other,), "random")}))[0] == 17


def test_phrases_are_marked_for_their_classes():
    engine, pile = engine_for(TEXTS)
    guesser = engine.fit(labelled(engine, pile, Work(), 2))
    text = "😂 the CLASSB classb, a classa"
    pieces = Highlighter(engine.vectors.embed).pieces(text, guesser, ["classa", "classb"])
    assert pieces == [
        ("😂 the ", None),
        ("CLASSB classb", "classb"),
        (", a ", None),
        ("classa", "classa"),
    ]


def test_ngrams_stand_in_for_an_encoder(tickets):
    truth = dict(zip(*tickets, strict=True))
    engine, pile = engine_for(truth, load_embedder(Settings(encoder="none"), list(truth)))
    work = Work().with_answers({r: Answer((truth[pile.texts[r]],), "random") for r in range(150)})
    guesses = engine.fit(work).labels(engine.vectors[range(150, 300)])
    assert np.mean([g == (truth[t],) for g, t in zip(guesses, pile.texts[150:], strict=True)]) > 0.7


def test_vectors_are_kept_for_their_own_encoder_and_survive_a_torn_write(tmp_path, tiny_encoder):
    pile, embed = Pile(TEXTS[:20]), load_embedder(Settings(encoder=tiny_encoder), TEXTS)
    first = VectorStore(pile, embed, tmp_path)[range(10)]
    (file,) = (tmp_path / CACHE).glob("[!.]*")
    file.write_bytes(file.read_bytes()[:-3])
    again = VectorStore(pile, embed, tmp_path)
    assert again.known.sum() == 9
    assert np.array_equal(again[range(12)][:10], first)
    assert VectorStore(pile, embed, tmp_path).known.sum() == 12
    assert not VectorStore(pile, Embedder(clusters, True), tmp_path).known.any()
