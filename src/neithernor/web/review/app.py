"""The page's routes. Those that touch the review are all POSTs, which name their origin."""

import codecs
import json
import secrets
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fastapi import FastAPI, HTTPException, Response
from pydantic import BaseModel, ConfigDict

from neithernor.errors import NeitherNorError
from neithernor.pipeline.guarantees import groups_needed
from neithernor.report.content import tree
from neithernor.review.labels import Label
from neithernor.review.records import ReviewRow
from neithernor.review.review import Review

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
# Not from `mimetypes`, which on some Windows machines calls a script plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_STATIC = {path.name: path for path in Path(__file__).with_name("static").iterdir()}


class PageCall(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    run: str | None = None
    """From an earlier reply. A tab left open from another run may show another table."""
    tab: str = ""
    show: int | None = None
    """The row to reply with, in place of the next."""


class LabelCall(PageCall):
    row: int
    label: Label
    seen: Label | None = None
    """The row's label when this tab opened it."""


class CorrectionCall(PageCall):
    row: int
    atom: str
    holds: bool | None


class ListCall(PageCall):
    search: str = ""
    label: Label | None = None
    most: int


def review_app(review: Review, prefix: str = "") -> FastAPI:
    app, run = FastAPI(openapi_url=None), secrets.token_hex(8)
    app.exception_handler(NeitherNorError)(lambda _, error: _json({"detail": str(error)}, 422))

    def check(call: PageCall) -> None:
        if call.run != run:
            raise HTTPException(409, "the review was started again since this page was opened")

    def reply(call: PageCall, row: ReviewRow | None = None, **more: object) -> Response:
        row = row or (review.next() if call.show is None else review.row(call.show))
        return _json(
            _view(review, row) | {"run": run, "undoable": review.undoable(call.tab)} | more
        )

    @app.post("/api/show")
    def show(call: PageCall) -> Response:
        if call.show is not None:
            check(call)
        return reply(call)

    @app.post("/api/label")
    def label(call: LabelCall) -> Response:
        check(call)
        with review.lock:
            if (given := review.row(call.row).label) != call.seen:
                return reply(call, changed_to=given)
            review.label(call.row, call.label, by=call.tab)
        return reply(call)

    @app.post("/api/correct")
    def correct(call: CorrectionCall) -> Response:
        check(call)
        review.correct(call.row, call.atom, call.holds, by=call.tab)
        return reply(call, review.row(call.row))

    @app.post("/api/undo")
    def undo(call: PageCall) -> Response:
        check(call)
        return reply(call, review.undo(by=call.tab))

    @app.post("/api/labels")
    def labels(call: ListCall) -> Response:
        check(call)
        found = [one for one in review.labels(call.search).items() if call.label in (None, one[1])]
        rows = [(n, label, review.rows[n].text[:200]) for n, label in found[: call.most]]
        return _json({"rows": rows, "total": len(found)})

    @app.post("/api/export")
    def export(call: PageCall) -> Response:
        check(call)
        with TemporaryDirectory() as folder:
            review.export(path := Path(folder, "labelled.csv"), prefix=prefix)
            # Without the byte order mark, Excel garbles every accent.
            return Response(codecs.BOM_UTF8 + path.read_bytes(), 200, _HEADERS, "text/csv")

    @app.get("/{name:path}")
    def static(name: str) -> Response:
        if not (path := _STATIC.get(name or "index.html")):
            raise HTTPException(404)
        return Response(path.read_bytes(), 200, _HEADERS, _TYPES[path.suffix])

    return app


def _json(body: object, status: int = 200) -> Response:
    """A JSON reply in ASCII, since a file's text may hold half of a surrogate pair."""
    return Response(json.dumps(body), status, _HEADERS, "application/json")


def _view(review: Review, row: ReviewRow | None) -> dict[str, Any]:
    """All that the page draws, as static/draw.js reads it."""
    settings, names = review.settings, review.formula.atoms
    view = {
        "title": Path(review.table.name).name,
        "progress": asdict(review.progress()),
        "confidence": settings.confidence,
        "share_drawn": settings.share_drawn,
        "guarantees": [(one, groups_needed(1 - one)) for one in sorted({0.9, settings.recall})],
    }
    if not row:
        return view | {"row": None}
    holds = {
        n: one.probability >= 0.5 for n, one in row.atoms.items() if one.probability is not None
    }
    holds |= {name: one.corrected for name, one in row.atoms.items() if one.corrected is not None}
    atoms = [asdict(row.atoms[name]) | {"name": name} for name in names]
    branches = tree(review.formula, {name: place for place, name in enumerate(names)}, holds)
    return view | {"row": asdict(row) | {"atoms": atoms, "tree": branches}}
