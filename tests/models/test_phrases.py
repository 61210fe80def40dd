"""Strong phrases are shown as they were written, and no single document's writing is kept."""

import pytest

from docsort import TextClassifier
from docsort.models.phrases import written_forms

TEMPLATES = {
    "hair": ["洗发水 {}", "{} 洗发水"],
    "chat": ["@user {}", "{} @user"],
    "phone": ["AT&amp;T {}", "{} AT&amp;T"],
    "street": ["Straße {}", "{} Straße"],
}


def fit(model, more=()):
    rows = [
        (template.format(word), label)
        for label, templates in TEMPLATES.items()
        for template in templates
        for word in ("red", "green", "blue", "pink", "grey", "tan")
    ]
    texts, labels = zip(*rows, *more, strict=True)
    return TextClassifier(model).fit(texts, labels), texts


def test_phrases_are_shown_as_written():
    found = fit("nbsvm")[0].top_phrases(1)
    assert found["hair"][0]["text"] in "洗发水"
    assert found["chat"][0]["text"].startswith("@user")
    assert "AT&T" in found["phone"][0]["text"]
    assert "Straße" in found["street"][0]["text"]


@pytest.mark.parametrize("model", ["nbsvm", "tfidf-lr"])
def test_a_form_needs_two_documents_and_holds_nothing_that_was_dropped(model):
    hidden = 'late <a href="x.org/token">parcel</a>', "late because my own parcel"
    more = [f"{text} {end}" for text in hidden for end in ("red", "blue")]
    more += ["QuOkKa QuOkKa QuOkKa", "quokka tan", "Wombat red", "Wombat blue"]
    fitted, texts = fit(model, [(text, "post") for text in more])
    forms = written_forms(fitted.classifier_.parts, texts)
    assert forms["wombat"] == "Wombat"
    assert not {"quokka", "late parcel"} & set(forms)
