"""Read labelled documents from one file or several."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress, groupby
from typing import Any

from docsort.common.errors import InputError
from docsort.common.messages import counted, listing, log
from docsort.data.corpus import Corpus, Place
from docsort.data.labels import label_key
from docsort.data.options import SIDE_COLUMNS, ReadOptions
from docsort.data.read.columns import described
from docsort.data.read.corrections import Corrections
from docsort.data.read.inputs import read_inputs
from docsort.data.read.labels.cells import as_classes, label_cells
from docsort.data.read.labels.columns import choose_labels, class_keys
from docsort.data.read.labels.lists import is_missing
from docsort.data.read.own_output import PICKED, own_columns
from docsort.data.read.request import Paths, Request, as_paths, check_all_found
from docsort.data.weights import as_weights

_MOST_NAMED = 5
_FEW_ROWS = 5
_PLACEHOLDERS = {"-1", "?", "-", "hidden", "unknown", "unlabeled", "unlabelled"}


def read_corpus(
    sources: Paths, options: ReadOptions, *, prefer: ReadOptions | None = None, test: bool = False
) -> Corpus:
    """Read and join files, or folders of class folders, and keep the rows with a text and a label.

    `prefer` says how a model's training rows were read. It counts where `options` say nothing and
    the file fits it. `test` rows share the options of training rows, and need not fit them all.
    """
    return Rows(sources, options, prefer, test=test).corpus()


class Rows:
    """Every row of some inputs, corrected. `labelled` and `unlabelled` are positions among them."""

    def __init__(
        self,
        sources: Paths,
        options: ReadOptions,
        prefer: ReadOptions | None = None,
        *,
        needs_labels: bool = True,
        test: bool = False,
        labels: Sequence[object] = (),
    ) -> None:
        paths, prefer = as_paths(sources), prefer or ReadOptions()
        if test:
            options = replace(options, weight_column=None, id_column=None, date_column=None)
        shared = test or len(paths) > 1 or not needs_labels
        request = Request(options, prefer, True, partial=shared, optional=shared, test=test)
        self.inputs = inputs = read_inputs(paths, request)
        if not test:
            # A label column that no input has may be one to fill in; FIRST..LAST is no name.
            names = [n for n in options.label_columns if needs_labels and ".." not in n]
            asked = replace(options, label_columns=tuple(names))
            check_all_found(asked, [table.columns for table in inputs])
        choose_labels(inputs, request, labels, needed=needs_labels)
        self.join = Corrections(inputs).join
        self._source = ", ".join(table.source for table in inputs[:_MOST_NAMED])
        self._source += "..." * (len(inputs) > _MOST_NAMED)
        self.texts: list[str] = self.join(table.texts for table in inputs)
        self.places: list[Place] = self.join(
            [f"{table.source}:{row}" for row in table.rows] if len(inputs) > 1 else table.rows
            for table in inputs
        )
        cells, separator = label_cells(inputs, request, self._source)
        self._cells = self.join(cells)
        if (test or labels) and _are_hidden(self._cells, labels):
            self._cells = [None] * len(self._cells)
        self._options = self._used_options(request, separator)
        self.labelled: list[int] = []
        self._twins: dict[int, int] = {}
        self._sort_rows()
        if needs_labels and (self.labelled or not test):
            self._report("left out" if test else "found")

    def corpus(self) -> Corpus:
        pick = partial(_pick, rows=self.labelled)
        texts, places, options = pick(self.texts), pick(self.places), self._options
        typed = all(table.chunks[0].typed for table in self.inputs if table.columns.label_columns)
        labels, exact = as_classes(
            pick(self._cells), texts, self._source, typed=typed, exact=options.exact_labels
        )
        corpus = Corpus(
            texts,
            labels,
            list in map(type, labels),
            None,
            places,
            replace(options, exact_labels=exact),
            {lacking: _pick(self.places, rows) for lacking, rows in self._gaps.items()},
            unlabelled=_pick(self.texts, self.unlabelled),
        )
        if options.group_column:
            groups = pick(self._side("group_column"))
            corpus.groups = [None if is_missing(cell) else label_key(cell) for cell in groups]
        if options.weight_column:
            corpus.weights = self._weights
        if options.date_column and texts:
            corpus.dates = self._dates()
        marks = [PICKED if own_columns(table.head).asked else None for table in self.inputs]
        if any(marks):
            picks = pick(self.join(t.values(m) for t, m in zip(self.inputs, marks, strict=True)))
            corpus.chosen = [not is_missing(cell) and label_key(cell) != "random" for cell in picks]
        return corpus

    def _side(self, name: str) -> list[Any]:
        """A row that labels another's text takes from that row what it lacks."""
        cells = self.join(table.values(getattr(table.columns, name)) for table in self.inputs)
        for index, twin in self._twins.items():
            cells[index] = cells[twin] if is_missing(cells[index]) else cells[index]
        return cells

    def _dates(self) -> list[float]:
        """Rows with no label also show whether the day or the month comes first."""
        from docsort.data.read.dates import as_dates

        cells, options = self._side("date_column"), self._options
        rows = self.labelled + [index for index in self.unlabelled if not is_missing(cells[index])]
        where = f"{self._source}, column {options.date_column!r}"
        dates = as_dates(_pick(cells, rows), _pick(self.places, rows), where, options.day_first)
        return dates[: len(self.labelled)]

    def _used_options(self, request: Request, separator: str | None) -> ReadOptions:
        """The first input's columns, and those of the others where it has none."""
        used = [table.columns for table in self.inputs]
        found = {
            name: next(filter(None, (getattr(own, name) for own in used)), getattr(used[0], name))
            for name in ("label_columns", *SIDE_COLUMNS)
        }
        exact = request.options.exact_labels
        exact = request.prefer.exact_labels if exact is None else exact
        return replace(used[0], **found, label_separator=separator, exact_labels=exact)

    def _sort_rows(self) -> None:
        blank: list[int] = []
        bare: list[int] = []
        for index, (text, cell) in enumerate(zip(self.texts, self._cells, strict=True)):
            if not text or text.isspace():
                blank.append(index)
            else:
                (bare if cell is None else self.labelled).append(index)
        if bare and self.labelled:  # A spreadsheet may change the spacing of a text.
            keys = [" ".join(text.split()) for text in self.texts]
            bare_at, known = {keys[i]: i for i in bare}, {keys[i] for i in self.labelled}
            self._twins = {i: bare_at[keys[i]] for i in self.labelled if keys[i] in bare_at}
            bare = [index for index in bare if keys[index] not in known]
        self.unlabelled, self._gaps = bare, {"text": blank, "label": bare}
        if self._options.weight_column:
            cells = _pick(self._side("weight_column"), self.labelled)
            weights = as_weights(cells, _pick(self.places, self.labelled), f"{self._source}, row")
            self.labelled = list(compress(self.labelled, weights))
            self._weights = list(filter(None, weights))
            if zeros := weights.count(0):
                log.info(f"Left out {counted(zeros, 'row')} of weight 0.")

    def _report(self, fate: str) -> None:
        if not self.labelled:
            raise InputError(
                f"{self._source} has no rows with both a text and a label "
                f"({described(self._options)}). Fill them in, or name other columns with "
                "--text-column and --label-column."
            )
        if not any(self._gaps.values()):
            return
        owners = self.join([number] * len(t.texts) for number, t in enumerate(self.inputs))
        names = self.join(t.values("path") if t.is_folder else t.rows for t in self.inputs)
        for lacking, verb in ("text", "left out"), ("label", fate):
            in_order = sorted(self._gaps[lacking], key=owners.__getitem__)
            for number, rows in groupby(in_order, key=owners.__getitem__):
                table, found = self.inputs[number], [names[index] for index in rows]
                log.warning(
                    f"{table.source}: {verb} {counted(len(found), 'row')} with no {lacking} "
                    f"({'file' if table.is_folder else 'row'} {listing(found)})."
                )


def _pick(values: Sequence[Any], rows: Iterable[int]) -> list[Any]:
    return [values[index] for index in rows]


def _are_hidden(cells: list[Any], labels: Sequence[object]) -> bool:
    """Whether test rows have one placeholder, or each an id, and no class of `labels`."""
    keys = class_keys(cell for cell in cells if cell is not None)
    are_ids = bool(labels) and len(keys) == len(cells) > _FEW_ROWS
    is_placeholder = len(keys) == 1 and keys <= _PLACEHOLDERS
    return (are_ids or is_placeholder) and keys.isdisjoint(class_keys(labels))
