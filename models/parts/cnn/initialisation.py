"""What a network starts from: its word vectors and its other weights."""

from dataclasses import replace

import numpy as np

from docsort.common.messages import log
from docsort.features.context import context_vectors
from docsort.features.lsa import lsa_vectors
from docsort.features.pretrained import pretrained_vectors, random_vectors
from docsort.features.tokens import Tokens
from docsort.features.vocabulary import Vocabulary
from docsort.models.parts.cnn.architecture import initial_weights
from docsort.models.parts.cnn.network import Network
from docsort.models.parts.cnn.spec import CnnSpec
from docsort.models.parts.cnn.word_choice import WordChoice
from docsort.models.training.job import Job

_CONTEXT_VECTOR_LENGTH = 3.0
_MOST_CONTEXT_DOCUMENTS = 100_000  # More barely change the vectors.


def initial_network(spec: CnnSpec, job: Job, rows: np.ndarray, words: WordChoice) -> Network:
    targets, seed = job.targets, job.settings.seed
    vectors = _vectors(spec, words.corpus, words.vocabulary, seed)
    architecture = replace(spec.architecture, dimensions=vectors.shape[1])
    rng = np.random.default_rng([seed, 1])
    weights = initial_weights(architecture, vectors, targets.classes, rng)
    if targets.multilabel:  # Start each label at its own odds, since most are far from even.
        sizes = targets.indicators[rows].sum(axis=0)
        odds = (sizes + 1) * targets.class_weights / (len(rows) - sizes + 1)
        weights["logits"][1][:] = np.log(odds)
    return Network(architecture, weights)


def _vectors(spec: CnnSpec, corpus: Tokens, vocabulary: Vocabulary, seed: int) -> np.ndarray:
    size = spec.architecture.dimensions
    if spec.vectors is None and spec.paper_vectors != "lsa":
        log.info(f"Using LSA vectors. For the paper's, pass --vectors {spec.paper_vectors}.")
    if spec.vectors == "random":
        return random_vectors(len(vocabulary), size, seed)
    if spec.vectors and spec.vectors != "lsa":
        return pretrained_vectors(spec.vectors, vocabulary, seed).vectors
    if not spec.context_vectors:
        return lsa_vectors(corpus, vocabulary, size, seed=seed)
    sample = np.random.default_rng(seed).permutation(len(corpus))[:_MOST_CONTEXT_DOCUMENTS]
    return _topic_and_context(corpus.take(sample), vocabulary, size, seed)


def _topic_and_context(tokens: Tokens, vocabulary: Vocabulary, size: int, seed: int) -> np.ndarray:
    """Half from the documents that a word occurs in, and half from the words beside it."""
    topic = lsa_vectors(tokens, vocabulary, size - size // 2, sublinear=True, seed=seed)
    context = context_vectors(vocabulary.encode(tokens), len(vocabulary), size // 2, seed)
    return np.hstack([topic, context]) * np.float32(_CONTEXT_VECTOR_LENGTH / 2**0.5)
