"""The rows that `--data` and `--test` stand for."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path

from docsort.common.errors import InputError
from docsort.common.messages import listing, log, silence
from docsort.data.corpora.named import read_named
from docsort.data.corpus import Corpus
from docsort.data.description import SAMPLE, Description, names_sample
from docsort.data.options import ReadOptions
from docsort.data.read.labelled import Rows, read_corpus
from docsort.data.read.locations import Parts, locate
from docsort.data.read.table import Table, read_table

SAMPLE_FILE = Path(__file__).with_name(f"{SAMPLE}.csv")

Labels = Sequence[object]


class Dataset(Description):
    """`prefer` says how the training rows were read, and `labels` are theirs or the model's."""

    @property
    def paths(self) -> list[Path]:
        """The user's files and folders that are read, which no output may replace."""
        located = [*self._located, locate(self.test)] if self.test else self._located
        return [path for parts in located for part in parts for path in part]

    def training_rows(self, prefer: ReadOptions | None = None) -> Corpus:
        if self.is_corpus:
            return self._named[0]
        return read_corpus(self._parts.train, self.options, prefer=prefer)

    def training_table(self) -> Table:
        """The training rows, with all their columns."""
        if self.is_corpus:
            return Table.of(self._named[0])
        return read_table(self._parts.train, self.options, needs_labels=True)

    def test_rows(self, prefer: ReadOptions | None = None, labels: Labels = ()) -> Corpus | None:
        """Those of `test`, or else a folder's test or validation part, if they have labels."""
        if self.test:
            parts = locate(self.test)
            return self._labelled(parts.test or parts.validation or parts.train, prefer, labels)
        if self.is_corpus:
            return self._named[1]
        test = self._labelled(self._parts.test, prefer, labels)
        if not test and (test := self._labelled(self._parts.validation, prefer, labels)):
            log.info("The validation rows serve as test rows.")
        return test

    def validation_rows(
        self, prefer: ReadOptions | None = None, labels: Labels = ()
    ) -> Corpus | None:
        """A folder's validation part, unless it serves as the test rows."""
        if not self._parts.validation:
            return None
        with silence():
            is_spare = self.test or self._labelled(self._parts.test, prefer, labels)
        return self._labelled(self._parts.validation, prefer, labels) if is_spare else None

    def rows_to_score(self, prefer: ReadOptions | None = None, labels: Labels = ()) -> Corpus:
        """The test rows of each source that has some, and all the rows of the others."""
        if self.is_corpus:
            return self._named[1]
        if len(self.sources) == 1 and self._parts.validation:
            return self.test_rows(prefer, labels) or self.training_rows(prefer)
        paths = [path for p in self._located for path in p.test or p.validation or p.train]
        return Rows(paths, self.options, prefer, labels=labels).corpus()

    def _labelled(
        self, paths: Sequence[Path], prefer: ReadOptions | None, labels: Labels
    ) -> Corpus | None:
        if not paths:
            return None
        rows = Rows(paths, self.options, prefer, test=True, labels=labels).corpus()
        if not rows:
            log.warning(
                f"{listing(list(map(str, paths)))} has no labels, or hides them, so it is not "
                "scored. `docsort predict` labels it."
            )
        return rows or None

    @cached_property
    def _located(self) -> list[Parts]:
        if self.is_corpus:
            return []
        for name in filter(self._is_named, self.sources):
            raise InputError(f"The corpus {name} cannot be joined to other data. Pass it alone.")
        return [locate(SAMPLE_FILE if names_sample(name) else name) for name in self.sources]

    @property
    def _parts(self) -> Parts:
        return Parts(
            *(list(chain(*paths)) for paths in zip(*self._located, Parts(()), strict=True))
        )

    @cached_property
    def _named(self) -> tuple[Corpus, Corpus]:
        return read_named(self.name, self.corpora_dir)
