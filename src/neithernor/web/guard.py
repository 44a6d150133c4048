"""Checks who sent a request, and how large it is."""

import asyncio
import secrets
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 4 * 2**20
BODY_SECONDS = 60
_DISCARD_SECONDS = 2
_SEND_TOKEN = "send the token, as `Authorization: Bearer TOKEN`"
_CHALLENGE = {"WWW-Authenticate": "Bearer"}


@dataclass(frozen=True)
class Guard:
    """ASGI middleware for HTTP alone, which checks each request before `app` gets it."""

    app: ASGIApp
    token: str | None
    open_paths: Collection[str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            self._check_sender(request.headers, scope["path"])
            unread: list[Message] = [{"type": "http.request", "body": await self._body(request)}]
        except HTTPException as refusal:
            await _refuse(refusal, receive, send)
            return
        except ClientDisconnect:
            return

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self.app(scope, replay, send)

    def _check_sender(self, headers: Headers, path: str) -> None:
        """Checks the token or, with none, the host and origin: any page can post to loopback."""
        host, origin = headers.get("host", ""), headers.get("origin")
        if self.token:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            matches = secrets.compare_digest(given.strip().encode("latin-1"), self.token.encode())
            if not (matches and scheme.lower() == "bearer") and path not in self.open_paths:
                raise HTTPException(401, _SEND_TOKEN, _CHALLENGE)
        elif not _is_loopback(host):
            raise HTTPException(403, "without a token, the Host must be localhost or 127.0.0.1")
        elif origin is not None and origin.partition("://")[2] != host:
            raise HTTPException(
                403, "without a token, requests from other sites' pages are refused"
            )

    async def _body(self, request: Request) -> bytes:
        too_large = HTTPException(
            413, f"the body is over {MAX_BODY_BYTES:,} bytes. Send it in parts"
        )
        if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
            raise too_large
        body = bytearray()
        try:
            async with asyncio.timeout(BODY_SECONDS):
                async for part in request.stream():
                    body += part
                    if len(body) > MAX_BODY_BYTES:
                        raise too_large
        except TimeoutError:
            raise HTTPException(408, f"the body took over {BODY_SECONDS} seconds to come") from None
        return bytes(body)


async def _refuse(refusal: HTTPException, receive: Receive, send: Send) -> None:
    """Answers at once, but reads on: a client that is still sending would see a broken pipe."""
    response = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
    start = {"status": response.status_code, "headers": response.raw_headers}
    await send({"type": "http.response.start", **start})
    await send({"type": "http.response.body", "body": response.body, "more_body": True})
    with suppress(TimeoutError):
        async with asyncio.timeout(_DISCARD_SECONDS):
            while (await receive()).get("more_body"):
                pass
    await send({"type": "http.response.body"})


def _is_loopback(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ip_address(name).is_loopback
    except ValueError:
        return False
