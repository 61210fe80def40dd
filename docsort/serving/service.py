"""A model behind HTTP, without TensorFlow."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.metadata import version
from typing import Annotated, Any, NamedTuple

from fastapi import FastAPI, File, Request, Response, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.responses import StreamingResponse

from docsort.common.errors import InputError
from docsort.data.extract.document import Document
from docsort.data.extract.pool import extract_one
from docsort.data.extract.readers import messages
from docsort.data.write.cells import json_line
from docsort.explanations import explain
from docsort.models.classifier import Classifier
from docsort.predictions import prediction_rows
from docsort.serving import schemas
from docsort.serving.batching import MAX_CHARACTERS, Batcher, size_of
from docsort.serving.bodies import BodyLimits

MAX_REQUEST_BYTES = 10_000_000
MAX_UPLOAD_BYTES = 50_000_000
MAX_HELD_BYTES = 200_000_000  # Of all the requests under way.
# An answer is made and sent a batch of texts at a time, and only a few batches are in work at once.
# That bounds the memory, and lets other requests take their turn.
_BATCH_TEXTS = 1_000
_BATCH_ENTRIES = 10_000  # Texts times `top`.
_WORKERS = 4
_JSON = "application/json"
_ADVICE = (
    'Send {"texts": ["..."]} with Content-Type: application/json, or upload documents to '
    '/predict/files or /explain/files as the form field "file".'
)

Rows = list[dict[str, Any]]


class _Options(NamedTuple):
    """Requests that agree in these can share a batch."""

    top: int
    min_confidence: float | None
    max_novelty: float | None

    @classmethod
    def of(cls, request: schemas.PredictOptions) -> _Options:
        return cls(request.top, request.min_confidence, request.max_novelty)


def create_app(classifier: Classifier) -> FastAPI:
    """The classifier's limits apply to requests that give none."""
    app = FastAPI(title="docsort", version=version("docsort"), redoc_url=None)
    app.add_middleware(BodyLimits, each=_body_limit, together=MAX_HELD_BYTES)
    workers = ThreadPoolExecutor(_WORKERS, thread_name_prefix="docsort-service")

    async def answer(rows: Callable[[list[Any]], Rows], items: list[Any], size: int) -> Response:
        """The `rows` of `items`, made `size` at a time, as one JSON list."""

        async def batch(start: int) -> bytes:
            return await asyncio.wrap_future(
                workers.submit(lambda: _encode(rows(items[start : start + size])))
            )

        async def joined(first: bytes) -> AsyncIterator[bytes]:
            yield first[:-1]
            for start in range(size, len(items), size):
                yield b", " + (await batch(start))[1:-1]
            yield b"]"

        first = await batch(0)  # Before the status is sent, since it may be refused.
        if len(items) <= size:
            return Response(first, media_type=_JSON)
        return StreamingResponse(joined(first), media_type=_JSON)

    def predictions(options: _Options, texts: list[str]) -> Rows:
        limited = classifier.limited(options.min_confidence, options.max_novelty)
        return prediction_rows(limited, texts, options.top)

    @Batcher
    async def batched(options: _Options, texts: list[str]) -> Rows:
        if _is_quick(classifier):
            return predictions(options, texts)
        return await asyncio.wrap_future(workers.submit(predictions, options, texts))

    def explanations(options: schemas.ExplainOptions, texts: list[str]) -> Rows:
        return explain(classifier, texts, options.label, options.top)

    @app.post("/predict", response_model=list[schemas.Prediction])
    async def predict_texts(request: schemas.PredictRequest) -> Response:
        """A row for each text, in order."""
        options, texts, size = _Options.of(request), request.texts, _batch_size(request.top)
        if len(texts) <= size and size_of(texts) <= MAX_CHARACTERS:
            return _json(await batched(options, texts))
        return await answer(partial(predictions, options), texts, size)

    @app.post("/explain")
    async def explain_texts(request: schemas.ExplainRequest) -> Response:
        """For each text, the phrases for and against its likeliest label, or the given one."""
        return await answer(partial(explanations, request), request.texts, _batch_size(request.top))

    @app.post("/predict/files", response_model=list[schemas.FilePrediction])
    async def predict_files(request: Annotated[schemas.PredictUpload, File()]) -> Response:
        """A row for each document, and for each message of a mailbox."""
        rows = partial(_file_rows, partial(predictions, _Options.of(request)))
        return await answer(rows, await asyncio.to_thread(_documents, request.file), 1)

    @app.post("/explain/files")
    async def explain_files(request: Annotated[schemas.ExplainUpload, File()]) -> Response:
        """The same for explanations."""
        rows = partial(_file_rows, partial(explanations, request))
        return await answer(rows, await asyncio.to_thread(_documents, request.file), 1)

    @app.get("/health")
    async def health() -> Response:
        return _json({"status": "ok", "labels": classifier.labels})

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> Response:
        """The stock answer echoes the whole request."""
        faults = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}." for e in error.errors()[:3]]
        return _json({"detail": " ".join([*faults, _ADVICE])}, 422)

    @app.exception_handler(InputError)
    async def refused(_: Request, error: InputError) -> Response:
        return _json({"detail": str(error)}, 422)

    @app.exception_handler(MemoryError)
    async def exhausted(_: Request, error: MemoryError) -> Response:
        return _json({"detail": "Out of memory. Send less text, or try again later."}, 503)

    return app


def _is_quick(classifier: Classifier) -> bool:
    """Whether a short batch takes no longer than threads would spend on passing the GIL."""
    return not any(part.costly for part in classifier.parts)


def _body_limit(path: str) -> int:
    return MAX_UPLOAD_BYTES if path.endswith("/files") else MAX_REQUEST_BYTES


def _batch_size(top: int) -> int:
    return min(_BATCH_TEXTS, _BATCH_ENTRIES // max(top, 1))


def _documents(uploads: list[UploadFile]) -> list[Document]:
    files = (Document(upload.filename or "", upload.file.read()) for upload in uploads)
    documents = [message for file in files for message in messages(file)]
    if len(documents) > schemas.MAX_TEXTS:
        raise InputError(f"A request may hold {schemas.MAX_TEXTS:,} messages. Split the mailbox.")
    return documents


def _file_rows(rows: Callable[[list[str]], Rows], documents: list[Document]) -> Rows:
    read = list(map(extract_one, documents))
    return [
        {"path": document.name} | row | {"status": document.failure or row["status"]}
        for document, row in zip(read, rows([document.text for document in read]), strict=True)
    ]


def _json(value: Any, status: int = 200) -> Response:
    return Response(_encode(value), status, media_type=_JSON)


def _encode(value: Any) -> bytes:
    return json_line(value).encode(errors="backslashreplace")
