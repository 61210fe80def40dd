"""`docsort serve`."""

import socket
from typing import Annotated

from docsort.commands import options
from docsort.commands.options import option
from docsort.common.errors import InputError
from docsort.common.extras import needs_extra
from docsort.common.messages import log


def serve(
    model: options.Model,
    port: Annotated[int, option("N", "0 takes any free port.", min=0, max=65535)] = 8000,
    host: Annotated[
        str, option("ADDRESS", "Where to listen. The service has no authentication.")
    ] = "127.0.0.1",
    min_confidence: options.MinConfidence = None,
) -> None:
    """Answer POST /predict and POST /explain over HTTP."""
    from docsort.explanations import explain
    from docsort.modelfile.loading import read_classifier

    with needs_extra("serve"):
        from docsort.server import run_server
        from docsort.service import create_app

    classifier = read_classifier(model)
    family, name = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {name}:{port}: {error.strerror}. Choose another --port or --host."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    explain(classifier, ["Load the kernels before the first request."])
    address = f"http://{name}:{listener.getsockname()[1]}"
    log.info(f"Serving {model} at {address} (try it at {address}/docs). Ctrl-C stops it.")
    run_server(create_app(classifier, min_confidence or 0.0), listener)
