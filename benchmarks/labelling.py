"""Accuracy against the number of labels, with rows chosen by the engine and drawn at random.

The training rows are the pile, and their labels stand in for a person's answers.
"""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from common import parser, print_table, read_split
from sklearn.metrics import f1_score

from docsort import TextClassifier
from docsort.data.corpus import Corpus
from docsort.labelling.checking import learning_curve
from docsort.labelling.embedding import load_embedder
from docsort.labelling.engine import Engine
from docsort.labelling.learner import TOKENS
from docsort.labelling.pile import Pile
from docsort.labelling.vectors import VectorStore
from docsort.labelling.work import Answer, Work
from docsort.models.settings import Settings
from docsort.models.targets import match_rows

BATCH, STEP, CHOSEN, RANDOM = 20, 100, 1000, 2000
SHOWN = 200, 500, 1000
RARE_SHARE = 0.02


class Case(NamedTuple):
    name: str
    rows: int | None = None  # The size of the pile, and below of the test set.
    test_rows: int | None = None
    rare: str | None = None  # This class is thinned, and the score is its F1.
    most_chosen: int = CHOSEN


CASES = (
    Case("hwu64", most_chosen=1600),
    Case("clinc150"),
    Case("agnews", 10_000, 3000),
    Case("agnews", 10_000, 3000, rare="Business"),
    Case("reuters", 3000, 1000),
)


def sample(rows: Corpus, size: int | None) -> Corpus:
    return rows.take(np.random.default_rng(0).permutation(len(rows))[:size])


class Simulation:
    def __init__(self, case: Case, corpora: Path, encoder: str, names: bool, cache: Path) -> None:
        train, test = read_split(corpora / case.name)
        train, self.test = sample(train, case.rows), sample(test, case.test_rows)
        if case.rare:
            rare = np.array(train.labels) == case.rare
            most = RARE_SHARE / (1 - RARE_SHARE) * np.count_nonzero(~rare)
            train = train.take(np.flatnonzero(~rare | (rare.cumsum() <= most)))
        cells: list[Any] = train.labels if train.multilabel else [[x] for x in train.labels]
        self.truth = dict(zip(train.texts, map(tuple, cells), strict=True))
        classes = dict.fromkeys(sorted({x for cell in cells for x in cell}) if names else (), "")
        self.start, self.case, self.cache = Work(classes, {}, train.multilabel), case, cache
        self.embed = load_embedder(Settings(encoder=encoder), train.texts)
        pile = Pile(self.test.texts)
        rows = np.array(list(map(pile.row_of, self.test.texts)))
        self.test_vectors = VectorStore(pile, self.embed, cache)[rows]

    def run(self, seed: int) -> tuple[Engine, list[Work], list[Work]]:
        """The work after every `STEP` labels, with the engine's rows and with random ones."""
        pile = Pile(self.truth, seed)
        engine = Engine(VectorStore(pile, self.embed, self.cache), TOKENS)
        engine.vectors.read(np.arange(len(pile)))
        work, chosen = self.start, []
        while len(work.answers) < self.case.most_chosen:
            batch = engine.batch(work, BATCH).items()
            work = work.with_answers({r: Answer(self.truth[pile.texts[r]], p) for r, p in batch})
            chosen += [work] * (len(work.answers) % STEP == 0)
        drawn = [Answer(self.truth[text], "random") for text in pile.texts]
        sizes = (*SHOWN, RANDOM)
        return engine, chosen, [self.start.with_answers(dict(enumerate(drawn[:n]))) for n in sizes]

    def score(self, engine: Engine, work: Work) -> float:
        """That of the engine's own model, in percent. With several labels it is micro F1."""
        guesser = engine.fit(work, work.labelled)
        assert guesser
        classes, truth = match_rows([*work.classes], self.test.labels, work.multilabel)
        given = np.zeros_like(truth)
        given[:, : len(work.classes)] = guesser.decide(self.test_vectors)
        if not self.case.rare:
            return 100 * f1_score(truth, given, average="micro")
        column = classes.index(self.case.rare)
        is_rare = truth[:, column]
        weights = np.where(
            is_rare, RARE_SHARE / is_rare.mean(), (1 - RARE_SHARE) / (~is_rare).mean()
        )
        return 100 * f1_score(is_rare, given[:, column], sample_weight=weights)


def quick_models(simulation: Simulation, seeds: list[int]) -> Iterator[list[Any]]:
    case, runs = simulation.case, list(map(simulation.run, seeds))
    chosen = np.mean([[simulation.score(e, work) for work in works] for e, works, _ in runs], 0)
    drawn = np.mean([[simulation.score(e, work) for work in works] for e, _, works in runs], 0)
    places = [size // STEP - 1 for size in SHOWN]
    enough = STEP * (1 + np.flatnonzero(chosen >= drawn[-1]))
    pairs = [f"{chosen[place]:.1f} / {drawn[i]:.1f}" for i, place in enumerate(places)]
    shown = np.mean([learning_curve(e, w[places[-1]])[-1]["accuracy"] for e, w, _ in runs])
    shown = "" if case.rare or simulation.start.multilabel else f"{100 * shown:.1f}"
    name = f"{case.name}, F1 of {case.rare}" if case.rare else case.name
    yield [name, *pairs, f"{drawn[-1]:.1f}", next(iter(enough), "more"), shown]
    if case.rare:
        own = np.mean([[w[place].sizes[case.rare] for place in places] for _, w, _ in runs], 0)
        other = np.mean([[work.sizes[case.rare] for work in works] for _, _, works in runs], 0)
        found = [f"{a:.0f} / {b:.0f}" for a, b in zip(own, other, strict=False)]
        yield ["its examples found", *found, f"{other[-1]:.0f}", "", ""]


def real_models(simulation: Simulation, seeds: list[int], encoder: str) -> Iterator[list[Any]]:
    for seed in seeds:
        engine, chosen, drawn = simulation.run(seed)
        scores = []
        for work in chosen[CHOSEN // STEP - 1], drawn[-1]:
            texts = engine.vectors.pile.take(work.labelled)
            labels = [
                list(own) if work.multilabel else own[0]
                for own in map(simulation.truth.__getitem__, texts)
            ]
            model = TextClassifier(encoder=encoder).fit(texts, labels)
            scores.append(f"{100 * model.score(simulation.test.texts, simulation.test.labels):.1f}")
        yield [simulation.case.name, seed, *scores]


if __name__ == "__main__":
    flags = parser(__doc__)
    flags.add_argument("--only", nargs="+", metavar="CORPUS")
    flags.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2, 3, 4])
    flags.add_argument("--encoder", default="auto")
    flags.add_argument("--no-names", action="store_true", help="start without the list of classes")
    flags.add_argument("--real", action="store_true", help="train the model auto on the labels")
    flags.add_argument("--cache", type=Path, default=Path(), help="a folder for the vectors")
    given = flags.parse_args()
    logging.disable(logging.WARNING)
    simulations = (
        Simulation(case, given.corpora, given.encoder, not given.no_names, given.cache)
        for case in CASES
        if case.name in (given.only or [case.name])
    )
    if given.real:
        rows = (row for s in simulations for row in real_models(s, given.seeds, given.encoder))
        print_table(["Corpus", "Seed", f"{CHOSEN} chosen", f"{RANDOM} random"], rows)
    else:
        headings = ["Corpus", *map(str, SHOWN), f"{RANDOM} random", "Matched at", "Page shows"]
        print_table(headings, (row for s in simulations for row in quick_models(s, given.seeds)))
