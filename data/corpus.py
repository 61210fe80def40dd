"""Read labelled documents, to train or evaluate on."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from docsort.common.errors import InputError
from docsort.common.messages import counted, listing, log
from docsort.data.labels import Label, label_key
from docsort.data.options import ReadOptions
from docsort.data.read.label_cells import check_not_indicators, split_lists, unify, warn_if_joined
from docsort.data.read.reader import read_rows
from docsort.data.read.source import source_name


@dataclass
class Corpus:
    """Documents and their labels, which are lists if `multilabel`.

    `rows` are the row numbers that the user sees in the file; `options` name the columns read.
    """

    texts: list[str]
    labels: list[Label] | list[list[Label]]
    multilabel: bool
    groups: list[str] | None
    rows: list[int]
    options: ReadOptions
    left_out: dict[str, list[int]] = field(default_factory=dict)  # Rows lacking "text", "label".

    def __len__(self) -> int:
        return len(self.texts)

    def digest(self) -> str:
        """The SHA-256 of the texts and labels, which saving the file another way leaves alone."""
        digest = hashlib.sha256(repr(self.labels).encode(errors="surrogatepass"))
        for text in self.texts:
            digest.update(text.encode(errors="surrogatepass") + b"\xff")
        return digest.hexdigest()

    def take(self, indices: Iterable[int]) -> "Corpus":
        """The documents at these positions, in this order."""
        positions = list(indices)

        def pick(values: list[Any]) -> list[Any]:
            return [values[position] for position in positions]

        return replace(
            self,
            texts=pick(self.texts),
            labels=pick(self.labels),
            groups=None if self.groups is None else pick(self.groups),
            rows=pick(self.rows),
        )


def read_corpus(
    path: str | Path, options: ReadOptions, *, prefer: ReadOptions | None = None
) -> Corpus:
    """Read a file or a folder of class folders. Rows without text or label are left out.

    `prefer` holds the columns that a model was trained on. They are used where `options` names
    none and the file has them.
    """
    source, is_folder = source_name(path), Path(path).is_dir()
    texts: list[str] = []
    cells: list[Any] = []
    groups: list[str] = []
    rows: list[int] = []
    files: list[str] = []
    for chunk, chunk_texts, chosen in read_rows(path, options, prefer, labelled=True):
        texts += chunk_texts
        rows += chunk.rows
        cells += chunk.frame.get_column(str(chosen.label_column)).to_list()
        if chosen.group_column:
            groups += map(_group, chunk.frame[chosen.group_column].to_list(), chunk.rows)
        if is_folder:
            files += chunk.frame["path"].to_list()
    if prefer and not chosen.label_separator:
        chosen = replace(chosen, label_separator=prefer.label_separator)
    labels, multilabel = split_lists(cells, chosen.label_separator)
    corpus = Corpus(texts, labels, multilabel, groups or None, rows, chosen)
    corpus = _complete_rows(corpus, source, files)
    corpus.labels = _classes(corpus, source, typed=chunk.typed)
    return corpus


def _group(cell: Any, row: int) -> str:
    """A row without a group is in one of its own."""
    return ("" if cell is None or cell != cell else label_key(cell)) or f"(Row {row})"


def _complete_rows(corpus: Corpus, source: str, files: list[str]) -> Corpus:
    gaps = {
        "text": [index for index, text in enumerate(corpus.texts) if not text or text.isspace()],
        "label": [index for index, label in enumerate(corpus.labels) if label is None],
    }
    left_out = {*gaps["text"], *gaps["label"]}
    if len(left_out) == len(corpus):
        raise InputError(
            f"{source} has no rows with both a text in {listing(corpus.options.text_columns)} and "
            f"a label in {corpus.options.label_column!r}. Fill them in, or name other columns with "
            "--text-column and --label-column."
        )
    gaps["label"] = sorted(left_out.difference(gaps["text"]))
    for lacking, indices in gaps.items():
        corpus.left_out[lacking] = [corpus.rows[index] for index in indices]
        if indices:
            places = listing([(files or corpus.rows)[index] for index in indices])
            log.warning(
                f"{source}: left out {counted(len(indices), 'row')} with no {lacking} "
                f"({'file' if files else 'row'} {places})."
            )
    return corpus.take(index for index in range(len(corpus)) if index not in left_out)


def _classes(corpus: Corpus, source: str, *, typed: bool) -> list[Label] | list[list[Label]]:
    cells: list[Any] = corpus.labels
    if not corpus.multilabel:
        labels = unify(cells, source, typed=typed)
        warn_if_joined(labels, source)
        return labels
    flat = iter(unify([label for cell in cells for label in cell], source, typed=typed))
    lists = [[next(flat) for _ in cell] for cell in cells]
    check_not_indicators(lists, source)
    return [list(dict.fromkeys(labels)) for labels in lists]
