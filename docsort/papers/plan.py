"""The runs behind the papers' tables, with the figures that they published.

A is the small-window LSA network of Gultepe et al., and B the two-stage network of Asim et al.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from docsort.models.settings import Settings

VECTOR_KINDS = ("random", "pretrained", "lsa")
NDM_K = {"bbc": 1000, "20news": 10_000}


@dataclass(frozen=True)
class Row:
    """A model, and its published score in per cent on each of its table's corpora."""

    model: str
    windows: str | None
    vectors: str | None
    published: tuple[float, ...]
    headline: bool = False

    @property
    def architecture(self) -> str:
        return self.model + (f" {self.windows}" if self.windows else "")


@dataclass(frozen=True)
class Table:
    key: str
    title: str
    metric: str
    corpora: tuple[str, ...]
    rows: tuple[Row, ...]


def _grid(model: str, windows: str, *published: tuple[float, ...]) -> Iterator[Row]:
    for vectors, figures in zip(VECTOR_KINDS, published, strict=True):
        yield Row(model, windows, vectors, figures, (windows, vectors) == ("1,2,3,4", "lsa"))


BALANCED = Table(
    "a2",
    "Paper A, Table 2: accuracy",
    "accuracy",
    ("imdb", "agnews", "dbpedia"),
    (
        Row("tfidf-lr", None, None, (89.42, 91.42, 97.97)),
        *_grid(
            "lsa-cnn", "1,2,3", (89.57, 92.01, 98.47), (89.96, 92.01, 98.54), (90.01, 92.09, 98.58)
        ),
        *_grid(
            "lsa-cnn",
            "1,2,3,4",
            (89.61, 91.95, 98.49),
            (89.89, 92.01, 98.59),
            (90.10, 92.13, 98.62),
        ),
        *_grid(
            "lsa-cnn",
            "1,2,3,4,5",
            (89.65, 92.01, 98.51),
            (89.97, 92.14, 98.63),
            (90.02, 92.09, 98.63),
        ),
        *_grid(
            "kim-cnn", "3,4,5", (88.86, 91.59, 98.42), (89.65, 91.96, 98.59), (89.80, 91.95, 98.55)
        ),
    ),
)
IMBALANCED = Table(
    "a4",
    "Paper A, Table 4: macro F1",
    "macro_f1",
    ("hsi", "20news", "reuters"),
    (
        *_grid(
            "lsa-cnn",
            "1,2,3,4",
            (78.83, 71.41, 47.62),
            (79.36, 77.94, 57.56),
            (77.92, 83.09, 52.68),
        ),
        *_grid(
            "kim-cnn", "3,4,5", (78.66, 52.32, 40.91), (78.73, 80.05, 60.08), (76.66, 83.52, 59.76)
        ),
    ),
)
TWO_STAGE = Table(
    "b",
    "Paper B: accuracy",
    "accuracy",
    ("bbc", "20news"),
    (
        Row("scnn", None, "pretrained", (94.6, 82.76)),
        Row("tscnn", None, "pretrained", (99.25, 91.73), headline=True),
    ),
)
TABLES = (BALANCED, IMBALANCED, TWO_STAGE)


@dataclass(frozen=True)
class Run:
    table: Table
    row: Row
    corpus: str
    settings: Settings

    @property
    def name(self) -> str:
        parts = self.corpus, self.row.architecture, self.row.vectors, self.settings.seed
        return " ".join(str(part) for part in parts if part is not None)


def plan(corpora: Collection[str], seeds: int, pretrained: str | None) -> list[Run]:
    """Every row once, then the headline rows with further seeds.

    Without `pretrained` vectors, paper A's rows that need them are left out and paper B's use LSA.
    """
    runs = []
    for seed in range(seeds):
        for table in TABLES:
            for corpus, row in ((c, r) for c in table.corpora if c in corpora for r in table.rows):
                vectors = pretrained if row.vectors == "pretrained" else row.vectors
                lacking = row.vectors and not vectors and table is not TWO_STAGE
                if lacking or (seed and not row.headline):
                    continue
                k = NDM_K[corpus] if row.model == "tscnn" else None
                options = {"windows": row.windows, "vectors": vectors, "ndm_k": k, "seed": seed}
                runs.append(Run(table, row, corpus, Settings(row.model, **options)))  # type: ignore[arg-type]
    return runs
