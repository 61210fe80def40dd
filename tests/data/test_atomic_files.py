import errno
import os

import pytest

from docsort.common.errors import InputError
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
        (RuntimeError(f"write failed: {FULL}"), InputError),
    ],
)
def test_a_failure_leaves_only_the_old_file(write, failure, seen):
    path = write("model.keras", "old")
    with pytest.raises(seen), replace_atomically(path) as temporary:
        temporary.write_text("half")
        raise failure
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]
