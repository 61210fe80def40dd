"""Read files on every core.

Each is read in another process: PDFium allows one thread, and a file that crashes a library, or
takes too much time or memory, must cost only its own row.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from docsort.common.messages import counted, listing, log
from docsort.common.progress import track
from docsort.data.extract.document import FAILURES, Document, Unread
from docsort.data.limits import MAX_FILE_SECONDS

_AHEAD = 16  # Files for each core that may be read before they are wanted.


class _Worker:
    def __init__(self) -> None:
        process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", "docsort.data.extract.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # Its buffers count as memory.
        )
        self.process = process
        pickle.load(process.stdout)  # So that a failure to start is not blamed on a file.

    def ask(self, name: str, data: bytes, encoding: str | None) -> str | Exception:
        try:
            pickle.dump((MAX_FILE_SECONDS, name, data, encoding), self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except EOFError, OSError, pickle.UnpicklingError:
            crashed = self.process.wait() == -signal.SIGSEGV
            self.close()
            return Unread("damaged" if crashed else "too_large")

    def close(self) -> None:
        self.process.kill()
        with suppress(OSError), self.process:
            pass


@cache
def _idle(process: int) -> deque[_Worker]:
    """The workers that wait for a file. A fork must not share them."""
    workers: deque[_Worker] = deque()
    atexit.register(_dismiss, workers, keep=0)
    return workers


def _dismiss(workers: deque[_Worker], keep: int) -> None:
    while len(workers) > keep:
        workers.pop().close()


def extract_one(document: Document, encoding: str | None = None) -> Document:
    """The document with its text, or its failure. Any number of threads may call this."""
    try:
        return replace(document, text=_text_of(document.name, document.content(), encoding))
    except Unread as error:
        return replace(document, failure=str(error))


def _text_of(name: str, data: bytes, encoding: str | None) -> str:
    idle = _idle(os.getpid())
    try:
        worker = idle.pop()
    except IndexError:
        worker = _Worker()
    answer = worker.ask(name, data, encoding)
    if worker.process.poll() is None:
        idle.append(worker)
    if isinstance(answer, Exception):
        raise answer
    return answer


def extract(documents: Sequence[Document], encoding: str | None) -> Iterator[Document]:
    """Each with its text or its failure, in order. At the end, a warning lists the failures."""
    failed: dict[str, list[str]] = {}
    with track("Reading files", len(documents)) as advance:
        for document in _on_every_core(documents, encoding):
            if document.failure:
                failed.setdefault(document.failure, []).append(document.name)
            advance(1)
            yield document
    for failure, names in failed.items():
        log.warning(
            f"Cannot read {counted(len(names), 'file')} ({failure}): {listing(names)}. "
            f"{FAILURES[failure]}."
        )


def _on_every_core(documents: Sequence[Document], encoding: str | None) -> Iterator[Document]:
    import numba

    cores = vars(numba.config)["NUMBA_NUM_THREADS"]
    waiting: deque[Future[Document]] = deque()
    threads = ThreadPoolExecutor(cores)
    try:
        for document in documents:
            waiting.append(threads.submit(extract_one, document, encoding))
            if len(waiting) > _AHEAD * cores:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        _dismiss(_idle(os.getpid()), keep=1)
