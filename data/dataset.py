"""What `--data` and `--test` stand for."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from docsort.data.corpora.downloads import DOWNLOADS
from docsort.data.corpora.named import read_named
from docsort.data.corpus import Corpus, read_corpus
from docsort.data.options import ReadOptions
from docsort.data.read.folders import locate

SAMPLE = "sample"
SAMPLE_FILE = Path(__file__).with_name("sample.csv")


@dataclass(frozen=True)
class Dataset:
    """`data` is a path, "-", "sample" or a corpus name.

    A file or folder of that name comes first, unless `corpora_dir` is given.
    """

    data: str = SAMPLE
    test: str | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    corpora_dir: str | None = None

    @property
    def is_corpus(self) -> bool:
        return self.data in DOWNLOADS and bool(self.corpora_dir or not Path(self.data).exists())

    @property
    def is_sample(self) -> bool:
        return self.data == SAMPLE and not Path(self.data).exists()

    @property
    def paths(self) -> list[Path]:
        """The user's files and folders that are read, which no output may replace."""
        own = [] if self.is_corpus else locate(self._path)
        return [Path(path) for path in (*own, self.test) if path]

    def absolute(self) -> "Dataset":
        """The same data, from any working folder."""
        data = self.data if self.is_corpus or self.is_sample else _absolute(self.data)
        test, corpora_dir = (path and _absolute(path) for path in (self.test, self.corpora_dir))
        return replace(self, data=data, test=test, corpora_dir=corpora_dir)

    def training_rows(self, prefer: ReadOptions | None = None) -> Corpus:
        if self.is_corpus:
            return self._named[0]
        return read_corpus(locate(self._path)[0], self.options, prefer=prefer)

    def test_rows(self, prefer: ReadOptions | None = None) -> Corpus | None:
        if self.is_corpus and not self.test:
            return self._named[1]
        if self.test:
            only, test = locate(self.test)
            path: Path | None = test or only
        else:
            path = locate(self._path)[1]
        options = replace(self.options, group_column=None)
        return read_corpus(path, options, prefer=prefer) if path else None

    @property
    def _path(self) -> str | Path:
        return SAMPLE_FILE if self.is_sample else self.data

    @cached_property
    def _named(self) -> tuple[Corpus, Corpus]:
        return read_named(self.data, self.corpora_dir)


def _absolute(path: str) -> str:
    return path if path == "-" else str(Path(path).absolute())
