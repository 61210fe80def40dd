"""Bound the memory that requests take: each one's body, and all of them together."""

from collections.abc import Callable
from dataclasses import dataclass

from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send


@dataclass
class BodyLimits:
    """Counts the bytes that have arrived, so a client that stalls keeps nobody waiting."""

    app: ASGIApp
    each: Callable[[str], int]  # By the request's path.
    together: int
    held: int = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        own = 0

        async def counted() -> Message:
            nonlocal own
            message = await receive()
            size = len(message.get("body", b""))
            if self.held + size > self.together:
                raise HTTPException(503, "Busy. Try again shortly.", {"Retry-After": "1"})
            own, self.held = own + size, self.held + size
            return message

        limited = RequestBodyLimitMiddleware(self.app, self.each(scope.get("path", "")))
        try:
            await limited(scope, counted, send)
        finally:
            self.held -= own
