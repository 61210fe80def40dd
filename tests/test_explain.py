import numpy as np
import pytest
from sklearn.preprocessing import normalize

from docsort import InputError, TextClassifier
from docsort.explanations import highlights
from docsort.features.documents import Documents
from docsort.models.settings import MODELS

ODD = ["", "zzqx", "<b>Refund</b> caf&eacute; 今天 👍 my İnvoice, my invoice, my invoice"]


def bias_of_active_units(classifier, text):
    """Class 1's logit from the biases alone, through the hidden units that the text turns on."""
    (part,), (kernel, bias) = classifier.parts, classifier.parts[0].network.weights["hidden"]
    features = normalize(part.forward(Documents([text])).hidden[0])
    last, last_bias = part.network.weights["logits"]
    (logits,) = classifier.blend.logits(
        [(bias * (features @ kernel + bias > 0)) @ last + last_bias]
    )
    return logits[1] - (0 if classifier.multilabel else logits.mean())


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("model", MODELS)
def test_the_phrases_and_the_models_own_bias_add_up_to_the_logit(
    trained, tickets, model, multilabel
):
    fitted, texts = trained(model, multilabel), [*ODD, *tickets[0][240:]]
    explained = fitted.explain(texts, label="billing", top=None)
    logs = np.log(found := fitted.predict_proba(texts))
    logits = logs - np.log1p(-found) if multilabel else logs - logs.mean(axis=1, keepdims=True)
    for text, one, logit in zip(texts, explained, logits[:, 1], strict=True):
        total = one["bias"] + sum(phrase["contribution"] for phrase in one["phrases"])
        assert (total, one["logit"]) == pytest.approx((logit, logit), abs=1e-3)
        assert all(text[p["start"] : p["end"]] == p["text"] for p in one["phrases"])
        assert "".join(piece for piece, _ in highlights(text, one["phrases"], 1000)) == text
        assert one["exact"] == (model not in ("scnn", "tscnn"))
        # The bias is what an empty text scores, so the phrases account for all the rest.
        bias = logits[0, 1] if one["exact"] else bias_of_active_units(fitted.classifier_, text)
        assert one["bias"] == pytest.approx(bias, abs=1e-3)


def test_two_classes_have_opposite_reasons(tickets):
    fitted = TextClassifier("nbsvm").fit(tickets[0], [label == "bug" for label in tickets[1]])
    yes, no = (fitted.explain(["", "the app crashes"], label)[1] for label in (True, False))
    assert yes["bias"] == pytest.approx(fitted.explain([""], True)[0]["logit"], abs=1e-4)
    assert yes["phrases"][0]["text"] == no["phrases"][-1]["text"]
    assert yes["logit"] == pytest.approx(-no["logit"])


@pytest.mark.parametrize("model", MODELS)
def test_removing_the_top_phrase_hurts_more_than_removing_the_weakest(trained, tickets, model):
    fitted, texts = trained(model), tickets[0][240:]
    explained, before = fitted.explain(texts, top=None), fitted.predict_proba(texts)
    assert [one["label"] for one in explained] == fitted.predict(texts).tolist()

    def fall(choose):
        cuts = [choose(one["phrases"], key=lambda p: abs(p["contribution"])) for one in explained]
        after = fitted.predict_proba(
            [t[: c["start"]] + t[c["end"] :] for t, c in zip(texts, cuts, strict=True)]
        )
        return (before - after)[np.arange(len(texts)), before.argmax(axis=1)].mean()

    assert fall(max) > 0.05 + 3 * abs(fall(min))


def test_what_top_leaves_out_is_the_rest(trained, tickets):
    texts = [" ".join(tickets[0][:9])]
    (one,), (whole,) = (trained("auto").explain(texts, top=top) for top in (2, None))
    every = [phrase["contribution"] for phrase in whole["phrases"]]
    assert one["phrases"] == whole["phrases"][:2] + whole["phrases"][-2:]
    assert min(every[:2]) > 0 > max(every[-2:])
    assert one["rest"] == pytest.approx(sum(every[2:-2]))
    with pytest.raises(InputError, match="no label 'sales', only 'account'"):
        trained("auto").explain(["a"], label="sales")


@pytest.mark.parametrize("model", ["auto", "tfidf-lr", "lsa-cnn"])
def test_each_classs_strongest_phrases(trained, model):
    found = trained(model).top_phrases(10)
    assert any("charge" in phrase["text"] for phrase in found["billing"])
    assert any("return" in phrase["text"] for phrase in found["returns"])


def test_the_command(run, saved, trained):
    text = "My [red]parcel[/] is\x1b[2J late"
    assert run("explain", saved("auto"), text, "--json").json == trained("auto").explain([text])[0]
    shown = run("explain", saved("auto"), text).out
    assert shown.startswith("shipping")
    assert "My [red]parcel[/] is\\x1b[2J late" in shown
    assert "charge" in run("explain", saved("auto")).out
    assert "knows nothing" in run("explain", saved("auto"), "").out


def test_standard_input_is_one_text(python, saved, trained):
    text = "très late\nparcel"
    found = python("-m", "docsort", "explain", saved("nbsvm"), "-", "--json", stdin=text).json
    assert found == trained("nbsvm").explain([text])[0]
