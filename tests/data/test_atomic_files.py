import errno
import os
import sys
import threading
from pathlib import Path

import pytest

from docsort.common.errors import InputError
from docsort.data.scratch import remove_scratch, scratch_folder
from docsort.data.write.atomic import check_writable, replace_atomically

FULL = os.strerror(errno.ENOSPC)


def test_checking_changes_nothing(write):
    path = write("model.keras", "old")
    check_writable(path, [path.with_name("absent.csv")])
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_a_folder_and_a_missing_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        check_writable(tmp_path)
    with pytest.raises(InputError, match="no folder"):
        check_writable(tmp_path / "gone" / "a.csv")


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_not_overwritten_under_another_name(write, tmp_path, link):
    data = write("in/a.csv", "rows")
    link(data, tmp_path / "b.csv")
    with pytest.raises(InputError, match="overwrite an input"):
        check_writable(tmp_path / "b.csv", [data])
    with pytest.raises(InputError, match="overwrite an input"):
        check_writable(data, [data.parent])


def test_a_new_file_has_usual_permissions_and_an_old_one_keeps_its_own(write, tmp_path):
    usual, private = write("usual", ""), write("private.keras", "old")
    private.chmod(0o600)
    for path, mode in [(tmp_path / "new.keras", usual.stat().st_mode), (private, 0o100600)]:
        with replace_atomically(path) as temporary:
            assert temporary.suffix == ".keras"
            temporary.write_text("new")
        assert (path.read_text(), path.stat().st_mode) == ("new", mode)


@pytest.mark.parametrize(
    ("failure", "seen"),
    [
        (KeyboardInterrupt(), KeyboardInterrupt),
        (OSError(errno.ENOSPC, FULL), InputError),
        (RuntimeError(f"a label called {FULL}"), RuntimeError),
    ],
)
def test_a_failure_leaves_only_the_old_file(write, failure, seen):
    path = write("model.keras", "old")
    with pytest.raises(seen), replace_atomically(path) as temporary:
        temporary.write_text("half")
        raise failure
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@pytest.mark.skipif(sys.platform == "win32", reason="Needs a limit on file size.")
@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet", ".xlsx"])
def test_every_writer_reports_a_lack_of_room(python, tmp_path, suffix):
    script = f"""
import os, resource
from docsort.data.write.output import open_output
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
with open_output("a{suffix}", ["text"]) as writer:
    for _ in range(40):
        writer.write(None, dict(text=[os.urandom(10_000).hex()]))
"""
    assert "InputError: Cannot write a" in python("-B", "-c", script).err
    assert not list(tmp_path.iterdir())


def refuse(*_, **__):
    raise PermissionError(errno.EACCES, "In use")


def test_a_file_that_another_program_holds_is_refused_at_the_start(write, monkeypatch):
    path = write("a.xlsx", "old")
    monkeypatch.setattr(Path, "open", refuse)
    with pytest.raises(InputError, match="open in another program"):
        check_writable(path)


def test_a_finished_result_is_kept_if_it_cannot_replace_the_old_one(write, monkeypatch):
    path, taken = write("a.csv", "old"), write("a-2.csv", "other")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(InputError, match=r"a-3\.csv"), replace_atomically(path) as temporary:
        temporary.write_text("new")
    found = {file.name: file.read_text() for file in path.parent.iterdir()}
    assert found == {path.name: "old", taken.name: "other", "a-3.csv": "new"}


def test_another_thread_can_remove_every_scratch_folder(tmp_path):
    with scratch_folder() as spool, scratch_folder(tmp_path / "a.csv") as output:
        (spool / "input").write_text("rows")
        (output / "a.csv").write_text("half")
        thread = threading.Thread(target=remove_scratch)
        thread.start()
        thread.join()
        assert not list(spool.parent.glob(f"{spool.name}*"))
        assert not list(tmp_path.iterdir())
