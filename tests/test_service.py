import re
import signal
import socket
import subprocess
import sys

import httpx
import pytest
from fastapi.testclient import TestClient

from docsort.service import MAX_REQUEST_BYTES, MAX_TEXTS, create_app

TEXTS = ["I was charged twice", "", "the 今天"]


@pytest.fixture(scope="module")
def client(trained):
    return TestClient(create_app(trained("auto").classifier_))


def test_predict_gives_the_commands_rows(client, run, saved):
    expected = run("predict", saved("auto"), *TEXTS, "--top", 2, "--min-confidence", 0.9).lines
    found = client.post("/predict", json={"texts": TEXTS, "top": 2, "min_confidence": 0.9}).json()
    assert [{"text": text} | row for text, row in zip(TEXTS, found, strict=True)] == expected
    assert client.post("/predict", json={"texts": []}).json() == []


def test_explain_health_and_openapi(client, trained):
    found = client.post("/explain", json={"texts": TEXTS, "label": "bug"}).json()
    assert found == trained("auto").explain(TEXTS, label="bug")
    assert client.get("/health").json()["labels"] == trained("auto").classes_.tolist()
    assert set(client.get("/openapi.json").json()["paths"]) == {"/predict", "/explain", "/health"}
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


def test_the_command_listens_on_loopback_without_tensorflow(saved):
    block = "import sys; sys.modules['tensorflow'] = None; import docsort.cli; docsort.cli.main()"
    command = [sys.executable, "-c", block, "serve", saved("auto"), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", process.stderr.readline())[0]
            answer = httpx.post(f"{address}/predict", json={"texts": TEXTS}, trust_env=False)
        finally:
            process.send_signal(signal.SIGTERM)
        assert "Traceback" not in process.stderr.read()
    assert answer.json()[0]["label"] == "billing"


def test_a_busy_port_and_a_missing_extra_are_named(run, saved, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert "another --port" in run("serve", saved("auto"), "--port", busy.getsockname()[1]).err
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert 'pip install ".[serve]"' in run("serve", saved("auto")).err
