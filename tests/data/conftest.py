import logging

import pytest


@pytest.fixture
def write(tmp_path):
    """Write text or bytes, exactly as given, to a file under the test's folder."""

    def write_file(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write_file


@pytest.fixture
def notes(caplog, monkeypatch):
    """The notes and warnings of the test, whatever the command line did to the logger before."""
    logger = logging.getLogger("docsort")
    monkeypatch.setattr(logger, "propagate", True)
    monkeypatch.setattr(logger, "handlers", [])
    caplog.set_level(logging.INFO, logger="docsort")
    return caplog
