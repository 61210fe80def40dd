"""Dynamic batching: short requests that arrive together share one call of the model.

A call costs about as much for one short text as for ten, and a text's score does not depend on its
batch.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

MAX_CHARACTERS = 1 << 15  # In a batch.
_ROW_CHARACTERS = 100  # What a row is worth, however short its text.


class _Request(NamedTuple):
    options: Any
    texts: list[str]
    size: int
    rows: asyncio.Future[list[Any]]


def size_of(texts: list[str]) -> int:
    return sum(map(len, texts)) + _ROW_CHARACTERS * len(texts)


@dataclass
class Batcher:
    """No request waits for company. A batch is what arrived while the last one was in work."""

    call: Callable[[Any, list[str]], Awaitable[list[Any]]]  # Options and texts give a row each.
    _waiting: deque[_Request] = field(default_factory=deque)
    _task: asyncio.Task[None] | None = None

    async def __call__(self, options: Any, texts: list[str]) -> list[Any]:
        rows = asyncio.get_running_loop().create_future()
        self._waiting.append(_Request(options, texts, size_of(texts), rows))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._work())
        return await rows

    async def _work(self) -> None:
        while self._waiting:
            batch = self._take()
            try:
                texts = [text for request in batch for text in request.texts]
                rows, failure = iter(await self.call(batch[0].options, texts)), None
            except Exception as error:
                rows, failure = iter(()), error
            for request in batch:
                own = list(islice(rows, len(request.texts)))
                if request.rows.cancelled():
                    continue
                if failure:
                    request.rows.set_exception(failure)
                else:
                    request.rows.set_result(own)
            if self._waiting:
                await asyncio.sleep(0)  # Send these answers before making more.

    def _take(self) -> list[_Request]:
        """The oldest request, and as many with its options as fit."""
        batch, others = [self._waiting.popleft()], []
        room = MAX_CHARACTERS - batch[0].size
        while self._waiting and self._waiting[0].size <= room:
            request = self._waiting.popleft()
            if request.options == batch[0].options:
                batch.append(request)
                room -= request.size
            else:
                others.append(request)
        self._waiting.extendleft(reversed(others))
        return batch
