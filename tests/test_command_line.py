"""What all commands share: how arguments are read, and how the system's failures end."""

import errno
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import typer

from docsort.cli import build_app
from docsort.commands import audit

ROOT = Path(__file__).parents[1]


def test_every_option_that_takes_one_value_is_refused_twice(run):
    options = [
        (name, parameter.opts[0])
        for name, command in typer.main.get_command(build_app()).commands.items()
        for parameter in command.params
        if parameter.param_type_name == "option" and not (parameter.multiple or parameter.is_flag)
    ]
    assert {("train", "--out"), ("predict", "--encoding"), ("serve", "--port")} <= set(options)
    for name, flag in options:
        result = run(name, flag, "1", f"{flag}=2")
        assert result.status == 2
        assert f"{flag} takes one value, but was given 2 times" in result.err


@pytest.mark.parametrize("script", ["train.py", "evaluate.py"])
def test_the_scripts_refuse_a_repeat_too(python, script):
    result = python(ROOT / script, "--encoding", "utf-8", "--encoding", "cp1251")
    assert (result.status, "--encoding takes one value" in result.err) == (2, True)


def test_lists_switches_and_texts_may_repeat(run, saved, table):
    model, data = saved("nbsvm"), table("in.csv", a=["my parcel"], b=["is late"])
    assert len(run("predict", model, "--data", data, *["--text-column=a", "--text-column=b"]).lines)
    assert run("explain", model, "late parcel", "--json", "--json").json["label"] == "shipping"
    assert len(run("predict", model, "--top", 1, "--", "--top", "--top").lines) == 2


def test_texts_are_not_expanded_on_windows(run, saved, write, monkeypatch):
    class Windows:
        name = "nt"

        def __getattr__(self, name):
            return getattr(os, name)

    write("a file", "")
    monkeypatch.setattr(typer.core, "os", Windows())
    texts = ["~", "$PATH", "*"]
    assert [row["text"] for row in run("predict", saved("nbsvm"), *texts).lines] == texts


@pytest.fixture
def shell(saved, tmp_path):
    """Run a docsort command line that has redirections. $1 is a model."""

    def run_line(line):
        command = ["sh", "-c", f'exec "$0" -m docsort {line}', sys.executable, saved("nbsvm")]
        buffered = os.environ | {"PYTHONUNBUFFERED": ""}
        return subprocess.run(command, cwd=tmp_path, env=buffered, capture_output=True, text=True)

    return run_line


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="Needs /dev/full.")
@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("predict $1 hello >/dev/full", 1, "standard output: No space left on device"),
        ("explain $1 parcel --json >/dev/full", 1, "standard output: No space left on device"),
        ("--help >/dev/full", 1, "standard output: No space left on device"),
        ("predict $1 hello >&-", 1, "standard output: Bad file descriptor"),
        ("explain $1 parcel >&-", 1, "standard output: Bad file descriptor"),
        ("predict $1 --data - <&-", 2, "Bad file descriptor"),
        ("predict $1 <&-", 2, "Bad file descriptor"),
    ],
)
def test_an_unusable_stream_ends_in_one_line(shell, line, status, message):
    done = shell(line)
    assert (done.returncode, len(done.stderr.splitlines())) == (status, 1)
    assert message in done.stderr


def test_a_closed_stream_that_is_not_needed_does_no_harm(shell, tmp_path):
    assert shell("predict $1 parcel --out out.jsonl <&- >&- 2>&-").returncode == 0
    assert '"shipping"' in (tmp_path / "out.jsonl").read_text()
    done = shell("predict absent.keras parcel 2>&-")
    assert (done.returncode, done.stdout) == (2, "")


def too_much_memory():
    bytearray(1 << 60)


def too_large_a_tensor():
    import tensorflow as tf

    tf.zeros([1 << 58])


def too_large_a_thread():
    before = threading.stack_size(1 << 60)
    try:
        threading.Thread().start()
    finally:
        threading.stack_size(before)


def wrapped_by_a_library():
    raise RuntimeError("Step 3 failed.") from MemoryError()


def a_library_that_does_not_fit():
    try:
        raise OSError("libllvmlite.so: failed to map segment from shared object")
    except OSError:
        raise OSError("Could not find the library.") from None


def a_lost_worker():
    import tensorflow as tf

    raise tf.errors.UnavailableError(None, None, "Connection reset by peer")


def a_faulty_disk():
    raise OSError(errno.EIO, os.strerror(errno.EIO), "a.csv")


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (too_much_memory, "Out of memory."),
        (too_large_a_tensor, "Out of memory."),
        (wrapped_by_a_library, "Out of memory."),
        (a_library_that_does_not_fit, "Out of memory."),
        (a_lost_worker, "Lost contact with the cluster."),
        (too_large_a_thread, "Cannot start a thread."),
        (a_faulty_disk, "Cannot use a.csv: Input/output error."),
    ],
)
def test_a_failure_of_the_system_ends_in_a_short_message(run, monkeypatch, failure, message):
    monkeypatch.setattr(audit, "audit", failure)
    result = run("audit")
    assert result.status == 1
    assert result.err.splitlines()[-1].startswith(f"Error: {message}")


def test_a_bug_keeps_its_traceback(run, monkeypatch):
    monkeypatch.setattr(audit, "audit", lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run("audit")
