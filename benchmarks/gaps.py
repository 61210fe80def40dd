"""Where we are behind paper A on a whole corpus: change one unstated choice at a time."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from common import parser, print_table

from docsort import splitting, workflow
from docsort.data.dataset import Dataset
from docsort.features.tokens import Tokenizer
from docsort.models.recipes import published_recipe
from docsort.models.settings import Settings

CHANGES: dict[str, dict[str, Any]] = {
    "3 epochs": {"epochs": 3},
    "20 epochs": {"epochs": 20},
    "Batches of 16": {"batch_size": 16},
    "Stop words kept": {"tokenizer": Tokenizer()},
}


def rows_of(corpora: Path, vectors: str) -> Iterator[list[str]]:
    for corpus, model, start, metric, changes in (
        ("reuters", "lsa-cnn", "lsa", "macro_f1", list(CHANGES)[1:]),
        ("reuters", "kim-cnn", "lsa", "macro_f1", list(CHANGES)[1:]),
        ("imdb", "kim-cnn", vectors, "accuracy", ["3 epochs"]),
    ):
        split = splitting.split_dataset(Dataset(corpus, corpora_dir=str(corpora)), seed=0)
        for change in changes:
            recipe = published_recipe(model)
            recipe = replace(recipe, parts=(recipe.parts[0].with_options(CHANGES[change]),))
            trial = workflow.train(split, Settings(model, vectors=start), recipe).trial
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
