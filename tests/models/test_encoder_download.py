"""Fetching an encoder, from a stand-in for the hub on loopback."""

import hashlib
import json
import re
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants
from tiny_encoder import write_encoder

from docsort import TextClassifier
from docsort.common.errors import InputError
from docsort.models.parts.encoder.hub import ENGLISH, MULTILINGUAL, load_encoder

LATEST = "a" * 40
GERMAN = ["Wo bleibt mein Paket?", "Die Rechnung stimmt leider nicht", "Passwort vergessen"]


class Hub(BaseHTTPRequestHandler):
    """Every repository holds the files of the server's folder."""

    def do_GET(self):
        self.server.requests.append(self.path)
        path, folder = self.path.partition("?")[0], self.server.folder
        commit = next(iter(re.findall("[0-9a-f]{40}", path)), LATEST)
        files = {f.relative_to(folder).as_posix(): f for f in folder.rglob("*") if f.is_file()}
        name, status = re.sub(r".*/resolve/\w+/", "", path), 200
        if "/tree/" in path:
            sizes = {name: file.stat().st_size for name, file in files.items()}
            rows = [{"type": "file", "path": n, "size": s, "oid": LATEST} for n, s in sizes.items()]
            body = json.dumps(rows).encode()
        elif path.startswith("/api/"):
            siblings = [{"rfilename": name} for name in files]
            body = json.dumps({"id": "a/b", "sha": commit, "siblings": siblings}).encode()
        else:
            status, body = (200, files[name].read_bytes()) if name in files else (404, b"")
        self.send_response(status)
        self.send_header("X-Repo-Commit", commit)
        self.send_header("X-Error-Code", "EntryNotFound" if status == 404 else "")
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub_at(monkeypatch, tmp_path):
    """Send the hub's client to a port on loopback, with an empty cache."""

    def point(port):
        from huggingface_hub import hf_api

        address = f"http://127.0.0.1:{port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(hf_api.api, "endpoint", address)

    return point


@pytest.fixture
def hub(hub_at, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folder, server.requests = write_encoder(tmp_path / "served"), []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        hub_at(server.server_port)
        yield server
        server.shutdown()


def test_the_download_is_pinned_announced_and_happens_once(hub, notes, tickets):
    (hub.folder / "modeling.py").write_text("raise SystemExit")
    checkpoint = load_encoder("auto", tickets[0])
    assert checkpoint.source.endswith(f"{ENGLISH.repository} at revision {ENGLISH.revision}")
    assert checkpoint.subwords.prefix == "query: "
    assert f"Downloading the encoder {ENGLISH.repository} (0.3 MB)" in notes.text
    assert all(ENGLISH.revision in path for path in hub.requests if ENGLISH.repository in path)
    assert not [path for path in hub.requests if path.endswith(".py")]
    hub.requests.clear()
    assert load_encoder(ENGLISH.repository).source == checkpoint.source
    assert load_encoder("auto", tickets[0]).source == checkpoint.source
    assert hub.requests == []


@pytest.mark.parametrize("english", [0, 4])
def test_other_languages_get_the_multilingual_encoder_and_only_that(hub, tickets, english):
    assert MULTILINGUAL.revision in load_encoder("auto", GERMAN + tickets[0][:english]).source
    assert not [path for path in hub.requests if "e5" in path and "safetensors" in path]


def test_any_other_name_is_fetched_once_and_its_revision_recorded(hub):
    assert load_encoder("someone/tiny").source.endswith(LATEST)
    assert load_encoder(f"someone/tiny@{'b' * 40}").source.endswith("b" * 40)
    hub.requests.clear()
    assert load_encoder("someone/tiny").source.endswith(LATEST)
    assert hub.requests == []


def test_an_unsuitable_model_is_refused_before_its_weights_are_fetched(hub, tmp_path):
    hub.folder = write_encoder(tmp_path / "other", model_type="mpnet")
    with pytest.raises(InputError, match=r"someone/other: it is of the type mpnet"):
        load_encoder("someone/other")
    assert not list((tmp_path / "cache").rglob("*.safetensors"))
    (hub.folder / "model.safetensors").unlink()
    with pytest.raises(InputError, match=r"has no model\.safetensors"):
        load_encoder("someone/pickled")


@pytest.mark.parametrize("network", ["offline", "refused", "silent"])
def test_without_a_network_auto_soon_goes_on_and_says_so(
    network, hub_at, monkeypatch, notes, tickets
):
    texts, labels = tickets[0][:40], tickets[1][:40]
    expected = TextClassifier(encoder="none").fit(texts, labels).predict_proba(texts)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        hub_at(own.getsockname()[1])
        if network == "silent":
            own.listen()
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", network == "offline")
        started = time.monotonic()
        model = TextClassifier(encoder="auto").fit(texts, labels)
        assert time.monotonic() - started < 15
        assert "Going on without it" in notes.text
        assert (model.predict_proba(texts) == expected).all()
        if network != "silent":
            with pytest.raises(InputError, match="no copy of the encoder someone/tiny"):
                TextClassifier(encoder="someone/tiny").fit(texts, labels)
