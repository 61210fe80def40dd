"""Time and memory of whole commands as the rows grow, on a made-up corpus of DBpedia's size."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from common import DOCSORT, in_new_process, parser, print_table, read_split, run_command

_SYLLABLES = [consonant + vowel for consonant in "bcdfghjklmnprstvwz" for vowel in "aeiou"]


def _name(number: int) -> str:
    rest, digit = divmod(number, len(_SYLLABLES))
    return _SYLLABLES[digit] + (_name(rest) if rest else "")


def write_corpus(source: Path, size: int, path: Path) -> int:
    """Halves of two real rows of a class, with a word in eight replaced by an invented name.

    The names follow Zipf's law with no last rank, so the vocabulary keeps growing. Gives its size.
    """
    real, rng = read_split(source)[0], np.random.default_rng(0)
    documents = [text.split() for text in real.texts]
    peers = {label: np.flatnonzero(np.array(real.labels) == label) for label in set(real.labels)}
    texts, labels, vocabulary = [], [], set()
    for row in rng.integers(len(real), size=size):
        labels.append(real.labels[row])
        one, other = documents[row], documents[rng.choice(peers[labels[-1]])]
        words = one[: len(one) // 2] + other[len(other) // 2 :]
        for place in np.flatnonzero(rng.random(len(words)) < 1 / 8):
            words[place] = _name(int(rng.zipf(1.15)) % 10**9)
        texts.append(" ".join(words))
        vocabulary.update(words)
    pl.DataFrame({"text": texts, "label": labels}).write_csv(path)
    return len(vocabulary)


def rows_of(source: Path, sizes: list[int], folder: Path) -> Iterator[list[str]]:
    data, model = folder / "rows.csv", folder / "model.keras"
    for size in sizes:
        words = in_new_process(write_corpus, source, size, data)[0]
        flags = "--data", data, "--encoder", "none", "--test-size", 0, "--out", model
        training = run_command(*DOCSORT, "train", *flags)
        predicting = run_command(
            *DOCSORT, "predict", model, "--data", data, "--out", folder / "out.csv"
        )
        costs = [f"{seconds:.1f} s, {peak:,.0f} MB" for seconds, peak in (training, predicting)]
        yield [f"{size:,}", f"{words:,}", *costs, f"{model.stat().st_size / 1e6:.1f} MB"]


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--rows", nargs="+", type=int, default=[560, 5600, 56_000, 560_000])
    given = options.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        print_table(
            ["Rows", "Distinct words", "`train`", "`predict`, CSV to CSV", "Model file"],
            rows_of(given.corpora / "dbpedia", given.rows, Path(temporary)),
        )
