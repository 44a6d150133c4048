"""The page's routes. Those that touch the review are all POSTs, which name their origin."""

import secrets
from collections.abc import Awaitable, Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict

from neithernor.errors import NeitherNorError
from neithernor.review.labels import Label
from neithernor.review.review import Review, ReviewRow
from neithernor.web.review.view import view

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Call(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    run: str | None = None
    """From an earlier reply. A tab left open from another run may show another table."""


class Show(Call):
    row: int | None = None


class Labelling(Call):
    row: int
    label: Label


class Correction(Call):
    row: int
    atom: str
    holds: bool | None


def review_app(review: Review) -> FastAPI:
    app = FastAPI(openapi_url=None)
    run = secrets.token_hex(8)

    def check(call: Call) -> None:
        if call.run != run:
            raise HTTPException(409, "the review was started again since this page was opened")

    def reply(row: ReviewRow | None) -> Response:
        return view(review, row, run)

    @app.post("/api/show")
    def show(call: Show) -> Response:
        if call.row is None:
            return reply(review.next())
        check(call)
        return reply(review.row(call.row))

    @app.post("/api/label")
    def label(call: Labelling) -> Response:
        check(call)
        review.label(call.row, call.label)
        return reply(review.next())

    @app.post("/api/correct")
    def correct(call: Correction) -> Response:
        check(call)
        review.correct(call.row, call.atom, call.holds)
        return reply(review.row(call.row))

    @app.post("/api/undo")
    def undo(call: Call) -> Response:
        check(call)
        return reply(review.undo() or review.next())

    @app.post("/api/export")
    def export(call: Call) -> Response:
        check(call)
        with TemporaryDirectory() as folder:
            review.export(path := Path(folder, "labelled.csv"))
            return Response(path.read_bytes(), media_type="text/csv")

    @app.exception_handler(NeitherNorError)
    def refuse(request: Request, error: NeitherNorError) -> Response:
        return JSONResponse({"detail": str(error)}, 422)

    @app.middleware("http")
    async def harden(
        request: Request, answer: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        response = await answer(request)
        response.headers.update(_HEADERS)
        return response

    app.mount("/", StaticFiles(packages=[(__package__, "static")], html=True))
    return app
