"""Read labelled documents from one file or several."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from docsort.common.errors import InputError
from docsort.common.messages import counted, listing, log
from docsort.data.corpus import Corpus
from docsort.data.formulas import unescape
from docsort.data.labels import label_key
from docsort.data.options import ReadOptions
from docsort.data.read.label_cells import as_list, check_not_indicators, unify
from docsort.data.read.label_lists import find_separator, is_missing, split_lists
from docsort.data.read.reader import read_rows
from docsort.data.read.request import Paths, Request, as_paths, check_all_found
from docsort.data.read.source import source_name
from docsort.data.read.values import values_of
from docsort.data.weights import as_weights


@dataclass
class _Table:
    """The columns of one input that are put to use."""

    source: str
    chosen: ReadOptions = field(default_factory=ReadOptions)
    typed: bool = False
    texts: list[str] = field(default_factory=list)
    labels: dict[str, list[Any]] = field(default_factory=dict)  # By column.
    groups: list[Any] = field(default_factory=list)
    weights: list[Any] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # Of a folder.


def read_corpus(
    sources: Paths, options: ReadOptions, *, prefer: ReadOptions | None = None, test: bool = False
) -> Corpus:
    """Read and join files, or folders of class folders. Rows without text or label are left out.

    `prefer` says how a model's training rows were read. It counts where `options` say nothing and
    the file fits it. `test` rows share the options of training rows, and need not fit them all.
    """
    paths, known = as_paths(sources), prefer or ReadOptions()
    options = replace(options, weight_column=None) if test else options
    tables: list[_Table] = []
    for path in paths:
        model = tables[0].chosen if tables and not known.label_columns else known
        tables.append(_read(path, Request(options, model, True, test or len(paths) > 1)))
    if not test:
        check_all_found(options, [table.chosen for table in tables])
    source = ", ".join(table.source for table in tables)
    exact = known.exact_labels if options.exact_labels is None else options.exact_labels
    separator = options.label_separator or known.label_separator
    cells = [_label_cells(table, separator) for table in tables]
    if not (separator or options.exact_labels or known.label_columns):
        joined = [cell for part in cells for cell in part]
        if separator := find_separator(joined, source):
            cells = [_label_cells(table, separator) for table in tables]
    corpus = _join(tables, cells)
    exact = _unify(corpus, source, typed=all(table.typed for table in tables), exact=exact)
    group = next(filter(None, (table.chosen.group_column for table in tables)), None)
    corpus.options = replace(
        corpus.options, group_column=group, label_separator=separator, exact_labels=exact
    )
    return corpus


def _read(path: str | Path, request: Request) -> _Table:
    table, is_folder = _Table(source_name(path)), Path(path).is_dir()
    for chunk, texts, chosen in read_rows(path, request):
        table.chosen, table.typed = chosen, chunk.typed
        table.texts += texts
        table.rows += chunk.rows
        for name in chosen.label_columns:
            if chunk.escaped:  # It may be docsort's output, less the columns that show it.
                cells = unescape(chunk.frame.get_column(name)).to_list()
            else:
                cells = values_of(chunk, table.source, name)
            table.labels.setdefault(name, []).extend(cells)
        others = (chosen.group_column, table.groups), (chosen.weight_column, table.weights)
        for column, held in others:
            held += values_of(chunk, table.source, column) if column else [None] * len(texts)
        if is_folder:
            table.files += chunk.frame["path"].to_list()
    return table


def _label_cells(table: _Table, separator: str | None) -> list[Any]:
    columns = [split_lists(cells, separator, table.source) for cells in table.labels.values()]
    if len(columns) == 1:
        return [as_list(cell) for cell in columns[0]] if separator else columns[0]
    return [as_list(*cells) for cells in zip(*columns, strict=True)]


def _join(tables: list[_Table], cells: list[list[Any]]) -> Corpus:
    corpus = Corpus([], [], False, None, [], tables[0].chosen, {"text": [], "label": []})
    labels: list[Any] = []
    groups: list[Any] = []
    weights: list[float] = []
    for table, own in zip(tables, cells, strict=True):
        rows = [f"{table.source}:{row}" for row in table.rows] if len(tables) > 1 else table.rows
        gaps = _gaps(table, own)
        for lacking, indices in gaps.items():
            corpus.left_out[lacking] += _pick(rows, indices)
        dropped = {*gaps["text"], *gaps["label"]}
        kept = [index for index in range(len(own)) if index not in dropped]
        corpus.texts += _pick(table.texts, kept)
        corpus.rows += _pick(rows, kept)
        labels += _pick(own, kept)
        groups += _pick(table.groups, kept)
        if table.chosen.weight_column:
            where = f"{table.source}, row"
            weights += as_weights(_pick(table.weights, kept), _pick(table.rows, kept), where)
    corpus.labels, corpus.multilabel = labels, list in map(type, labels)
    if any(table.chosen.group_column for table in tables):
        corpus.groups = [None if is_missing(cell) else label_key(cell) for cell in groups]
    corpus.weights = weights or None
    if zeros := weights.count(0):
        log.info(f"Left out {counted(zeros, 'row')} of weight 0.")
        return corpus.take(index for index, weight in enumerate(weights) if weight)
    return corpus


def _pick(values: Sequence[Any], indices: list[int]) -> list[Any]:
    return [values[index] for index in indices]


def _gaps(table: _Table, labels: list[Any]) -> dict[str, list[int]]:
    """The positions of the rows that lack a text, and of the others that lack a label."""
    blank = [not text or text.isspace() for text in table.texts]
    gaps = {
        "text": [index for index, is_blank in enumerate(blank) if is_blank],
        "label": [i for i, label in enumerate(labels) if label is None and not blank[i]],
    }
    if sum(map(len, gaps.values())) == len(labels):
        raise InputError(
            f"{table.source} has no rows with both a text in {listing(table.chosen.text_columns)} "
            f"and a label in {listing(table.chosen.label_columns)}. Fill them in, or name other "
            "columns with --text-column and --label-column."
        )
    for lacking, indices in gaps.items():
        if indices:
            places = listing([(table.files or table.rows)[index] for index in indices])
            log.warning(
                f"{table.source}: left out {counted(len(indices), 'row')} with no {lacking} "
                f"({'file' if table.files else 'row'} {places})."
            )
    return gaps


def _unify(corpus: Corpus, source: str, *, typed: bool, exact: bool | None) -> bool | None:
    """Turn the corpus's label cells into classes, and say whether they were kept exact."""
    if not corpus.multilabel:
        corpus.labels, exact = unify(corpus.labels, corpus.texts, source, typed=typed, exact=exact)
        return exact
    cells = [as_list(cell) or [] for cell in corpus.labels]
    texts = [text for text, cell in zip(corpus.texts, cells, strict=True) for _ in cell]
    items = [label for cell in cells for label in cell]
    labels, exact = unify(items, texts, source, typed=typed, exact=exact)
    flat = iter(labels)
    lists = [[next(flat) for _ in cell] for cell in cells]
    check_not_indicators(lists, source)
    corpus.labels = [list(dict.fromkeys(row)) for row in lists]
    return exact
