"""Learn from the answers so far, and choose the rows to ask about next."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from docsort.features.vectors import unit_rows
from docsort.labelling.selection import classes_to_seek, cover, uncertainty
from docsort.labelling.vectors import VectorStore
from docsort.labelling.work import NONE_OF_THESE, Answer, Labels, Picked, Work
from docsort.models.parts.encoder.head import HeadOptions, Vectors, fit_head
from docsort.models.parts.encoder.names import name_text
from docsort.models.parts.encoder.part import Head
from docsort.models.policy import Policy, to_probabilities
from docsort.models.targets import Targets

RANDOM_EVERY = 5  # One row in so many is drawn at random.
_VARIED_FIRST = 20  # Before this many labels, uncertainty says nothing.
_SHORTLIST, _PICKS_A_SHORTLIST = 1500, 300
_FEWEST_CANDIDATES, _CANDIDATES_AN_ANSWER = 500, 4
_FEWEST_TO_LEARN = 2000
_BYTES_A_TOKEN, _FRAME_TOKENS, _MOST_TOKENS = 4, 5, 512
_COSTS = {False: 2.0, True: 16.0}  # By whether labels overlap.


@dataclass(frozen=True)
class Guesser:
    """The quick model behind suggestions. Its probabilities rank well, but are not calibrated."""

    classes: list[str]
    head: Head
    multilabel: bool

    def logits(self, vectors: np.ndarray) -> np.ndarray:
        return vectors @ self.head.kernel + self.head.bias

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        return to_probabilities(self.logits(vectors), self.multilabel)

    def decide(self, vectors: np.ndarray) -> np.ndarray:
        """(texts, classes): whether it gives each class."""
        thresholds = [0.5] * len(self.classes) if self.multilabel else None
        return Policy(thresholds, at_least_one=False).choose(self.probabilities(vectors))

    def labels(self, vectors: np.ndarray) -> list[Labels]:
        return [tuple(self.classes[i] for i in np.flatnonzero(row)) for row in self.decide(vectors)]


class Engine:
    """Random rows come from the front of the pile and chosen ones from the back.

    It works with the rows whose vectors are known, so it is of use long before all are.
    """

    def __init__(self, vectors: VectorStore, tokens: int) -> None:
        """It asks to read about so many `tokens` of labelled texts, and as many of others."""
        self.vectors, self._budget = vectors, tokens
        sizes = [len(t[: _MOST_TOKENS * _BYTES_A_TOKEN].encode()) for t in vectors.pile.texts]
        self.tokens = np.minimum(np.array(sizes) // _BYTES_A_TOKEN + _FRAME_TOKENS, _MOST_TOKENS)
        self._names: dict[str, np.ndarray] = {}

    def to_learn(self, work: Work) -> np.ndarray:
        """The latest labelled rows."""
        return self._affordable(np.array(work.labelled[::-1], int), _FEWEST_TO_LEARN)

    def candidates(self, work: Work, count: int = 0) -> np.ndarray:
        """Rows to choose `count` from. Those that the draw will reach are left to it."""
        rows = np.arange(len(self.tokens))[::-1]
        rows = rows[~np.isin(rows, list(work.answers))]
        spare = rows[rows >= len(self.tokens) // RANDOM_EVERY]
        fewest = _FEWEST_CANDIDATES + _CANDIDATES_AN_ANSWER * (work.picks["chosen"] + count)
        return self._affordable(spare if len(spare) > count else rows, fewest)

    def test_rows(self, work: Work) -> list[int]:
        """The first of those drawn at random, up to a quarter of the rows at hand."""
        rows = self.known(self.to_learn(work)).tolist()
        drawn = sorted(row for row in rows if work.answers[row].picked == "random")
        return drawn[: len(rows) // (RANDOM_EVERY - 1)]

    def known(self, rows: np.ndarray) -> np.ndarray:
        return rows[self.vectors.known[rows]]

    def fit(self, work: Work, rows: Sequence[int] | np.ndarray | None = None) -> Guesser | None:
        """From `rows`, or else from all that it can. None if there is nothing to go by."""
        rows = list(self.known(self.to_learn(work)) if rows is None else rows)
        if len(work.classes) < (1 if work.multilabel else 2):
            return None
        indicators, sample = work.indicators(rows), self.known(self.candidates(work))[:_SHORTLIST]
        vectors = Vectors(self.vectors[rows], self._name_vectors(work), self.vectors[sample])
        if not (indicators.any() or vectors.names.any()):
            return None
        options = HeadOptions(cost=_COSTS[work.multilabel], unlabelled_weight=0.0)
        targets, learned = Targets.of(indicators, work.multilabel), indicators.sum(axis=0) > 0
        if rows and not work.multilabel:  # Otherwise a rare class is hardly ever suggested.
            targets = targets.weighted([], "balanced")
        head = fit_head(vectors, targets, np.arange(len(rows)), learned, options)
        return Guesser(list(work.classes), head, work.multilabel)

    def batch(self, work: Work, count: int) -> dict[int, Picked]:
        """Up to `count` rows to label, of which any first part has its share of random ones."""
        free = (row for row in range(len(self.tokens)) if row not in work.answers)
        drawn = list(islice(free, count // RANDOM_EVERY))
        without = work.with_answers(dict.fromkeys(drawn, Answer(None, "random")))
        rows = self.choose(without, count - len(drawn))
        for place, row in enumerate(drawn, 1):
            rows.insert(place * RANDOM_EVERY - 1, row)
        return {row: "random" if row in without.answers else "chosen" for row in rows}

    def choose(self, work: Work, count: int, pending: Sequence[int] = ()) -> list[int]:
        """Likely examples of scarce classes, and uncertain, varied rows, unlike those `pending`.

        It is blind to the test rows. Otherwise it would choose nothing like them, and a model
        would do worse on them than on new texts.
        """
        rows = self.known(self.candidates(work, count + len(pending)))
        if not len(rows := rows[~np.isin(rows, pending)]):
            return []
        learned = self.known(self.to_learn(work))
        learned = learned[~np.isin(learned, self.test_rows(work))]
        vectors, guesser = self.vectors[rows], self.fit(work, learned)
        centre = vectors.mean(axis=0)
        points = unit_rows(vectors - centre)
        skipped = [row for row, answer in work.answers.items() if answer == (None, "chosen")]
        taken = unit_rows(self.vectors[[*learned, *pending, *skipped]] - centre)
        weights, picks = np.ones(len(rows)), []
        if guesser:
            probabilities, names = guesser.probabilities(vectors), self._name_vectors(work)
            names = Vectors(vectors, names, vectors).name_directions
            scarce = classes_to_seek(points, taken[: len(learned)], work.indicators(learned), names)
            picks = list(dict.fromkeys(probabilities.argmax(axis=0)[scarce].tolist()))[: count // 2]
            if len(learned) >= _VARIED_FIRST:
                weights = uncertainty(probabilities, work.multilabel)
        ranked = np.argsort(-weights, kind="stable")
        while len(picks) < min(count, len(rows)):
            best = ranked[~np.isin(ranked, picks)][:_SHORTLIST]
            more = min(count - len(picks), _PICKS_A_SHORTLIST)
            covered = np.vstack([taken, points[picks]])
            picks += best[cover(points[best], weights[best], covered, more)].tolist()
        return rows[picks].tolist()

    def _affordable(self, rows: np.ndarray, fewest: int) -> np.ndarray:
        return rows[: max(self.tokens[rows].cumsum().searchsorted(self._budget), fewest)]

    def _name_vectors(self, work: Work) -> np.ndarray:
        """Zeros for a class whose name says nothing."""
        texts = [
            ": ".join(filter(None, [name_text(name) * (name != NONE_OF_THESE), description]))
            for name, description in work.classes.items()
        ]
        if new := [text for text in texts if text not in self._names]:
            self._names |= zip(new, self.vectors.embed(new), strict=True)
        return np.array([self._names[text] * bool(text) for text in texts])
