"""`ask` and `screen` over HTTP."""

import asyncio
import json
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from importlib.metadata import version
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

from fastapi import FastAPI, HTTPException, Request, Response
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from neithernor.api.inputs import many
from neithernor.api.sharing import SharedReasoner, estimate_claims
from neithernor.errors import JudgeError, NeitherNorError, collected_warnings
from neithernor.files.cells import Typed
from neithernor.limits import MAX_OPTIONS
from neithernor.records.provenance import RECORD_KEY, Provenance
from neithernor.records.question import Probability
from neithernor.records.result import Result
from neithernor.tables.settings import ScreenSettings
from neithernor.web.guard import MAX_BODY_BYTES

Body = TypeVar("Body", bound=BaseModel)
Row = dict[str, Any]

MAX_ROWS = 1_000
MAX_CLAIMS = 20_000
OPEN_PATHS = ("/health", "/v1/health")
_CLAIMS = "claims (rows times atoms, with each part of a long text and each sentence to quote)"
_ERRORS_SHOWN = 5
_PROBLEMS = {
    401: "The token is missing or wrong.",
    403: "The service has no token, and the request comes from another site's page.",
    408: "The body took too long to come.",
    413: f"Over {MAX_BODY_BYTES:,} bytes, {MAX_ROWS:,} rows or {MAX_CLAIMS:,} claims.",
    422: "The request cannot be answered as it is.",
    429: "The queue is full.",
    503: "The judge has failed.",
}


class _Request(BaseModel):
    """A request's body. Its fields are the only keywords that can reach the Python API."""

    model_config = ConfigDict(extra="forbid", strict=True)


class Ask(_Request):
    question: str = Field(examples=["What is kept in a refrigerator?"])
    options: list[str] = Field(
        min_length=1,
        max_length=MAX_OPTIONS,
        examples=[["milk AND cheese", "NEITHER milk NOR eggs"]],
    )
    context: str | None = Field(None, description="A passage that the question is about.")
    constraints: list[str] = Field([], description="Formulas that are known to hold.")
    scores: dict[str, Probability] | None = Field(None, description="Your own, by atom.")


class _Rows(_Request):
    rows: list[Row] = Field(examples=[[{"id": 1, "message": "The lid came cracked."}]])
    rule: str | dict[str, Any] = Field(
        description="A rule's text, a mapping like a rule file's, or a name given at the start.",
        examples=["the product is damaged AND NOT the customer is content"],
    )
    text: str | Annotated[list[str], Field(min_length=1)] = Field(
        description="The column or columns to judge.", examples=["message"]
    )


_SETTINGS: dict[str, Any] = {
    one.name: (one.type, Field(one.default, description=one.metadata["about"]))
    for one in fields(ScreenSettings)
    if one.metadata["served"]
}
if TYPE_CHECKING:
    Screen = _Rows
else:
    Screen = create_model("Screen", __base__=_Rows, **_SETTINGS)


class ScreenedRows(BaseModel):
    rows: list[Row] = Field(description="The rows as given, with the decisions as further cells.")
    warnings: list[str]
    record: Provenance = Field(description="The rule, the judge and the release that decided.")


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class ProblemDetails(BaseModel):
    detail: str = Field(description="The cause, and the remedy.")


def service(shared: SharedReasoner, queue: int, *, has_token: bool = False) -> FastAPI:
    # FastAPI's own pages of docs would load their scripts from other hosts.
    app = FastAPI(title="neithernor", version=version("neithernor"), docs_url=None, redoc_url=None)
    # Each request under way has a thread, so that all of them can join the judge's next batch.
    threads, places = ThreadPoolExecutor(queue), asyncio.Semaphore(queue)

    async def answer(work: Callable[[Body], str], body: Body) -> Response:
        if places.locked():
            detail = f"{queue} requests are under way, which is the limit. Try again shortly"
            raise HTTPException(429, detail, {"Retry-After": "1"})
        try:
            async with places:
                reply = await asyncio.wrap_future(threads.submit(work, body))
        except NeitherNorError as error:
            raise HTTPException(503 if isinstance(error, JudgeError) else 422, str(error)) from None
        return Response(reply, media_type="application/json")

    def asked(body: Ask) -> str:
        with shared.turn(), collected_warnings() as warnings:
            result = shared.ask(**dict(body))
        return result.model_copy(update={"warnings": tuple(warnings)}).model_dump_json()

    def screened(body: Screen) -> str:
        keywords = body.model_dump(exclude_unset=True, exclude={"rows", "rule", "text"})
        _check_size(len(body.rows), MAX_ROWS, "rows")
        with shared.turn(), collected_warnings() as warnings:
            rules, text = shared.rules(body.rule), many(body.text)
            claims = estimate_claims(body.rows, rules, text, ScreenSettings(**keywords))
            _check_size(claims, MAX_CLAIMS, _CLAIMS)
            rows = shared.screen(body.rows, rules, text=text, **keywords)
        (record,) = rows.attrs[RECORD_KEY].values()
        return _exact_json({"rows": rows, "warnings": warnings, "record": record})

    @app.post("/v1/ask", response_model=Result, **_described(Ask, has_token))
    async def ask(request: Request) -> Response:
        """Answer one question."""
        return await answer(asked, await _read(Ask, request))

    @app.post("/v1/screen", response_model=ScreenedRows, **_described(Screen, has_token))
    async def screen(request: Request) -> Response:
        """Decide a rule on each row. A row that fails says why in its `error`."""
        body = await _read(Screen, request)
        # Read again, since a float would lose the digits of a long number.
        rows = json.loads(await request.body(), parse_float=Typed.of)["rows"]
        return await answer(screened, body.model_copy(update={"rows": rows}))

    @app.get(OPEN_PATHS[0])
    @app.get(OPEN_PATHS[1], include_in_schema=False)
    async def health() -> Health:
        """Answers at once, however busy the judge is."""
        return Health()

    if has_token:
        bearer = {"token": {"type": "http", "scheme": "bearer"}}
        app.openapi()["components"]["securitySchemes"] = bearer
    return app


async def _read(kind: type[Body], request: Request) -> Body:
    """As JSON, whatever its Content-Type: `curl -d` says that it sends a form."""
    try:
        return kind.model_validate_json(await request.body())
    except ValidationError as error:
        faults = []
        for fault in error.errors(include_input=False)[:_ERRORS_SHOWN]:
            place = ".".join(map(str, fault["loc"]))[:100] or "the body"
            faults.append(f"{place}: {fault['msg']}")
            if fault["type"] == "extra_forbidden":
                faults[-1] += f". Use {', '.join(kind.model_fields)}"
        raise HTTPException(422, "; ".join(faults)) from None


def _exact_json(value: object) -> str:
    """Parses a request's JSON, keeping each number as it was spelt."""
    if isinstance(value, dict):
        pairs = (f"{_exact_json(key)}:{_exact_json(one)}" for key, one in value.items())
        return "{" + ",".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_exact_json, value)) + "]"
    if isinstance(value, Typed):
        return value.spelling
    is_finite = not isinstance(value, float) or math.isfinite(value)
    return json.dumps(value if is_finite else None, ensure_ascii=False)


def _check_size(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise HTTPException(
            413, f"{count:,} {what} is over the limit of {limit:,}. Send fewer rows"
        )


def _described(kind: type[BaseModel], has_token: bool) -> dict[str, Any]:
    content = {"application/json": {"schema": kind.model_json_schema()}}
    extra: dict[str, Any] = {"requestBody": {"required": True, "content": content}}
    if has_token:
        extra["security"] = [{"token": []}]
    problems = {
        code: {"model": ProblemDetails, "description": why} for code, why in _PROBLEMS.items()
    }
    return {"openapi_extra": extra, "responses": problems}
