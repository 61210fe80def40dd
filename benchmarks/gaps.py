"""Where we are behind paper A on a whole corpus: change one unstated choice at a time."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from unittest import mock

from common import parser, print_table

from docsort import workflow
from docsort.data.dataset import Dataset
from docsort.features.tokens import Tokenizer
from docsort.models.recipes import RECIPES, Recipe
from docsort.models.settings import Settings


def variants(recipe: Recipe) -> dict[str, Recipe]:
    network = recipe.network
    assert network
    return {
        "3 epochs": replace(recipe, network=replace(network, epochs=3)),
        "20 epochs": replace(recipe, network=replace(network, epochs=20)),
        "Batches of 16": replace(
            recipe, network=replace(network, schedule=replace(network.schedule, batch_size=16))
        ),
        "Stop words kept": replace(recipe, tokenizer=Tokenizer()),
    }


def rows_of(corpora: Path, vectors: str) -> Iterator[list[str]]:
    for corpus, model, start, metric, changes in (
        ("reuters", "lsa-cnn", "lsa", "macro_f1", slice(1, None)),
        ("reuters", "kim-cnn", "lsa", "macro_f1", slice(1, None)),
        ("imdb", "kim-cnn", vectors, "accuracy", slice(1)),
    ):
        for change, recipe in list(variants(RECIPES[model]).items())[changes]:
            with mock.patch.dict(RECIPES, {model: recipe}):
                dataset = Dataset(corpus, corpora_dir=str(corpora))
                trial = workflow.train(dataset, Settings(model, vectors=start)).trial
            assert trial
            yield [corpus, model, Path(start).name, change, f"{100 * trial.summary()[metric]:.1f}"]


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("vectors", help="the pretrained vectors that reproduce was given")
    given = options.parse_args()
    logging.disable(logging.WARNING)
    print_table(
        ["Corpus", "Model", "Vectors", "Change", "Score"], rows_of(given.corpora, given.vectors)
    )
