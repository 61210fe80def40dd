"""What a network starts from: its words, their vectors and its other weights."""

from dataclasses import dataclass, replace

import numpy as np

from docsort.common.messages import log
from docsort.features.context import context_vectors
from docsort.features.kernels.ragged import Ragged
from docsort.features.lsa import lsa_vectors
from docsort.features.ndm import select_by_ndm
from docsort.features.pretrained import pretrained_vectors, random_vectors
from docsort.features.tokens import Tokens
from docsort.features.vocabulary import Vocabulary
from docsort.models.architecture import Architecture, Weights, initial_weights
from docsort.models.job import Job
from docsort.models.recipes import NetworkRecipe

_MANY_EMPTIED = 0.05  # The share of rows.
_TUNED_VECTOR_LENGTH = 3.0
_MOST_LSA_DOCUMENTS = 100_000  # For a tuned network. More barely change the vectors.


@dataclass(frozen=True)
class NetworkStart:
    architecture: Architecture
    weights: Weights
    ids: Ragged  # Every row of the job.


def choose_words(recipe: NetworkRecipe, job: Job, rows: np.ndarray) -> Vocabulary:
    if recipe.ndm:
        tokens, members, settings = job.tokens.take(rows), job.targets.members[rows], job.settings
        vocabulary = select_by_ndm(tokens, members, settings.ndm_k, settings.ndm_zero_rate)
        if (emptied := np.mean(vocabulary.encode(tokens).lengths == 0)) > _MANY_EMPTIED:
            log.warning(f"NDM leaves {emptied:.0%} of the rows with no word. Raise --ndm-k.")
        return vocabulary
    return Vocabulary.fit(job.reading_matter(rows), recipe.most_words, recipe.min_count)


def start_network(
    recipe: NetworkRecipe, job: Job, rows: np.ndarray, vocabulary: Vocabulary
) -> NetworkStart:
    """Vectors are learned from `rows` and any unlabelled documents."""
    settings = job.settings
    vectors = _vectors(recipe, job, rows, vocabulary)
    windows = settings.windows or recipe.architecture.windows
    architecture = replace(recipe.architecture, windows=windows, dimensions=vectors.shape[1])
    rng = np.random.default_rng([settings.seed, 1])
    weights = initial_weights(architecture, vectors, job.targets.classes, rng)
    if job.targets.multilabel:  # Start each label at its own odds, since most are far from even.
        sizes = job.targets.members[rows].sum(axis=0)
        odds = (sizes + 1) * job.targets.class_weights / (len(rows) - sizes + 1)
        weights["logits"][1][:] = np.log(odds)
    return NetworkStart(architecture, weights, vocabulary.encode(job.tokens))


def _vectors(
    recipe: NetworkRecipe, job: Job, rows: np.ndarray, vocabulary: Vocabulary
) -> np.ndarray:
    kind, seed, size = job.settings.vectors, job.settings.seed, recipe.architecture.dimensions
    if kind is None and recipe.paper_vectors != "lsa":
        log.info(f"Using LSA vectors. For the paper's, pass --vectors {recipe.paper_vectors}.")
    if kind == "random":
        return random_vectors(len(vocabulary), size, seed)
    if kind not in (None, "lsa"):
        return pretrained_vectors(str(kind), vocabulary, seed).vectors
    tokens = job.reading_matter(rows)
    if recipe.epochs is not None:
        return lsa_vectors(tokens, vocabulary, size, seed=seed)
    sample = np.random.default_rng(seed).permutation(len(tokens))[:_MOST_LSA_DOCUMENTS]
    return _topic_and_context(tokens.take(sample), vocabulary, size, seed)


def _topic_and_context(tokens: Tokens, vocabulary: Vocabulary, size: int, seed: int) -> np.ndarray:
    """Half from the documents that a word occurs in, and half from the words beside it."""
    topic = lsa_vectors(tokens, vocabulary, size // 2, sublinear=True, seed=seed)
    context = context_vectors(vocabulary.encode(tokens), len(vocabulary), size // 2, seed)
    return np.hstack([topic, context]) * np.float32(_TUNED_VECTOR_LENGTH / 2**0.5)
