"""Where rows come from, in the form that a model stores. Loading a model imports no reader."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from docsort.data.corpora.downloads import DOWNLOADS
from docsort.data.options import ReadOptions
from docsort.data.paths import absolute_path, relative_path

SAMPLE = "sample"


@dataclass(frozen=True)
class Description:
    """`data` is a path or pattern, "-", "sample" or a corpus name; or several paths to join.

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
        return len(self.sources) == 1 and names_sample(self.name)

    def to_json(self, base: Path) -> dict[str, Any]:
        """With every path relative to the folder `base`, so that both can move together."""
        return {
            "data": [
                name if self._is_named(name) or names_sample(name) else relative_path(name, base)
                for name in self.sources
            ],
            "test": self.test and relative_path(self.test, base),
            "options": self.options.to_json(),
            "corpora_dir": self.corpora_dir and relative_path(self.corpora_dir, base),
        }

    @classmethod
    def from_json(cls, values: dict[str, Any], base: Path) -> Self:
        """Read `to_json`'s values, or those of format 1, whose one path is absolute."""
        stored = [values["data"]] if isinstance(values["data"], str) else values["data"]
        data = tuple(absolute_path(name, base) for name in stored)
        test, corpora_dir = (
            v and absolute_path(v, base) for v in (values["test"], values["corpora_dir"])
        )
        options = ReadOptions.from_json(values["options"])
        return cls(data[0] if len(data) == 1 else data, test, options, corpora_dir)

    def _is_named(self, name: str) -> bool:
        return name in DOWNLOADS and bool(self.corpora_dir or not Path(name).exists())


def names_sample(name: str) -> bool:
    return name == SAMPLE and not Path(name).exists()
