"""`docsort serve`."""

from typing import Annotated

from docsort.commands import options
from docsort.commands.options import option
from docsort.common.extras import needs_extra
from docsort.common.messages import log


def serve(
    model: options.Model,
    port: Annotated[int, option("N", "0 takes any free port.", min=0, max=65535)] = 8000,
    host: Annotated[
        str, option("ADDRESS", "Where to listen. The service has no authentication.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, option("NAME", "On loopback, also answer to this name, as of a proxy.")
    ] = None,
    min_confidence: options.MinConfidence = None,
    max_novelty: options.MaxNovelty = None,
) -> None:
    """Predict and explain over HTTP, for texts and for uploaded documents."""
    from docsort.modelfile.loading import read_classifier

    with needs_extra("serve"):
        import python_multipart  # noqa: F401  # FastAPI would miss it only later.

        from docsort.serving.server import listen, run_server
        from docsort.serving.service import create_app

    classifier = read_classifier(model).limited(min_confidence, max_novelty)
    classifier.policy.warn_if_unproven()
    listener, address = listen(host, port)
    classifier.score(["Load the kernels before the first request. " * 100])
    log.info(f"Serving {model} at {address} (try it at {address}/docs). Ctrl-C stops it.")
    run_server(create_app(classifier), listener, [host, *(allow_host or ())])
