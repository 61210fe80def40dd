"""A model behind HTTP, without TensorFlow."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from typing import Annotated, Any, Literal

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from docsort.common.defaults import TOP_PHRASES
from docsort.common.errors import InputError
from docsort.data.labels import Label
from docsort.data.write.cells import json_line, rows_of
from docsort.explanations import explain
from docsort.models.classifier import Classifier
from docsort.predictions import predict_columns

MAX_REQUEST_BYTES = 10_000_000
MAX_TEXTS = 10_000
# An answer is made and sent a batch of texts at a time, and only a few batches are in work at once.
# That bounds the memory, and lets other requests take their turn.
_BATCH_TEXTS = 1_000
_BATCH_ENTRIES = 10_000  # Texts times `top`.
_WORKERS = 4
_JSON = "application/json"


class Texts(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)
    texts: Annotated[list[str], Field(max_length=MAX_TEXTS, examples=[["I was charged twice"]])]


class PredictRequest(Texts):
    top: Annotated[int, Field(ge=0, le=100)] = 0
    min_confidence: Annotated[float | None, Field(ge=0, le=1)] = None


class ExplainRequest(Texts):
    label: Label | None = None
    top: Annotated[int, Field(ge=1, le=100)] = TOP_PHRASES


class Prediction(BaseModel):
    label: Label | list[Label] | None
    confidence: float | None
    status: Literal["ok", "unsure", "no_known_text"]
    top: list[dict[str, Label]] | None = None


def create_app(classifier: Classifier, min_confidence: float = 0.0) -> FastAPI:
    """`min_confidence` applies to requests that give none."""
    app = FastAPI(title="docsort", version=version("docsort"), redoc_url=None)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_REQUEST_BYTES)
    workers = ThreadPoolExecutor(_WORKERS, thread_name_prefix="docsort-service")

    async def answer(
        rows: Callable[[list[str]], list[Any]], texts: list[str], top: int
    ) -> Response:
        """The `rows` of `texts` as one JSON list."""
        size = min(_BATCH_TEXTS, _BATCH_ENTRIES // max(top, 1))

        async def batch(start: int) -> bytes:
            return await asyncio.wrap_future(
                workers.submit(lambda: _encode(rows(texts[start : start + size])))
            )

        async def joined(first: bytes) -> AsyncIterator[bytes]:
            yield first[:-1]
            for start in range(size, len(texts), size):
                yield b", " + (await batch(start))[1:-1]
            yield b"]"

        first = await batch(0)  # Before the status is sent, since it may be refused.
        if len(texts) <= size:
            return Response(first, media_type=_JSON)
        return StreamingResponse(joined(first), media_type=_JSON)

    @app.post("/predict", response_model=list[Prediction])
    async def predict_texts(request: PredictRequest) -> Response:
        """A row for each text, in order."""
        threshold = min_confidence if request.min_confidence is None else request.min_confidence

        def rows(texts: list[str]) -> list[dict[str, Any]]:
            columns = predict_columns(classifier, texts, threshold, request.top)
            return [dict(zip(columns, row, strict=True)) for row in rows_of(columns)]

        return await answer(rows, request.texts, request.top)

    @app.post("/explain")
    async def explain_texts(request: ExplainRequest) -> Response:
        """For each text, the phrases for and against its likeliest label, or the given one."""

        def rows(texts: list[str]) -> list[dict[str, Any]]:
            return explain(classifier, texts, request.label, request.top)

        return await answer(rows, request.texts, request.top)

    @app.get("/health")
    async def health() -> Response:
        return _json({"status": "ok", "labels": classifier.labels})

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> Response:
        """The stock answer echoes the whole request."""
        faults = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}." for e in error.errors()[:3]]
        advice = 'Send {"texts": ["..."]} with Content-Type: application/json.'
        return _json({"detail": " ".join([*faults, advice])}, 422)

    @app.exception_handler(InputError)
    async def refused(_: Request, error: InputError) -> Response:
        return _json({"detail": str(error)}, 422)

    @app.exception_handler(MemoryError)
    async def exhausted(_: Request, error: MemoryError) -> Response:
        return _json({"detail": "Out of memory. Send less text, or try again later."}, 503)

    return app


def _json(value: Any, status: int = 200) -> Response:
    return Response(_encode(value), status, media_type=_JSON)


def _encode(value: Any) -> bytes:
    return json_line(value).encode(errors="backslashreplace")
