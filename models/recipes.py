"""What each `--model` is made of."""

from dataclasses import dataclass, replace
from typing import Literal

from docsort.features.ngrams import NgramSpec
from docsort.features.stop_words import ENGLISH_STOP_WORDS
from docsort.features.tokens import Tokenizer
from docsort.models.architecture import Architecture
from docsort.models.schedule import Schedule


@dataclass(frozen=True)
class LinearRecipe:
    ngrams: NgramSpec
    loss: Literal["logistic", "svm"] = "svm"
    naive_bayes: bool = True  # Whether each class scales the columns by its log-ratios.
    costs: tuple[float, ...] = (0.25, 2.0)  # The values of C to try, in order.
    tolerance: float = 0.03
    most_tokens: int | None = None  # With more text than this, learn from a sample of the rows.


@dataclass(frozen=True)
class NetworkRecipe:
    architecture: Architecture
    schedule: Schedule
    epochs: int | None  # None lets the validation rows decide.
    most_words: int | None = None
    min_count: int = 1
    ndm: bool = False  # Whether NDM selects the words.
    paper_vectors: str = "lsa"  # What the paper starts from. Nothing is downloaded unasked.


@dataclass(frozen=True)
class Recipe:
    tokenizer: Tokenizer
    linears: tuple[LinearRecipe, ...] = ()
    network: NetworkRecipe | None = None
    # A paper's model holds out a tenth of its rows, or none unless it has thresholds to tune.
    # A "tuned" model cross-validates as far as it needs to.
    validation: Literal["none", "tenth", "tuned"] = "none"

    @property
    def tuned(self) -> bool:
        return self.validation == "tuned"


_PAPERS = Tokenizer(ENGLISH_STOP_WORDS)
_EVERYTHING = Tokenizer(keep_symbols=True, keep_addresses=True)

# No model keeps a phrase that only one document holds.
_TFIDF_LR = LinearRecipe(
    NgramSpec("word", 1, 3, 30_000, min_documents=2, rare_words=True, sublinear=False),
    loss="logistic",
    naive_bayes=False,
    costs=(1.0,),
    tolerance=0.01,
)
_NBSVM = (
    LinearRecipe(
        NgramSpec("word", 1, 3, 2_000_000, word_bonus=8, min_documents=2, rare_words=True)
    ),
    LinearRecipe(NgramSpec("character", 3, 5, 500_000, min_documents=2), most_tokens=7_000_000),
)

_ADADELTA = Schedule("adadelta", 1.0)
_LSA_CNN = NetworkRecipe(Architecture((1, 2, 3, 4), l2=1e-5), _ADADELTA, 10, 30_000)
_KIM_CNN = NetworkRecipe(
    Architecture((3, 4, 5), dropout=0.3), _ADADELTA, 10, 30_000, paper_vectors="word2vec"
)
_SCNN = NetworkRecipe(
    Architecture((3, 5), 16, "tanh", wide=True, channels=3, hidden=128),
    Schedule("rmsprop", 0.001),
    epochs=20,
    paper_vectors="fasttext",
)
_AUTO_CNN = NetworkRecipe(
    Architecture((1, 2, 3), 192, dimensions=64, dropout=0.25),
    Schedule("rmsprop", 0.003, batch_size=64, word_dropout=0.15),
    epochs=None,
    most_words=30_000,
    min_count=2,
)

RECIPES = {
    "auto": Recipe(_EVERYTHING, _NBSVM, _AUTO_CNN, "tuned"),
    "nbsvm": Recipe(_EVERYTHING, _NBSVM, validation="tuned"),
    "tfidf-lr": Recipe(_PAPERS, (_TFIDF_LR,), validation="tenth"),
    "lsa-cnn": Recipe(_PAPERS, network=_LSA_CNN),
    "kim-cnn": Recipe(_PAPERS, network=_KIM_CNN),
    "scnn": Recipe(_PAPERS, network=_SCNN, validation="tenth"),
    "tscnn": Recipe(_PAPERS, network=replace(_SCNN, ndm=True), validation="tenth"),
}
