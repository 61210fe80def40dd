import pytest

from docsort.arguments import merge_labels
from docsort.common.errors import InputError
from docsort.data.options import ReadOptions
from docsort.data.read.labelled import read_corpus

THINGS = ["kettle", "sofa", "lamp", "rug", "desk", "chair", "shelf", "mirror"]
MIXED = [f"{start} {thing}" for thing in THINGS for start in ("bill for", "refund of", "my new")]
TOPICS = [f"{start} {thing}" for thing in THINGS for start in ("wax to shine", "Warsaw word for")]


@pytest.fixture(params=["file", "python"])
def classes(request, table):
    def find(texts, spellings, exact=None):
        labels = (spellings * len(texts))[: len(texts)]
        if request.param == "python":
            return set(merge_labels(labels, texts, exact))
        path = table("a.csv", text=texts, label=labels)
        return set(read_corpus(path, ReadOptions(exact_labels=exact)).labels)

    return find


@pytest.mark.parametrize(
    ("texts", "spellings"),
    [(MIXED, ["mW", "MW"]), (MIXED, ["C", "c", "C++", "C#"]), (TOPICS, ["polish", "Polish"])],
)
def test_spellings_that_may_be_different_classes_need_a_choice(classes, texts, spellings):
    with pytest.raises(InputError, match=f"'{spellings[0]}', '{spellings[1]}' may be two.*exact"):
        classes(texts, spellings)
    assert classes(texts, spellings, exact=True) == set(spellings)
    assert len(classes(texts, spellings, exact=False)) == len(spellings) - 1


@pytest.mark.parametrize(
    ("spellings", "merged"),
    [
        (["Billing", "billing", "billing ", "post"], {"billing", "post"}),
        (["y", "Y", "n", "N"], {"y", "n"}),
        (["a", "A", "b", "B"], {"a", "b"}),
        (["C"] * 11 + ["c"], {"C"}),
    ],
)
def test_slips_and_habits_are_merged_unless_labels_are_exact(classes, notes, spellings, merged):
    assert classes(MIXED, spellings) == merged
    assert "keeps them apart" in notes.text
    assert classes(MIXED, spellings, exact=True) == set(spellings)


def test_units_are_not_taken_for_a_habit(classes):
    with pytest.raises(InputError, match="'mW', 'MW' may be two"):
        classes(MIXED, ["mW", "MW", "mV", "MV"])


def test_python_s_labels_keep_their_own_values_and_types():
    for labels in (["3", "10", " x"], [3, 10, 3], [["a "], [], ["b"]]):
        assert merge_labels(labels, MIXED[:3], None) == labels
    assert merge_labels([["a ", "A "], ["a "]], MIXED[:2], None) == [["a "], ["a "]]


def test_the_choice_made_in_training_holds_for_test_rows(table):
    path = table("a.csv", text=MIXED, label=["mW", "MW"] * 12)
    trained = read_corpus(path, ReadOptions(exact_labels=True))
    test = table("b.csv", text=MIXED[:3], label=["mW", "MW", "MW"])
    assert read_corpus(test, ReadOptions(), prefer=trained.options).labels == ["mW", "MW", "MW"]
