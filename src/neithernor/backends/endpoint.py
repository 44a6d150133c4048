"""One JSON exchange with the server that the user named, and with no other."""

from __future__ import annotations

import json
import math
import os
import re
import time
from base64 import b64encode
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, unquote, urlsplit

from neithernor.errors import RowError, RunError

if TYPE_CHECKING:
    from collections.abc import Mapping

    import urllib3

Json = dict[str, Any]

_DEFAULT_PORTS = {"http": 80, "https": 443}
_SPENT = re.compile("insufficient_quota|billing_hard_limit")
_LONGEST_QUOTE = 300


class Fault(RowError):
    """A request that got no usable reply. `status` is None if nothing came back at all."""

    def __init__(self, message: str, status: int | None = None, wait: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.wait = wait
        """Seconds after which the server asked to be tried again."""


class Refusal(Fault):
    """The server works, but does not take this request as it is."""

    def __init__(self, message: str, status: int = 400, reason: str = "") -> None:
        super().__init__(message, status)
        self.reason = reason


class Denial(Fault):
    """The key, the quota or the address is wrong, so trying again cannot help."""


class Absence(Fault):
    """No model server is at the address, at least for now."""


class Endpoint:
    def __init__(self, base_url: str, key_variable: str, timeout: float, connections: int) -> None:
        try:
            parts = urlsplit(base_url.strip())
            host, port = parts.hostname, parts.port
        except ValueError:
            host = None
        if not host or parts.scheme not in _DEFAULT_PORTS:
            # The URL is not quoted: it may hold a password.
            raise RunError("--base-url must be a whole URL, such as http://localhost:8000/v1")
        self._origin = f"{parts.scheme}://" + (f"[{host}]" if ":" in host else host)
        if port not in (None, _DEFAULT_PORTS[parts.scheme]):
            self._origin += f":{port}"
        self.path = re.sub("/(chat/completions|systemone)$", "", parts.path.rstrip("/"))
        self._query = f"?{parts.query}" if parts.query else ""
        self._key_variable = key_variable
        self._timeout = timeout
        self._connections = connections

        self._key = os.environ.get(key_variable, "").strip()
        self._authorization = f"Bearer {self._key}" if self._key else ""
        password = unquote(parts.password or "")
        if parts.username or password:
            login = f"{unquote(parts.username or '')}:{password}"
            self._authorization = f"Basic {b64encode(login.encode()).decode()}"
        self._secrets = [self._key, password, self._authorization.partition(" ")[2], parts.query]
        self._secrets += [value for _, value in parse_qsl(parts.query)]

    @property
    def url(self) -> str:
        """Without credentials or query, so it is safe to show and to store."""
        return self._origin + self.path

    def exchange(self, route: str, body: Json | None = None) -> Json:
        """POST `body`, or GET if there is none. Raises `Fault`."""
        from urllib3.exceptions import HTTPError

        try:
            response = self._pool.urlopen(
                "GET" if body is None else "POST",
                self.url + route + self._query,
                body=None if body is None else json.dumps(body).encode(),
                redirect=False,
            )
        except HTTPError as error:
            raise self._unreachable(error) from None
        try:
            reply = json.loads(response.data)
        except ValueError:
            reply = None
        if response.status == 200 and isinstance(reply, dict) and not reply.get("error"):
            return reply
        raise self._rejected(route, response, reply)

    def quote(self, text: str) -> str:
        """The server's words, made fit for a message: no secrets, one short line."""
        for secret in sorted(filter(None, self._secrets), key=len, reverse=True):
            # A placeholder key such as "x" must not take letters out of other words.
            pattern = re.escape(secret) if len(secret) > 7 else rf"(?<!\w){re.escape(secret)}(?!\w)"
            text = re.sub(pattern, "[hidden]", text)
        line = " ".join("".join(c if c.isprintable() else " " for c in text[:10_000]).split())
        return line if len(line) <= _LONGEST_QUOTE else line[:_LONGEST_QUOTE] + "…"

    @cached_property
    def _pool(self) -> urllib3.PoolManager:
        import urllib3

        headers = {"Content-Type": "application/json", "User-Agent": "neithernor"}
        if not re.fullmatch("[ -~]*", self._authorization):
            raise RunError(f"{self._key_variable} holds a character that no key has. Set it again")
        if self._authorization:
            headers["Authorization"] = self._authorization
        return urllib3.PoolManager(
            headers=headers,
            maxsize=self._connections,
            retries=False,
            timeout=urllib3.Timeout(connect=min(10, self._timeout), read=self._timeout),
        )

    def _unreachable(self, error: Exception) -> Fault:
        from urllib3.exceptions import ProtocolError, ReadTimeoutError

        if isinstance(error, ReadTimeoutError):
            return Fault(
                f"{self.url} gave no reply within {self._timeout:g} seconds. "
                "Raise --timeout or lower --concurrency",
                status=408,
            )
        if isinstance(error, ProtocolError):
            return Fault(
                f"{self.url} broke off the connection. Check --base-url and the server's log"
            )
        return Absence(
            f"cannot reach {self.url} ({self.quote(str(error.__cause__ or error))}). "
            "Check --base-url, and that the server is running"
        )

    def _rejected(self, route: str, response: urllib3.BaseHTTPResponse, reply: object) -> Fault:
        status, text = response.status, response.data.decode(errors="replace")
        reason = self.quote(_message(reply) or text) or "no reason given"
        answered = f"{self.url}{route} answered {status}"
        if status == 401:
            # The reason is left out: servers quote part of the key in it.
            remedy = "Check the key in" if self._key else "It needs a key: set"
            return Denial(f"{answered}. {remedy} {self._key_variable}", status)
        if status == 402 or (status in (403, 429) and _SPENT.search(text)):
            return Denial(f"{answered}: the quota is spent. Add credit, then run again", status)
        if status == 403:
            return Denial(f"{answered}: {reason}. Check the key in {self._key_variable}", status)
        if 300 <= status < 400:
            target = self.quote(
                re.sub(r"[?#].*|(?<=//).*@", "", response.headers.get("location", ""))
            )
            return Denial(
                f"{answered}, a redirect to {target}. Redirects are not followed: "
                "if you trust that address, use it in --base-url",
                status,
            )
        if status == 200 and not isinstance(reply, dict):
            return Absence(f"{answered}, but not in JSON: {reason}", status)
        if 400 <= status < 500 and status not in (408, 409, 429):
            return Refusal(f"{answered}: {reason}", status, reason)
        return Fault(f"{answered}: {reason}", status, _asked_wait(response.headers))


def _message(reply: object) -> str:
    """The reason in an error reply, wherever this kind of server puts it."""
    while isinstance(reply, dict):
        inner = reply.get("error") or reply.get("message") or reply.get("detail")
        if not inner:
            break
        reply = inner
    return str(reply or "")


def _asked_wait(headers: Mapping[str, str]) -> float | None:
    from email.utils import mktime_tz, parsedate_tz

    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        value = headers.get(name, "")
        with suppress(ValueError, OverflowError):
            date = parsedate_tz(value)
            seconds = mktime_tz(date) - time.time() if date else float(value) * unit
            if math.isfinite(seconds):
                return max(seconds, 0)
    return None
