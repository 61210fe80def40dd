"""What `--data` and `--test` stand for.

Loading a model imports this, so the readers are imported only when they are used.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from docsort.common.errors import InputError
from docsort.data.corpora.downloads import DOWNLOADS
from docsort.data.corpus import Corpus
from docsort.data.options import ReadOptions
from docsort.data.paths import absolute_path, relative_path

if TYPE_CHECKING:
    from docsort.data.read.table import Table

SAMPLE = "sample"
SAMPLE_FILE = Path(__file__).with_name("sample.csv")


@dataclass(frozen=True)
class Dataset:
    """`data` is a path, "-", "sample" or a corpus name; or several paths, whose rows are joined.

    A file or folder of that name comes first, unless `corpora_dir` is given.
    """

    data: str | Path | Sequence[str | Path] = SAMPLE
    test: str | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    corpora_dir: str | None = None

    @property
    def sources(self) -> tuple[str, ...]:
        """`data`, always as a tuple."""
        return tuple(map(str, [self.data] if isinstance(self.data, str | Path) else self.data))

    @property
    def name(self) -> str:
        return ", ".join(self.sources)

    @property
    def is_corpus(self) -> bool:
        return len(self.sources) == 1 and self._is_named(self.name)

    @property
    def is_sample(self) -> bool:
        return len(self.sources) == 1 and _is_sample(self.name)

    @property
    def paths(self) -> list[Path]:
        """The user's files and folders that are read, which no output may replace."""
        own = [] if self.is_corpus else [path for parts in self._parts() for path in parts]
        return [Path(path) for path in (*own, self.test) if path]

    def to_json(self, base: Path) -> dict[str, Any]:
        """With every path relative to the folder `base`, so that both can move together."""
        return {
            "data": [
                name if self._is_named(name) or _is_sample(name) else relative_path(name, base)
                for name in self.sources
            ],
            "test": self.test and relative_path(self.test, base),
            "options": self.options.to_json(),
            "corpora_dir": self.corpora_dir and relative_path(self.corpora_dir, base),
        }

    @classmethod
    def from_json(cls, values: dict[str, Any], base: Path) -> "Dataset":
        """Read `to_json`'s values, or those of format 1, whose one path is absolute."""
        stored = [values["data"]] if isinstance(values["data"], str) else values["data"]
        data = tuple(absolute_path(name, base) for name in stored)
        test, corpora_dir = (
            v and absolute_path(v, base) for v in (values["test"], values["corpora_dir"])
        )
        options = ReadOptions.from_json(values["options"])
        return cls(data[0] if len(data) == 1 else data, test, options, corpora_dir)

    def training_rows(self, prefer: ReadOptions | None = None) -> Corpus:
        if self.is_corpus:
            return self._named[0]
        return self._read([train for train, _ in self._parts()], prefer)

    def training_table(self) -> "Table":
        """The training rows, with all their columns."""
        from docsort.data.read.table import Table, read_table

        if self.is_corpus:
            return Table.of(self._named[0])
        return read_table([train for train, _ in self._parts()], self.options, needs_labels=True)

    def test_rows(self, prefer: ReadOptions | None = None) -> Corpus | None:
        from docsort.data.read.folders import locate

        if self.test:
            only, test = locate(self.test)
            paths = [test or only]
        elif self.is_corpus:
            return self._named[1]
        else:
            paths = [test for _, test in self._parts() if test]
        return self._read(paths, prefer, test=True) if paths else None

    def rows_to_score(self, prefer: ReadOptions | None = None) -> Corpus:
        """The test rows of each source that has some, and all the rows of the others."""
        if self.is_corpus:
            return self._named[1]
        return self._read([test or only for only, test in self._parts()], prefer)

    def _read(self, paths: list[Path], prefer: ReadOptions | None, test: bool = False) -> Corpus:
        from docsort.data.read.labelled import read_corpus

        return read_corpus(paths, self.options, prefer=prefer, test=test)

    def _is_named(self, name: str) -> bool:
        return name in DOWNLOADS and bool(self.corpora_dir or not Path(name).exists())

    def _parts(self) -> list[tuple[Path, Path | None]]:
        from docsort.data.read.folders import locate

        for name in filter(self._is_named, self.sources):
            raise InputError(f"The corpus {name} cannot be joined to other data. Pass it alone.")
        return [locate(SAMPLE_FILE if _is_sample(name) else name) for name in self.sources]

    @cached_property
    def _named(self) -> tuple[Corpus, Corpus]:
        from docsort.data.corpora.named import read_named

        return read_named(self.name, self.corpora_dir)


def _is_sample(name: str) -> bool:
    return name == SAMPLE and not Path(name).exists()
