"""The command line. Each command imports what it needs only when it runs."""

import atexit
import gc
import importlib
import io
import os
import sys
from typing import TYPE_CHECKING

from docsort.common.console import showing_notes
from docsort.failures import reporting_failures
from docsort.stopping import stopping_on_signals

if TYPE_CHECKING:
    import typer

_COMMANDS = "train evaluate predict explain audit label suggest serve compress export reproduce"


def build_app(only: str | None = None) -> typer.Typer:
    # Imported here, once Ctrl-C no longer gives a traceback.
    import typer

    from docsort.commands.flags import StrictCommand, with_flags

    app = typer.Typer(
        help="Train, check and use a document classifier that is one .keras file.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [only] if only else _COMMANDS.split():
        command = getattr(importlib.import_module(f"docsort.commands.{name}"), name)
        register = app.command(name, cls=StrictCommand, context_settings=app.info.context_settings)
        register(with_flags(command))
    return app


def main(only: str | None = None) -> None:
    """Run the command that the arguments name, or the `only` one."""
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # Its notice ignores the log level.
    # Importing numba or TensorFlow makes many objects and no garbage; searching them slows the
    # start and the exit.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with reporting_failures(), stopping_on_signals(), showing_notes():
        # On Windows, typer would expand ~, $$ and wildcards even in a quoted text.
        build_app(only)(windows_expand_args=False)
