"""`--effort high` on whole corpora. It wants a GPU, and runs on any Keras backend."""

import logging
from pathlib import Path
from typing import Any

from common import parser, print_table, read_split
from few_labels import measure


def row(folder: Path) -> list[Any]:
    found = measure(*read_split(folder), effort="high")
    tuned = "yes" if found["tuned"] else "no"
    return [
        folder.name,
        f"{found['accuracy']:.1f}",
        tuned,
        f"{found['ece']:.3f}",
        int(found["wall"]),
    ]


if __name__ == "__main__":
    flags = parser(__doc__)
    flags.add_argument("--only", nargs="+", default=["agnews", "20news"], metavar="CORPUS")
    given = flags.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("docsort").setLevel(logging.INFO)
    rows = (row(given.corpora / name) for name in given.only)
    print_table(["Corpus", "Accuracy", "Tuned", "ECE", "Seconds"], rows)
