"""What each `--model` is made of."""

from dataclasses import dataclass, replace

from docsort.features.ngrams import NgramSpec
from docsort.features.stop_words import ENGLISH_STOP_WORDS
from docsort.features.tokens import Tokenizer
from docsort.models.parts.base import PartSpec
from docsort.models.parts.cnn.architecture import Architecture
from docsort.models.parts.cnn.spec import CnnSpec, NdmSpec, Schedule
from docsort.models.parts.encoder.spec import EncoderSpec
from docsort.models.parts.linear.spec import LinearSpec


@dataclass(frozen=True)
class Recipe:
    parts: tuple[PartSpec, ...]  # The blend tries to do without each, from the last to the first.
    tuned: bool = False  # Whether validation rows make its choices, and do not only calibrate it.
    published_share: float = 0.0  # Of the rows, what a paper's own recipe validates on.
    # For `reproduce`, which saves no model: every word is kept, and only that share is held out.
    as_published: bool = False


_PAPERS = Tokenizer(ENGLISH_STOP_WORDS)
_EVERYTHING = Tokenizer(keep_symbols=True, keep_addresses=True)

TFIDF_LR = LinearSpec(
    _PAPERS,
    NgramSpec("word", 1, 3, 30_000, min_documents=2, rare_words=True, sublinear=False),
    loss="logistic",
    naive_bayes=False,
    cost=1.0,
    tolerance=0.01,
    pruned=False,
)
WORD_SVM = LinearSpec(
    _EVERYTHING, NgramSpec("word", 1, 3, 2_000_000, word_bonus=8, min_documents=2, rare_words=True)
)
CHARACTER_SVM = LinearSpec(
    _EVERYTHING, NgramSpec("character", 3, 5, 500_000, min_documents=2), max_tokens=7_000_000
)

_ADADELTA = Schedule("adadelta", 1.0)
LSA_CNN = CnnSpec(
    _PAPERS, Architecture((1, 2, 3, 4), l2=1e-5), _ADADELTA, epochs=10, max_words=30_000
)
KIM_CNN = replace(
    LSA_CNN, architecture=Architecture((3, 4, 5), dropout=0.3), paper_vectors="word2vec"
)
SCNN = CnnSpec(
    _PAPERS,
    Architecture((3, 5), 16, "tanh", wide=True, channels=3, hidden=128),
    Schedule("rmsprop", 0.001),
    epochs=20,
    paper_vectors="fasttext",
)
AUTO_CNN = CnnSpec(
    _EVERYTHING,
    Architecture((1, 2, 3), 192, dimensions=64, dropout=0.25),
    Schedule("rmsprop", 0.003, batch_size=64, word_dropout=0.15),
    epochs=None,
    max_words=30_000,
    rare_words=False,
    context_vectors=True,
    tuned=True,
    coarse=True,
)

RECIPES = {
    "auto": Recipe((WORD_SVM, CHARACTER_SVM, AUTO_CNN, EncoderSpec()), tuned=True),
    "nbsvm": Recipe((WORD_SVM, CHARACTER_SVM), tuned=True),
    "tfidf-lr": Recipe((TFIDF_LR,), published_share=0.1),
    "lsa-cnn": Recipe((LSA_CNN,)),
    "kim-cnn": Recipe((KIM_CNN,)),
    "scnn": Recipe((SCNN,), published_share=0.1),
    "tscnn": Recipe((replace(SCNN, ndm=NdmSpec()),), published_share=0.1),
}


def published_recipe(model: str) -> Recipe:
    return replace(RECIPES[model], as_published=True)
