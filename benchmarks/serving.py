"""`docsort serve` under load, as the clients and the texts in a request grow."""

import json
import re
import selectors
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from common import docsort_at, parser, print_table, read_split

_LOADS = (1, 1), (8, 1), (64, 1), (8, 100)  # Clients, and texts a request.
_LENGTH = re.compile(rb"(?is)HTTP/1.1 200 .*?content-length: (\d+).*?\r\n\r\n")


@contextmanager
def listening(*arguments: Any) -> Iterator[int]:
    """The port of a running `docsort serve` or `docsort label`."""
    command = [*map(str, arguments), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            found = (re.search(r"127\.0\.0\.1:(\d+)", line) for line in server.stderr)
            yield int(next(filter(None, found))[1])
        finally:
            server.terminate()


def requests_of(texts: list[str], size: int) -> list[bytes]:
    head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    bodies = [json.dumps({"texts": texts[i : i + size]}) for i in range(0, len(texts), size)]
    return [head + f"Content-Length: {len(body)}\r\n\r\n{body}".encode() for body in bodies]


def load(port: int, requests: list[bytes], clients: int, seconds: float) -> list[float]:
    """How long each answer took. Each client sends its next request once it has an answer.

    One thread sends ready-made bytes, so that the clients take little of the machine.
    """
    coming, waits, stop = cycle(requests), [], time.perf_counter() + seconds
    with ExitStack() as stack, selectors.DefaultSelector() as selector:
        sent, received = {}, {}

        def send(client: Any) -> None:
            sent[client], received[client] = time.perf_counter(), b""
            client.sendall(next(coming))

        for _ in range(clients):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            selector.register(client, selectors.EVENT_READ)
            send(client)
        while selector.get_map():
            for key, _ in selector.select():
                client = key.fileobj
                answer = received[client] = received[client] + (piece := client.recv(1 << 16))
                if not piece or (b"\r\n\r\n" in answer and not _LENGTH.match(answer)):
                    raise RuntimeError(f"The service answered {answer[:200]!r}")
                if (head := _LENGTH.match(answer)) and len(answer) == head.end() + int(head[1]):
                    waits.append(time.perf_counter() - sent[client])
                    send(client) if time.perf_counter() < stop else selector.unregister(client)
    return waits


def rows(docsort: list[str], model: Path, texts: list[str], seconds: float) -> Iterator[list[Any]]:
    with listening(*docsort, "serve", model) as port:
        load(port, requests_of(texts, 100), 1, seconds)
        alone = None
        for clients, size in _LOADS:
            requests = requests_of(texts, size)
            started = time.perf_counter()
            waits = load(port, requests, clients, seconds)
            rate = len(waits) * size / (time.perf_counter() - started)
            alone = alone or rate
            latencies = (f"{1000 * wait:.1f}" for wait in np.percentile(waits, [50, 99]))
            yield [clients, size, f"{rate:,.0f}", f"{rate / alone:.1f}×", *latencies]


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("model", type=Path)
    options.add_argument("--corpus", default="20news", help="whose test texts are sent")
    options.add_argument("--seconds", type=float, default=3, help="for each row")
    options.add_argument("--checkout", type=Path, help="serve with this version of docsort")
    given = options.parse_args()
    test = read_split(given.corpora / given.corpus)[1].texts
    sample = [test[i] for i in np.random.default_rng(0).permutation(len(test))[:2000]]
    headings = ["Clients", "Texts a request", "Texts a second", "Against 1 client"]
    headings += ["Median, ms", "99th percentile, ms"]
    with docsort_at(given.checkout) as command:
        print_table(headings, rows(command, given.model, sample, given.seconds))
