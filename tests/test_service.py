import json
import re
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest
from fastapi.testclient import TestClient

from docsort.serving import service
from docsort.serving.schemas import MAX_TEXTS
from docsort.serving.service import MAX_REQUEST_BYTES, create_app

TEXTS = ["I was charged twice", "", "the 今天"]
HEADERS = b"POST /explain HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
HALF_A_BODY = HEADERS + b'Content-Length: 100\r\n\r\n{"te'


@pytest.fixture(scope="module")
def client(trained):
    return TestClient(create_app(trained("auto").classifier_))


def test_predict_gives_the_commands_rows(client, run, saved):
    expected = run("predict", saved("auto"), *TEXTS, "--top", 2, "--min-confidence", 0.9).lines
    found = client.post("/predict", json={"texts": TEXTS, "top": 2, "min_confidence": 0.9}).json()
    assert [{"text": text} | row for text, row in zip(TEXTS, found, strict=True)] == expected
    assert client.post("/predict", json={"texts": []}).json() == []


def test_a_request_may_set_the_limit_of_novelty(client):
    def status(limit):
        body = {"texts": ["the orchestra was late to tune its violins"], "max_novelty": limit}
        return client.post("/predict", json=body).json()[0]["status"]

    assert (status(0.0), status(1.0)) == ("out_of_scope", "ok")


def test_explain_health_and_openapi(client, trained):
    found = client.post("/explain", json={"texts": TEXTS, "label": "bug"}).json()
    assert found == trained("auto").explain(TEXTS, label="bug")
    assert client.get("/health").json()["labels"] == trained("auto").classes_.tolist()
    paths = {"/predict", "/explain", "/predict/files", "/explain/files", "/health"}
    assert set(client.get("/openapi.json").json()["paths"]) == paths
    assert client.get("/docs").status_code == 200


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("/predict", b"not json", 422, "JSON"),
        ("/predict", b'{"texts": "one string"}', 422, "valid list"),
        ("/predict", b'{"texts": ["a", 5]}', 422, "texts.1"),
        ("/predict", b'{"text": ["a"]}', 422, "required"),
        ("/predict", b'{"texts": [], "min_confidence": NaN}', 422, "min_confidence"),
        ("/predict", b'{"texts": [' + b'"",' * MAX_TEXTS + b'""]}', 422, "at most 10000"),
        ("/predict", b'{"texts": ["\xff"]}', 400, "body"),
        ("/explain", b'{"texts": ["a"], "label": "sales"}', 422, "no label 'sales'"),
        ("/explain", b'{"texts": ["refund \\ud83d"]}', 200, "refund"),
        ("/predict", b" " * (MAX_REQUEST_BYTES + 1), 413, "Too Large"),
        ("/predict", iter([b" " * MAX_REQUEST_BYTES, b" "]), 413, "Too Large"),
    ],
    ids=range(11),
)
def test_odd_requests(client, path, body, status, message):
    answer = client.post(path, content=body, headers={"Content-Type": "application/json"})
    assert answer.status_code == status
    assert message in answer.text


@pytest.mark.parametrize("path", ["/predict", "/explain"])
def test_a_long_answer_is_made_in_batches_and_is_the_same(client, tickets, monkeypatch, path):
    body = {"texts": tickets[0][:250], "top": 100}
    streamed = client.post(path, json=body)
    monkeypatch.setattr(service, "_BATCH_ENTRIES", 10**6)
    whole = client.post(path, json=body)
    assert ("content-length" in streamed.headers, "content-length" in whole.headers) == (
        False,
        True,
    )
    assert (streamed.json(), len(whole.json())) == (whole.json(), 250)


def test_a_long_request_is_refused_before_its_answer_starts(client):
    answer = client.post("/explain", json={"texts": ["a"] * MAX_TEXTS, "label": "sales"})
    assert answer.status_code == 422


def test_health_answers_while_the_largest_requests_take_turns(trained, monkeypatch):
    batches, busy, go_on = [], threading.Semaphore(0), threading.Event()

    def held_up(_, texts, *options):
        batches.append(len(texts))
        busy.release()
        go_on.wait(60)
        return texts

    monkeypatch.setattr(service, "explain", held_up)
    body = {"texts": list(map(str, range(MAX_TEXTS))), "top": 100}
    with (
        TestClient(create_app(trained("auto").classifier_)) as client,
        ThreadPoolExecutor(6) as pool,
    ):
        answers = [pool.submit(client.post, "/explain", json=body) for _ in range(6)]
        assert all(busy.acquire(timeout=60) for _ in range(4))
        assert client.get("/health").json()["status"] == "ok"
        assert len(batches) == 4
        go_on.set()
        assert all(answer.result().json() == body["texts"] for answer in answers)
    assert set(batches) == {100}


def test_running_out_of_memory_is_a_503(client, monkeypatch):
    monkeypatch.setattr(service, "explain", lambda *_: bytearray(1 << 60))
    answer = client.post("/explain", json={"texts": ["a"]})
    assert (answer.status_code, "Out of memory" in answer.text) == (503, True)


@contextmanager
def serving(model, setup):
    """The process and its address. `setup` is code that runs before the command."""
    script = f"{setup}\nimport docsort.cli; docsort.cli.main()"
    command = [sys.executable, "-c", script, "serve", model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            port = re.search(r"http://127\.0\.0\.1:(\d+)", process.stderr.readline())[1]
            yield process, ("127.0.0.1", int(port))
        finally:
            process.kill()


def post(address, path, body):
    url = f"http://{address[0]}:{address[1]}{path}"
    return httpx.post(url, json=body, trust_env=False, timeout=60)


def request(body):
    content = json.dumps(body).encode()
    return HEADERS + b"Content-Length: %d\r\n\r\n" % len(content) + content


def test_the_command_listens_on_loopback_without_tensorflow(saved):
    with serving(saved("auto"), "import sys; sys.modules['tensorflow'] = None") as (_, address):
        assert post(address, "/predict", {"texts": TEXTS}).json()[0]["label"] == "billing"
        with socket.create_connection(address, 20) as other_site:
            other_site.sendall(b"GET /health HTTP/1.1\r\nHost: other.example\r\n\r\n")
            assert other_site.recv(12) == b"HTTP/1.1 403"


SLOW = """
import signal, time, docsort.serving.service
signal.signal(signal.SIGINT, signal.default_int_handler)
docsort.serving.service.explain = lambda _, texts, *options: [time.sleep(float(texts[0]))]
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_it_stops_despite_a_stalled_client_and_a_long_request(saved, number):
    with serving(saved("auto"), SLOW) as (process, address):
        stalled, long, short = (socket.create_connection(address, 60) for _ in range(3))
        with stalled, long, short:
            stalled.sendall(HALF_A_BODY)
            long.sendall(request({"texts": ["600"]}))
            short.sendall(request({"texts": ["0.5"]}))
            assert post(address, "/predict", {"texts": []}).json() == []
            process.send_signal(number)
            assert (process.wait(20), process.stderr.read()) == (128 + number, "")
            assert short.recv(12) == b"HTTP/1.1 200"


def test_clients_that_stall_are_dropped_but_not_one_that_waits(saved):
    setup = """
import time
from docsort.serving import server, service
server.CLIENT_SECONDS = 0.5
service.explain = lambda _, texts, *options: [time.sleep(2) if texts else " " * 50_000_000]
"""
    with serving(saved("auto"), setup) as (process, address):
        for sent in b"", HEADERS, HALF_A_BODY:
            with socket.create_connection(address, 20) as stalled:
                stalled.sendall(sent)
                assert stalled.recv(1) == b""
        with socket.create_connection(address, 20) as not_reading:
            not_reading.sendall(request({"texts": []}))
            assert not_reading.recv(12) == b"HTTP/1.1 200"
            assert post(address, "/explain", {"texts": ["slow"]}).json() == [None]
            assert len(not_reading.makefile("rb").read()) < 50_000_000
        process.terminate()
        assert process.stderr.read() == ""


def test_a_busy_port_and_a_missing_extra_are_named(run, saved, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert "another --port" in run("serve", saved("auto"), "--port", busy.getsockname()[1]).err
    monkeypatch.delitem(sys.modules, "docsort.serving.server", raising=False)
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert 'pip install ".[serve]"' in run("serve", saved("auto")).err
