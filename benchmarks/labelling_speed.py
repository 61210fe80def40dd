"""How soon `docsort label` can be used on 100,000 texts, and how long each next text takes.

Each text is two of clinc150's, and is given the class of the first. Nothing is cached beforehand.
"""

import re
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import requests
from common import DOCSORT, parser, peak_megabytes, print_table, read_split

TEXTS, ANSWERS, SECONDS_AN_ANSWER = 100_000, 300, 0.1


def write_pile(corpora: Path, folder: Path, labelled: int) -> dict[str, Any]:
    rows = read_split(corpora / "clinc150")[0]
    pairs = np.random.default_rng(0).integers(len(rows), size=(TEXTS, 2)).tolist()
    truth = {f"{rows.texts[a]}. {rows.texts[b]}": rows.labels[a] for a, b in pairs}
    labels = [label if place < labelled else None for place, label in enumerate(truth.values())]
    pl.DataFrame({"text": list(truth), "label": labels}).write_csv(folder / "pile.csv")
    (folder / "classes.txt").write_text("\n".join(map(str, set(rows.labels))))
    return truth


def measure(corpora: Path, labelled: int) -> list[Any]:
    with tempfile.TemporaryDirectory() as folder, requests.Session() as client:
        truth, client.trust_env = write_pile(corpora, Path(folder), labelled), False
        flags = "--data pile.csv --classes classes.txt --port 0 --no-browser"
        started = time.perf_counter()
        command = [*DOCSORT, "label", *flags.split()]
        server = subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True)
        try:
            lines = server.stderr or []
            api = next(filter(None, (re.search(r"http://\S+", line) for line in lines)))[0] + "/api"
            state = client.get(f"{api}/state").json()
            card = client.get(f"{api}/texts/{state['next']}").json()
            first, guessing, waits = time.perf_counter() - started, 0.0, []
            for _ in range(ANSWERS):
                here, labels = f"{api}/texts/{card['key']}", [truth[card["text"]]]
                client.post(f"{here}/phrases", json={"names": card["ranked"][:3]})
                time.sleep(SECONDS_AN_ANSWER)
                asked = time.perf_counter()
                state = client.post(f"{here}/answer", json={"labels": labels}).json()
                card = client.get(f"{api}/texts/{state['next']}").json()
                waits.append(1000 * (time.perf_counter() - asked))
                guessing = guessing or bool(card["ranked"]) * (time.perf_counter() - started)
            megabytes = peak_megabytes(server.pid)
        finally:
            server.terminate()
            server.wait()
    spread = [f"{wait:.0f}" for wait in np.percentile(waits, [50, 95, 100])]
    return [labelled, f"{first:.1f}", f"{guessing:.1f}", *spread, f"{megabytes:.0f}"]


if __name__ == "__main__":
    corpora = parser(__doc__).parse_args().corpora
    headings = "Labelled", "First text, s", "Guesses, s", "ms", "95%", "Worst", "MB"
    print_table(headings, (measure(corpora, labelled) for labelled in (0, 10_000)))
