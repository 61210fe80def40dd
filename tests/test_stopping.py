import json
import os
import signal
import socket
import subprocess
import sys
import textwrap
import time
from contextlib import contextmanager

import pytest

from docsort import TextClassifier

SIGNALS = [signal.SIGINT, signal.SIGTERM]
BOUND = 20  # Seconds.
# `docsort audit`, with other code in place of the command.
COMMAND = """
import hashlib, signal, sys, threading, time
from concurrent.futures import ThreadPoolExecutor
from docsort import cli
from docsort.commands import audit
from docsort.data.scratch import scratch_folder

def wait(seconds=600):
    print("Ready", file=sys.stderr, flush=True)
    time.sleep(seconds)

def compute():
    threading.Timer(0.1, wait).start()
    hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)

class Finalised:
    def __del__(self):
        wait()

def command():
    with scratch_folder() as folder:
        (folder / "model.keras").write_text("new")
{}
        (folder / "model.keras").replace("model.keras")

audit.audit = command
cli.main("audit")
"""
HINDRANCES = {
    "nothing": "wait()",
    "a long call into C": "compute()",
    "a bare except": "try: wait()\nexcept BaseException: pass",
    "a kept exception": "try: wait()\nexcept BaseException as e: kept = e\ntime.sleep(600)",
    "another exception": "try: wait()\nexcept BaseException as e: raise ImportError from e",
    "a finaliser": "Finalised()",
    "a busy pool": "ThreadPoolExecutor().submit(time.sleep, 600)\nwait()",
}


@pytest.fixture
def start(tmp_path, write):
    """Start Python beside an old model, and wait for a line of notes that starts with `ready`."""
    write("model.keras", "old")

    @contextmanager
    def started(*arguments, ready="Ready", interrupt=signal.SIG_DFL):
        with subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | {"TMPDIR": str(tmp_path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, interrupt),
        ) as process:
            try:
                assert not ready or any(line.startswith(ready) for line in process.stderr)
                yield process
            finally:
                process.kill()

    return started


def command(code):
    return "-c", COMMAND.format(textwrap.indent(code, " " * 8))


def assert_stops(process, number, folder):
    process.send_signal(number)
    assert process.wait(BOUND) == 128 + number
    assert "Traceback" not in process.stderr.read()
    assert [path.name for path in folder.iterdir()] == ["model.keras"]
    assert (folder / "model.keras").read_text() == "old"


@pytest.mark.parametrize("number", SIGNALS)
@pytest.mark.parametrize("hindrance", HINDRANCES)
def test_a_command_stops_despite(start, tmp_path, hindrance, number):
    with start(*command(HINDRANCES[hindrance])) as process:
        assert_stops(process, number, tmp_path)


@pytest.mark.parametrize("number", SIGNALS)
def test_training_stops(start, tmp_path, number):
    arguments = "-m", "docsort", "train", "--model", "kim-cnn", "--epochs", 1000
    with start(*arguments, ready="Training") as process:
        time.sleep(1)
        assert_stops(process, number, tmp_path)


@pytest.mark.parametrize("number", SIGNALS)
def test_waiting_for_input_stops(start, tmp_path, number):
    with start("-m", "docsort", "train", "--data", "-", ready=None) as process:
        process.stdin.write("more than a pipe holds\n" * 100_000)
        process.stdin.flush()
        assert_stops(process, number, tmp_path)


def test_a_cluster_stops(start, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        cluster = {"worker": [f"127.0.0.1:{s.getsockname()[1]}" for s in (a, b)]}
    monkeypatch.setenv("no_grpc_proxy", "127.0.0.1")

    def worker(index, ready):
        config = {"cluster": cluster, "task": {"type": "worker", "index": index}}
        monkeypatch.setenv("TF_CONFIG", json.dumps(config))
        return start("-m", "docsort", "train", "--model=kim-cnn", "--epochs=1000", ready=ready)

    with worker(1, None), worker(0, "Epoch") as chief:
        assert_stops(chief, signal.SIGTERM, tmp_path)


def test_a_signal_that_the_parent_ignores_stays_ignored(start, tmp_path):
    code = "signal.signal(signal.SIGINT, signal.default_int_handler)  # As a library may.\nwait(1)"
    with start(*command(code), interrupt=signal.SIG_IGN) as process:
        process.send_signal(signal.SIGINT)
        assert process.wait(BOUND) == 0
    assert (tmp_path / "model.keras").read_text() == "new"


def test_liblinear_runs_no_python_where_ctrl_c_would_be_lost(trained, tickets):
    trained("nbsvm")  # Everything is imported and compiled.
    called = set()

    def record(frame, event, _):
        if event == "call" and frame.f_globals.get("__name__", "").startswith("liblinear"):
            called.add(frame.f_code.co_name)

    sys.setprofile(record)
    try:
        TextClassifier("nbsvm").fit(*tickets)
    finally:
        sys.setprofile(None)
    assert called == {"set_to_default_values"}
