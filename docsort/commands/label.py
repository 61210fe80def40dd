"""`docsort label`."""

import threading
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from docsort.commands.options import option
from docsort.commands.suggest import Choosing, MultiLabel, Reading, Texts
from docsort.common.errors import InputError
from docsort.common.extras import needs_extra
from docsort.common.messages import log

_LABELS = Path("labels.csv")


def label(
    data: Texts,
    out: Annotated[
        Path, option("FILE", "The .csv file of answers, to start or go on with.")
    ] = _LABELS,
    multi_label: MultiLabel = False,
    port: Annotated[int, option("N", "0 takes any free port.", min=0, max=65535)] = 8765,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
    *,
    settings: Choosing,
    reading: Reading,
) -> None:
    """Label texts in the browser, the most useful first, and train a model on them."""
    with needs_extra("label"):
        from docsort.labelling.launch import open_app
        from docsort.serving.server import listen, run_server

    try:
        listener, address = listen("127.0.0.1", port)
    except InputError as error:
        raise InputError(
            f"Port {port} is not free. If docsort label is running already, its page is at "
            f"http://127.0.0.1:{port} . Otherwise choose another --port."
        ) from error
    with listener, open_app(data, reading, settings, multi_label, out) as app:
        log.info(f"Label at {address} . Each answer is saved in {out}. Ctrl-C stops it.")
        if not no_browser:  # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        run_server(app, listener)
