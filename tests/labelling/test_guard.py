import pytest
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

from docsort.serving.guard import Guard

LINK = {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}


@pytest.mark.parametrize(
    ("method", "headers", "status"),
    [
        ("POST", {}, 200),
        ("POST", {"host": "localhost:9", "origin": "http://localhost:9"}, 200),
        ("POST", {"host": "[::1]:8000", "sec-fetch-site": "same-origin"}, 200),
        ("POST", {"host": "Proxy.test", "origin": "https://proxy.test"}, 200),
        ("POST", {"origin": "https://proxy.test"}, 200),
        ("GET", LINK, 200),
        ("POST", LINK, 403),
        ("GET", {"host": "other.test:8000"}, 403),
        ("GET", {"host": "localhost.other.test"}, 403),
        ("GET", {"host": "127.0.0.1.other.test"}, 403),
        ("POST", {"origin": "http://other.test"}, 403),
        ("POST", {"origin": "http://127.0.0.1:9"}, 403),
        ("POST", {"origin": "null"}, 403),
        ("GET", {"sec-fetch-site": "cross-site", "sec-fetch-dest": "script"}, 403),
        ("GET", {"sec-fetch-site": "same-site", "sec-fetch-dest": "iframe"}, 403),
    ],
)
def test_only_the_servers_own_pages_and_programs_get_through(method, headers, status):
    client = TestClient(Guard(PlainTextResponse("secret"), ["proxy.test"]), "http://127.0.0.1:8000")
    response = client.request(method, "/", headers=headers)
    assert (response.status_code, "secret" in response.text) == (status, status == 200)
