import pytest
from hypothesis import given
from hypothesis import strategies as st

from docsort import TextClassifier, load
from docsort.common.errors import InputError
from docsort.features.rules import tokenising_rules
from docsort.features.tokens import Tokenizer
from docsort.features.vocabulary import Vocabulary

STRIPPING = Tokenizer(keep_addresses=True, strip_replies=True)
OWN = "My parcel is late."
OUTLOOK = "From: Billing <b@example.com>\nSent: Monday\nTo: Ann\nSubject: Invoice\n\nPay it."
TAILS = [
    "\n\nOn Monday, billing@example.com wrote:\n> Your invoice\n>> is due",
    "\r\n\r\nOn Mon, 4 Jan 2027 at 10:00, Billing <\r\nb@example.com> wrote:\r\n\r\n> Pay it.\r\n",
    "\nOn 4 January, Billing wrote:\nPay it.",
    " On Mon, 4 Jan 2027, Billing <b@example.com> wrote: > Pay it.",
    " On Monday, Billing wrote: > Pay it. > Now.",
    "\nAm 04.01.2027 um 10:00 schrieb Ann <a@example.com>:\n> Rechnung",
    "\nLe 4 janv. 2027, Ann a écrit :\n> Facture",
    "\nAnn writes:\n> Pay it.",
    "\n> 20 pounds are due\n>30 next month",
    f"\n\n-----Original Message-----\n{OUTLOOK}",
    " -----Original Message----- From: Billing",
    f"\n________________________________\n{OUTLOOK}",
    "\nVon: Ann\nGesendet: Montag\nRechnung",
    "\n-- \nAnn Lee, who sends the invoices of our firm",
    "\n\nKind regards,\nAnn Lee\nHead of Billing | Example Ltd\n+44 20 7946 0000\n",
    "\n\nBest regards, Ann Lee\nBilling",
    "\nThanks,\nAnn\n\nSent from my iPhone\n\n> Pay it.",
    "\nCheers\nAnn\n\nThis email and its attachments are confidential. If you are not the one",
    "<br><br>On Monday, Ann &lt;a@example.com&gt; wrote:<br>&gt; Pay it.",
]


def words(text):
    return STRIPPING([text]).to_lists()[0]


@pytest.mark.parametrize("tail", TAILS, ids=range(len(TAILS)))
def test_a_tail_is_dropped(tail):
    assert words(OWN + tail) == words(OWN)
    assert len(STRIPPING.blanked(OWN + tail)) == len(OWN + tail)


@pytest.mark.parametrize(
    "text",
    [
        "Hello\nThanks,\nbut my parcel is still not here",
        "Hello\nThanks!\nParcel still missing",
        "On Monday your agent wrote: the parcel left. It did not.",
        "It was sent from my home\nFrom: London\nTo: Paris",
        "Totals\n>= 5 fail, and a > b",
        "> only a quote",
        f"-----Original Message-----\n{OUTLOOK}",
        "Thanks",
        OUTLOOK,
        f"FW: Invoice\n\nSee below\n\n{OUTLOOK}",
        f"See below\n---------- Forwarded message ---------\n{OUTLOOK}",
    ],
    ids=range(11),
)
def test_the_writers_own_words_stay(text):
    assert words(text) == Tokenizer(keep_addresses=True)([text]).to_lists()[0]


def test_answers_between_and_below_quotes_stay():
    assert words("Re\nOn Monday, Ann wrote:\n> Paid?\nYes\n> Late?\nVery") == ["re", "yes", "very"]


def test_a_forwarded_message_loses_its_own_tail():
    assert words(f"FW: a\n{OUTLOOK}\n\n{OUTLOOK}") == words(f"FW: a\n{OUTLOOK}")


@given(st.lists(st.sampled_from([OWN, "\n", " ", "<script>", "</script>", *TAILS])))
def test_no_character_moves(pieces):
    text = "".join(pieces)
    assert len(STRIPPING.blanked(text)) == len(text)


def test_a_model_remembers_to_strip(tickets, tmp_path):
    TextClassifier("nbsvm", strip_replies=True).fit(*tickets).save(tmp_path / "m.keras")
    model, text = load(tmp_path / "m.keras"), f"> I was charged twice on my invoice\n{OWN}"
    alone, replying = model.predict_proba([OWN, text])
    assert (alone == replying).all()
    phrases = model.explain([text])[0]["phrases"]
    assert phrases
    assert all(text[p["start"] : p["end"]] == p["text"] and p["text"] in OWN for p in phrases)


def test_an_export_would_not_strip_and_is_refused():
    with pytest.raises(InputError, match="--strip-replies"):
        tokenising_rules(STRIPPING, Vocabulary([]))
