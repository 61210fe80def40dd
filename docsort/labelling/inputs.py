"""Take the classes and labels that the user's files already have."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from docsort.common.errors import InputError
from docsort.common.messages import counted, log
from docsort.data.limits import check_classes
from docsort.data.read.table import Table
from docsort.labelling.pile import Pile
from docsort.labelling.work import Answer, Labels, Work
from docsort.models.settings import Settings


def with_inputs(work: Work, table: Table, pile: Pile, settings: Settings) -> Work:
    """An answer that `work` has already stands. Among the inputs, a text's last label counts."""
    if not len(pile):
        raise InputError("There is no text to label. Check --data and --text-column.")
    corpus = table.corpus
    described = settings.classes if isinstance(settings.classes, Mapping) else {}
    for name, description in described.items():
        if own := work.spelling(work.renamed.get(str(name), str(name))):
            classes = work.classes | {own: description or work.classes.get(own, "")}
            work = replace(work, classes=classes)

    def names(cell: Any) -> Labels:
        given = map(str, cell if corpus.multilabel else [cell])
        return tuple(dict.fromkeys(map(work.current_name, given)))

    rows = zip(map(pile.row_of, corpus.texts), map(names, corpus.labels), strict=True)
    pairs = [(row, labels) for row, labels in rows if row is not None]
    check_classes(len({name for _, labels in pairs for name in labels}), len(table.texts))
    labelled = set(work.labelled)
    new = {row: Answer(labels, "given") for row, labels in pairs if row not in labelled}
    work = replace(work, multilabel=work.multilabel or corpus.multilabel)
    # The latest answers are read first, and those at the front of the pile are tested on.
    work = work.with_answers(dict(sorted(new.items(), reverse=True)))
    if overruled := sum(set(work.answers[row].labels or ()) != set(own) for row, own in pairs):
        log.info(
            f"The label of {counted(overruled, 'row')} is not used: the same text has another in "
            "a later row, or among the answers so far."
        )
    return work
