"""Keep other sites that are open in the user's browser away from a server on loopback."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

# No site can point these names at this machine, as it can its own by changing its DNS record.
_LOCAL = re.compile(r"(.+\.)?localhost|\d+(\.\d+){3}|\[[\da-f:.]+\]|")


@dataclass
class Guard:
    """Wraps an app. `hosts` are further names that it answers to, such as a proxy's."""

    app: ASGIApp
    hosts: Collection[str] = ()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = scope["type"] == "http" and self._refusal(scope["method"], Headers(scope=scope))
        app = JSONResponse({"detail": refusal}, 403) if refusal else self.app
        await app(scope, receive, send)

    def _refusal(self, method: str, headers: Headers) -> str | None:
        host, allowed = headers.get("host", "").lower(), set(map(_name, self.hosts))
        if not (_LOCAL.fullmatch(_name(host)) or _name(host) in allowed):
            return f"This server does not answer to the name {_name(host)}. Use localhost."
        origin = headers.get("origin", f"//{host}").lower().rpartition("//")[2]
        is_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
        # A page's images, scripts and frames send no Origin.
        is_embedded = headers.get("sec-fetch-site", "").endswith("-site") and not is_link
        if (origin != host or is_embedded) and _name(origin) not in allowed:
            return "Pages of other sites may not use this server."
        return None


def _name(host: str) -> str:
    return re.sub(r"\.?(:\d+)?$", "", host.lower())
