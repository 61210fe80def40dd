"""A trained model in use: latency, explanations, the service, and the other commands."""

import http.client
import json
import re
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from common import DOCSORT, median_seconds, parser, print_table, read_split, run_command

import docsort


def in_python(path: Path, texts: list[str]) -> list[str]:
    model, rng = docsort.load(path), np.random.default_rng(0)
    explained, before = model.explain(texts), model.predict_proba(texts)
    one = np.median([median_seconds(lambda t=text: model.predict([t]), 1) for text in texts[:500]])
    cost = median_seconds(lambda: model.explain(texts)) / median_seconds(
        lambda: model.predict(texts)
    )
    every = model.explain(texts, top=None)
    top = [[p for p in found["phrases"] if p["contribution"] > 0] for found in explained]
    random = [rng.permutation(a["phrases"])[: len(b)] for a, b in zip(every, top, strict=True)]
    falls = []
    for phrases in top, random:
        after = model.predict_proba(list(map(_without, texts, phrases)))
        falls.append((before - after)[np.arange(len(texts)), before.argmax(axis=1)].mean())
    sizes = f"{path.stat().st_size / 1e6:.0f} MB", f"{1000 * one:.2f} ms", f"{cost:.1f}×"
    return [f"`{model.model}`", *sizes, *(f"{fall:.3f}" for fall in falls)]


def _without(text: str, phrases: Any) -> str:
    for phrase in phrases:
        text = text[: phrase["start"]] + " " * len(phrase["text"]) + text[phrase["end"] :]
    return text


def _client(port: int, texts: list[str], size: int) -> list[float]:
    connection, waits, stop = http.client.HTTPConnection("127.0.0.1", port), [], time.time() + 3
    while time.time() < stop:
        first = len(waits) * size % (len(texts) - size)
        body, started = json.dumps({"texts": texts[first : first + size]}), time.perf_counter()
        connection.request("POST", "/predict", body.encode(), {"Content-Type": "application/json"})
        assert len(json.load(connection.getresponse())) == size
        waits.append(time.perf_counter() - started)
    return waits


def served(path: Path, texts: list[str]) -> Any:
    command = [*DOCSORT, "serve", str(path), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.findall(r"127\.0\.0\.1:(\d+)", server.stderr.readline())[0])
            _client(port, texts, 100)
            for clients, size in (1, 1), (8, 1), (8, 100):
                with ThreadPoolExecutor(clients) as pool:
                    started = time.perf_counter()
                    jobs = [pool.submit(_client, port, texts, size) for _ in range(clients)]
                    waits = np.concatenate([job.result() for job in jobs])
                rate = len(waits) * size / (time.perf_counter() - started)
                yield [
                    clients,
                    size,
                    f"{rate:,.0f}",
                    *(f"{1000 * w:.1f}" for w in np.percentile(waits, [50, 99])),
                ]
        finally:
            server.terminate()


def commands(path: Path, corpus: Path) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        for name, arguments in {
            "train": ["--data", corpus, "--out", f"{folder}/m.keras"],
            "evaluate": [path, "--data", corpus],
            "evaluate --report": [f"{folder}/r.html", path, "--data", corpus],
            "explain": [path, "The shuttle reached orbit"],
            "audit": ["--data", corpus, "--out", f"{folder}/a.csv"],
        }.items():
            seconds, peak = run_command(*DOCSORT, *name.split(), *arguments)
            yield [f"`{name}`", f"{seconds:.1f} s", f"{peak:,.0f} MB"]


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument(
        "models", nargs="+", type=Path, help="trained on 20news; the first is served"
    )
    given = options.parse_args()
    news = given.corpora / "20news"
    print_table(["Command", "Time", "Peak memory"], commands(given.models[0], news))
    test = read_split(news)[1].texts
    sample = [test[i] for i in np.random.default_rng(0).permutation(len(test))[:2000]]
    headings = ["Model", "File", "One text", "`explain` / `predict`", "Fall, top", "Fall, random"]
    print_table(headings, (in_python(path, sample) for path in given.models))
    headings = ["Clients", "Texts a request", "Texts a second", "Median, ms", "99th percentile, ms"]
    print_table(headings, served(given.models[0], sample))
