"""The page, and the requests that it makes."""

import mimetypes
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import Body, Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from docsort.common.errors import InputError
from docsort.labelling.session import Session
from docsort.labelling.training import Trainer
from docsort.labelling.views import Views

_MAX_REQUEST_BYTES = 1_000_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_REPORT_POLICY = (
    "sandbox allow-scripts; default-src 'none'; style-src 'unsafe-inline'; "
    "script-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"
)
Json = dict[str, Any]
Name = Annotated[str, Body(embed=True)]


def create_app(session: Session, views: Views, trainer: Trainer) -> ASGIApp:
    """Each change is answered with the new state."""
    app = FastAPI(openapi_url=None)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=_MAX_REQUEST_BYTES)

    async def row_of(key: str) -> int:
        if key not in session.pile.rows:
            raise InputError("That text is not among those being labelled. Reload the page.")
        return session.pile.rows[key]

    @app.get("/api/state")
    def state() -> Json:
        return views.state() | {"training": trainer.status}

    @app.get("/api/texts/{key}")
    def card(row: Annotated[int, Depends(row_of)]) -> Json:
        return views.card(row)

    @app.post("/api/texts/{key}/phrases")
    def phrases(
        row: Annotated[int, Depends(row_of)], names: Annotated[list[str], Body(embed=True)]
    ) -> Json:
        return {"pieces": views.phrases(row, names)}

    @app.post("/api/texts/{key}/answer")
    def answer(
        row: Annotated[int, Depends(row_of)], labels: Annotated[list[str], Body(embed=True)]
    ) -> Json:
        session.answer(row, labels)
        return state()

    @app.post("/api/texts/{key}/skip")
    def skip(row: Annotated[int, Depends(row_of)]) -> Json:
        session.answer(row, None)
        return state()

    @app.post("/api/undo")
    def undo() -> Json:
        row = session.undo()
        return state() | {"undone": None if row is None else session.pile.keys[row]}

    @app.post("/api/classes/add")
    def add_class(name: Name) -> Json:
        return {"added": session.add_class(name)} | state()

    @app.post("/api/classes/rename")
    def rename_class(name: Name, to: Annotated[str | None, Body()] = None) -> Json:
        session.rename_class(name, to)
        return state()

    @app.get("/api/search")
    def search(query: Annotated[str, Query(max_length=200)]) -> Json:
        return views.search(query)

    @app.get("/api/review")
    def review(order: Literal["doubtful", "latest", "skipped"], name: str | None = None) -> Json:
        return views.review(order, name)

    @app.post("/api/train")
    def train() -> Json:
        trainer.start()
        return state()

    @app.get("/report")
    def report() -> Response:
        policy = {"Content-Security-Policy": _REPORT_POLICY}
        return FileResponse(_written(trainer.outputs.report), headers=policy)

    @app.get("/download")
    def download() -> Response:
        return FileResponse(_written(trainer.outputs.rows), filename=trainer.outputs.rows.name)

    @app.exception_handler(InputError)
    async def refused(_: Request, error: InputError) -> Response:
        return JSONResponse({"detail": str(error)}, 422)

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> Response:
        return JSONResponse({"detail": f"{error.errors()[0]['msg']}."}, 422)

    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise.
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return _with_headers(app)


def _written(path: Path) -> Path:
    if not path.is_file():
        raise InputError(f"There is no {path.name}. Train the model first.")
    return path


def _with_headers(app: ASGIApp) -> ASGIApp:
    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        async def add(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        await app(scope, receive, add)

    return wrapped
