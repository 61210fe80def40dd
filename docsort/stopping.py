"""End the command line promptly on Ctrl-C and SIGTERM, with status 130 or 143.

A signal raises an exception in the main thread, so that the command tidies up as it unwinds. That
alone is not enough: Python waits for a call into compiled code to return, and some code swallows
any exception. So the process also ends when the exception is dropped, at a second signal, and a
short time after the first.
"""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NoReturn

from docsort.data.scratch import remove_scratch

GRACE_SECONDS = 2
_SIGNALS = {signal.SIGINT, signal.SIGTERM}


class _Stop(KeyboardInterrupt):
    """Libraries that tidy up after Ctrl-C do the same after SIGTERM."""

    def __init__(self, number: int) -> None:
        self.number = number

    def __del__(self) -> None:
        _end(self.number)


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    """Around all that a process does. Afterwards either signal kills it at once."""
    ignored = {number for number in _SIGNALS if signal.getsignal(number) == signal.SIG_IGN}
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        if received:
            _end(received[0])
        received.append(number)
        sys.unraisablehook = lambda _: None  # It would print a traceback if this is a finaliser.
        raise _Stop(number)

    with _blocking(ignored), _watching():
        try:
            for number in _SIGNALS - ignored:
                signal.signal(number, stop)
            yield
        finally:
            # Whatever the exception has become by now, and without waiting for other threads.
            if received:
                _end(received[0])
            for number in _SIGNALS:
                signal.signal(number, signal.SIG_IGN if number in ignored else signal.SIG_DFL)


@contextmanager
def _blocking(numbers: set[signal.Signals]) -> Iterator[None]:
    """Keep signals from libraries, such as polars, that handle them even if they were ignored."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            before = signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


@contextmanager
def _watching() -> Iterator[None]:
    """Python writes each signal's number to a socket at once, whatever the main thread is doing."""
    reader, writer = socket.socketpair()
    with writer:
        writer.setblocking(False)
        threading.Thread(target=_watch, args=[reader], name="docsort-signals", daemon=True).start()
        before = signal.set_wakeup_fd(writer.fileno())
        try:
            yield
        finally:
            signal.set_wakeup_fd(before)


def _watch(reader: socket.socket) -> None:
    with reader:
        while byte := reader.recv(1):
            if byte[0] in _SIGNALS:
                time.sleep(GRACE_SECONDS)
                _end(byte[0])


def _end(number: int) -> NoReturn:
    try:
        remove_scratch()
        if sys.platform != "win32" and os.isatty(2):
            os.write(2, b"\x1b[?25h")  # Show the cursor, which a progress bar hides.
    finally:
        os._exit(128 + number)
