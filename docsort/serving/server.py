"""Run the service under uvicorn, which by itself waits for a stalled client for ever."""

import asyncio
import socket
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_address

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from docsort.common.errors import InputError
from docsort.serving.guard import Guard

CLIENT_SECONDS = 60.0


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """A socket that listens there, and its web address."""
    family, name = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {name}:{port}: {error.strerror}. Choose another --port or --host."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener, f"http://{name}:{listener.getsockname()[1]}"


def run_server(app: ASGIApp, listener: socket.socket, hosts: Collection[str] = ()) -> None:
    """Serve until the main thread is interrupted, and then finish the requests under way.

    On loopback it answers only to local names and to `hosts`.
    """
    if ip_address(listener.getsockname()[0]).is_loopback:
        app = Guard(app, hosts)
    config = uvicorn.Config(
        app, http=_TimedProtocol, ws="none", log_level="warning", access_log=False
    )
    server = uvicorn.Server(config)
    with ThreadPoolExecutor(1) as thread:  # In the main thread, uvicorn would take the signals.
        try:
            thread.submit(server.run, [listener]).result()
        finally:
            server.should_exit = True


class _TimedProtocol(H11Protocol):
    """Drops a client that takes too long to send a request, or to read a piece of an answer."""

    _timer: asyncio.TimerHandle

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._timer = self.loop.call_later(CLIENT_SECONDS, self._time_out)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def pause_writing(self) -> None:
        self._restart_timer()
        super().pause_writing()

    def on_response_complete(self) -> None:
        self._restart_timer()
        super().on_response_complete()

    def _restart_timer(self) -> None:
        self._timer.cancel()
        self._timer = self.loop.call_later(CLIENT_SECONDS, self._time_out)

    def _time_out(self) -> None:
        answering = self.cycle and not (self.cycle.more_body or self.cycle.response_complete)
        if answering and not self.transport.get_write_buffer_size():
            self._restart_timer()  # It is the client that waits.
        else:
            self.transport.abort()
