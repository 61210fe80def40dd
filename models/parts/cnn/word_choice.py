"""Which words a network reads."""

import numpy as np

from docsort.common.messages import log
from docsort.features.kernels.ragged import Ragged
from docsort.features.ndm import ndm_ranks
from docsort.features.rare_words import RareWordPools
from docsort.features.vocabulary import Vocabulary
from docsort.models.parts.cnn.network import Network
from docsort.models.parts.cnn.part import WordFeaturizer
from docsort.models.parts.cnn.spec import CnnSpec, NdmSpec
from docsort.models.training.job import Job

_SMALLEST_K = 1000
_ENOUGH_WORDS = 30  # What the median row should keep, or else nine tenths of all it has.
_MANY_EMPTIED = 0.05  # The share of rows.


class WordChoice:
    """The words of `rows` and of any unlabelled documents, and every document as their ids."""

    def __init__(self, spec: CnnSpec, job: Job, rows: np.ndarray) -> None:
        self._spec, self._job, self._rows = spec, job, rows
        # A pretrained vector would give its word away.
        hashed = spec.rare_words and spec.vectors in (None, "lsa", "random")
        self.corpus = job.words(spec.tokenizer, job.with_unlabelled(rows), hashed)
        self.choices: dict[str, float] = {}
        if spec.ndm:
            self.vocabulary = self._select(spec.ndm)
        else:
            self.vocabulary = Vocabulary.fit(self.corpus, spec.max_words)
        self.choices["words"] = len(self.vocabulary)
        self.featurizer = WordFeaturizer(spec.tokenizer, self.vocabulary)
        self.ids = self.featurizer.transform(job.documents)

    def ids_known_to(self, rows: np.ndarray) -> Ragged:
        """`ids`, less the words that a network of only these rows would not have."""
        seen = self.ids.take(self._job.with_unlabelled(rows)).values
        kept = np.bincount(seen, minlength=len(self.vocabulary)) > 0
        if self._spec.ndm:
            every, ranks = self._ranks(rows, self._spec.ndm)
            selected = {every.words[i] for i in np.flatnonzero(ranks < self.choices["k"])}
            kept &= [word in selected for word in self.vocabulary.words]
        return self.ids.recode(np.where(kept, np.arange(len(kept)), -1).astype(np.int32))

    def blur(self, network: Network) -> Network:
        """The network in which the rare words of a class share one vector."""
        pools = RareWordPools(
            self.corpus, self.vocabulary, self._job.targets.indicators[self._rows]
        )
        weights = dict(network.weights)
        for name in network.architecture.channel_names:
            embedding, kernel, bias = weights[name]
            weights[name] = [pools.average(embedding, pools.words), kernel, bias]
        return Network(network.architecture, weights)

    def _select(self, ndm: NdmSpec) -> Vocabulary:
        every, ranks = self._ranks(self._rows, ndm)
        ids = every.encode(self.corpus).section(0, len(self._rows))

        def lengths(k: int) -> np.ndarray:
            return ids.recode((ranks < k).astype(np.int32) - 1).lengths

        k = ndm.ndm_k or _SMALLEST_K
        wanted = min(_ENOUGH_WORDS, 0.9 * float(np.median(ids.lengths)))
        while not ndm.ndm_k and np.median(lengths(k)) < wanted:
            k *= 2
        if (emptied := np.mean((lengths(k) == 0) & (ids.lengths > 0))) > _MANY_EMPTIED:
            log.warning(f"NDM leaves {emptied:.0%} of the rows with no word. Raise --ndm-k.")
        self.choices["k"] = k
        chosen = np.flatnonzero(ranks < k)[: self._spec.max_words]
        return Vocabulary([every.words[i] for i in chosen])

    def _ranks(self, rows: np.ndarray, ndm: NdmSpec) -> tuple[Vocabulary, np.ndarray]:
        tokens = self.corpus.take(np.searchsorted(self._rows, rows))
        every, indicators = Vocabulary.fit(tokens), self._job.targets.indicators[rows]
        return every, ndm_ranks(tokens, every, indicators, ndm.ndm_zero_rate)
