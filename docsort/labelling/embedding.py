"""Texts to vectors: an encoder's or, without one, those of latent semantic analysis."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import hstack

from docsort.common.messages import log
from docsort.features.kernels.ragged import offsets_of
from docsort.features.ngrams import NgramSpec, TfidfNgrams
from docsort.features.tokens import Tokenizer
from docsort.features.vectors import unit_rows
from docsort.models.parts.encoder.architecture import quantize
from docsort.models.parts.encoder.hub import UnavailableError, load_encoder
from docsort.models.parts.encoder.runtime import Runtime
from docsort.models.parts.encoder.spec import WINDOW
from docsort.models.settings import Settings

_LONGEST_TEXT = 20_000  # Characters.
_NGRAMS = NgramSpec("word", 1, 2, 30_000), NgramSpec("character", 3, 5, 30_000)
_MOST_TO_ANALYSE, _START_TO_ANALYSE, _CHARACTERS_TO_ANALYSE = 20_000, 1000, 500_000
_DIMENSIONS = 256


class Embedder(NamedTuple):
    function: Callable[[Sequence[str]], np.ndarray]
    slow: bool  # Whether its vectors are worth keeping on disk.

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """Rounded as on disk, so that no choice depends on what was there."""
        vectors = self.function([text[:_LONGEST_TEXT] for text in texts])
        return vectors.astype(np.float16).astype(np.float32)


def load_embedder(settings: Settings, texts: Sequence[str]) -> Embedder:
    """`texts` are in a random order."""
    if settings.encoder != "none":
        try:
            return _encoder(settings, texts)
        except UnavailableError as error:
            if settings.encoder != "auto":
                raise
            log.warning(f"{error} Going on with n-grams, which need more labels.")
    return _ngrams(texts)


def _encoder(settings: Settings, texts: Sequence[str]) -> Embedder:
    checkpoint = load_encoder(settings.encoder, texts)
    subwords = replace(checkpoint.subwords, window=min(checkpoint.subwords.window, WINDOW))
    runtime = Runtime(checkpoint.architecture, quantize(checkpoint.weights))
    return Embedder(lambda own: runtime.vectors(subwords.cut(own)), slow=True)


def _ngrams(texts: Sequence[str]) -> Embedder:
    from docsort.features.lsa import column_factors  # Imports scikit-learn.

    starts = [text[:_START_TO_ANALYSE] for text in texts[:_MOST_TO_ANALYSE]]
    count = int(offsets_of(map(len, starts)).searchsorted(_CHARACTERS_TO_ANALYSE))
    tokenizer = Tokenizer(keep_symbols=True, keep_addresses=True)
    tokens = tokenizer(starts[:count])
    fitted, matrices = zip(*(TfidfNgrams.fit(tokens, spec) for spec in _NGRAMS), strict=True)
    axes = unit_rows(column_factors(hstack(matrices, "csr"), _DIMENSIONS).T).T.copy()

    def embed(own: Sequence[str]) -> np.ndarray:
        tokens = tokenizer(own)
        return unit_rows(
            hstack([f.transform(tokens).to_matrix(len(f)) for f in fitted], "csr") @ axes
        )

    return Embedder(embed, slow=False)
