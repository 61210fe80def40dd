"""The command line. Each command imports what it needs only when it runs."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Callable

import typer

from docsort.commands import audit, evaluate, explain, export, predict, reproduce, serve, train
from docsort.commands.flags import with_flags
from docsort.common.console import printable, showing_notes
from docsort.common.errors import InputError

COMMANDS: dict[str, Callable[..., None]] = {
    "train": train.train,
    "evaluate": evaluate.evaluate,
    "predict": predict.predict,
    "explain": explain.explain,
    "audit": audit.audit,
    "serve": serve.serve,
    "export": export.export,
    "reproduce": reproduce.reproduce,
}


def build_app(only: str | None = None) -> typer.Typer:
    app = typer.Typer(
        help="Train, check and use a document classifier that is one .keras file.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [only] if only else COMMANDS:
        app.command(name, context_settings=app.info.context_settings)(with_flags(COMMANDS[name]))
    return app


def main(only: str | None = None) -> None:
    """Run the command that the arguments name, or the `only` one."""
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # Its notice ignores the log level.
    # Importing numba or TensorFlow makes many objects and no garbage; searching them slows the
    # start and the exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Unwinding removes a half-written file's folder.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with showing_notes():
            build_app(only)()
    except InputError as error:
        print(f"Error: {printable(error)}", file=sys.stderr)
        sys.exit(2)
