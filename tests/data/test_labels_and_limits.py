import pytest

from docsort.common.errors import InputError
from docsort.data import limits
from docsort.data.labels import label_key


def test_spellings_share_a_key_only_within_a_class():
    classes = [
        ["Café bar", "cafe\u0301  bar ", "CAFÉ\xa0BAR\u200b", "ｃａｆé bar."],
        [7, 7.0, "7", "7.0"],
        ["007"],
        [True, "TRUE"],
        [1],
        ["C"],
        ["C++"],
    ]
    keys = [set(map(label_key, spellings)) for spellings in classes]
    assert [len(key) for key in keys] == [1] * len(classes)
    assert len(set.union(*keys)) == len(classes)


@pytest.mark.parametrize(
    ("fine", "refused", "cause"),
    [
        ((3, 3), (30, 30), "look like ids"),
        ((500, 1000), (990, 1000), "look like ids"),
        ((5000, 10**6), (5001, 10**6), "limit is 5,000"),
    ],
)
def test_class_counts(fine, refused, cause):
    limits.check_classes(*fine)
    with pytest.raises(InputError, match=cause):
        limits.check_classes(*refused)


def test_an_overlong_document_is_named(monkeypatch):
    monkeypatch.setattr(limits, "MAX_DOCUMENT_CHARS", 3)
    with pytest.raises(InputError, match="4 characters in row 2"):
        limits.check_texts(["abc", "abcd"])
