"""Let the rows of a later input correct those of an earlier one that have the same id."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from docsort.common.errors import InputError
from docsort.common.messages import counted, log
from docsort.data.labels import WHOLE_NUMBER, tidy
from docsort.data.read.inputs import Input
from docsort.data.read.labels.lists import is_missing


class Corrections:
    """A row keeps its position, and takes every cell that its correction fills."""

    def __init__(self, inputs: Sequence[Input]) -> None:
        self._pairs: list[tuple[int, int]] = []  # The earlier and the later row, of all inputs.
        if len(inputs) > 1 and any(table.columns.id_column for table in inputs):
            self._find(inputs)
        self._spent = {later for _, later in self._pairs}

    def join(self, parts: Iterable[Iterable[Any]]) -> list[Any]:
        """One corrected column, from each input's cells."""
        cells = list(chain.from_iterable(parts))
        if not self._pairs:
            return cells
        for earlier, later in self._pairs:
            if not is_missing(cells[later]):
                cells[earlier] = cells[later]
        return [cell for index, cell in enumerate(cells) if index not in self._spent]

    def _find(self, inputs: Sequence[Input]) -> None:
        texts = [text for table in inputs for text in table.texts]
        known: dict[str, list[int]] = {}
        start = 0
        for table in inputs:
            if not table.columns.id_column:
                log.warning(f"{table.source} has no column of ids, so its rows are only joined.")
            new, before = defaultdict[str, list[int]](list), len(self._pairs)
            for index, cell in enumerate(table.values(table.columns.id_column), start):
                if is_missing(cell):
                    continue
                if (key := _id_key(cell)) not in known:
                    new[key].append(index)
                elif len({texts[earlier] for earlier in known[key]}) > 1:
                    raise InputError(
                        f"{table.source}: the id {key!r} belongs to several earlier texts. Name a "
                        "column that tells the rows apart with --id-column."
                    )
                else:
                    self._pairs += [(earlier, index) for earlier in known[key]]
            if start and table.columns.id_column:
                _report(table.source, [(texts[a], texts[b]) for a, b in self._pairs[before:]])
            known |= new
            start += len(table.texts)


def _id_key(cell: Any) -> str:
    """7, 7.0 and "7" are one id, as one file may have types and another none."""
    text = tidy(str(cell))
    return whole[1] if (whole := WHOLE_NUMBER.fullmatch(text)) else text


def _report(source: str, texts: list[tuple[str, str]]) -> None:
    log.info(f"{source} corrects {counted(len(texts), 'earlier row')}.")
    if changed := sum(bool(new) and old.split() != new.split() for old, new in texts):
        log.warning(
            f"{source} replaces the text of {counted(changed, 'row')}. If each file numbers its "
            "own rows, leave out --id-column."
        )
