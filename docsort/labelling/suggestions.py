"""The rows most worth labelling, as a file to fill in."""

from pathlib import Path
from typing import Any

import numpy as np

from docsort.common.errors import InputError
from docsort.common.progress import track
from docsort.data.read.own_output import PICKED, SUGGESTED
from docsort.data.read.table import Table
from docsort.data.write.output import open_output
from docsort.labelling.embedding import load_embedder
from docsort.labelling.engine import Engine
from docsort.labelling.inputs import with_inputs
from docsort.labelling.pile import Pile
from docsort.labelling.vectors import VectorStore
from docsort.labelling.work import Work
from docsort.models.settings import Settings

_TOKENS = 400_000
_TEXTS_A_STEP = 200


def write_suggestions(
    table: Table, settings: Settings, multilabel: bool, count: int, out: Path
) -> tuple[int, str]:
    """Gives the number of rows written, and the name of the empty column for their labels."""
    pile = Pile(table.texts, settings.seed)
    work = with_inputs(Work(multilabel=multilabel), table, pile, settings)
    if len(work.answers) == len(pile):
        raise InputError("Every text has a label already. Add unlabelled ones with --data.")
    engine = Engine(VectorStore(pile, load_embedder(settings, pile.texts), out.parent), _TOKENS)
    rows = np.concatenate([engine.to_learn(work), engine.candidates(work, count)])
    rows = rows[~engine.vectors.known[rows]]
    with track("Reading the texts", len(rows)) as advance:
        for start in range(0, len(rows), _TEXTS_A_STEP):
            engine.vectors.read(step := rows[start : start + _TEXTS_A_STEP])
            advance(len(step))
    batch, guesser = engine.batch(work, count), engine.fit(work)
    guesses = guesser.labels(engine.vectors[list(batch)]) if guesser else [()] * len(batch)

    firsts = {text: place for place, text in reversed(list(enumerate(table.texts)))}
    places = [firsts[text] for text in pile.take(batch)]
    columns: dict[str, Any] = {column.name: column.gather(places) for column in table.frame}
    for name in *table.label_columns, SUGGESTED, PICKED:
        if name in table.label_columns or (name in columns and columns[name].is_null().all()):
            columns.pop(name, None)
    # Beside a column called "label", no other would be read as the labels.
    is_single = len(table.label_columns) == 1 and "label" not in columns
    label = table.label_columns[0] if is_single else "label"
    formats = {name: [own[i] for i in places] for name, own in table.number_formats.items()}
    added: dict[str, list[Any]] = {
        label: [None] * len(batch),
        SUGGESTED: [list(g) if work.multilabel else next(iter(g), None) for g in guesses],
        PICKED: list(batch.values()),
    }
    with open_output(out, list(added)) as writer:
        writer.write(columns, added, formats)
    return len(batch), label
