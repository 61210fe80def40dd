"""A process that reads one file after another, until its input ends or a file passes a limit."""

import faulthandler
import pickle
import signal
import sys
from contextlib import suppress

from docsort.common.errors import InputError
from docsort.data.extract.document import Unread
from docsort.data.extract.readers import text_of
from docsort.data.limits import MAX_FILE_MEMORY


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # A lower limit is in force.
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_FILE_MEMORY, MAX_FILE_MEMORY))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    answer: str | Exception = "ready"
    while True:
        pickle.dump(answer, answers)
        answers.flush()
        faulthandler.cancel_dump_traceback_later()
        seconds, *file = pickle.load(sys.stdin.buffer)
        faulthandler.dump_traceback_later(seconds, exit=True)  # It needs no help from Python.
        try:
            answer = text_of(*file)
        except (Unread, InputError, ImportError) as error:
            answer = error.with_traceback(None)
        except Exception as error:  # Libraries have no one class for a damaged file.
            answer = Unread("too_large" if isinstance(error, MemoryError) else "damaged")


if __name__ == "__main__":
    main()
