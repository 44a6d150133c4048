"""One JSON exchange with the server that the user named, and with no other."""

from __future__ import annotations

import hashlib
import json
import math
import re
import time
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, urlsplit

from neithernor.backends.server.credentials import Credentials, login_secrets
from neithernor.backends.server.network import open_pool, proxy_for, without_login
from neithernor.errors import RowError, RunError

if TYPE_CHECKING:
    from collections.abc import Mapping

    import urllib3

Json = dict[str, Any]

_DEFAULT_PORTS = {"http": 80, "https": 443}
_SPENT = re.compile("insufficient_quota|billing_hard_limit")
_FILTER = re.compile("content_filter|ResponsibleAIPolicyViolation|flagged_input")
# The requests under way have together filled the server's window.
_CROWDED = re.compile("context size has been exceeded", re.IGNORECASE)
_LONGEST_QUOTE = 300

FILTERED = (
    "the server's content filter blocked this text (content_filter). "
    "Relax the filter, or use another model for this row"
)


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
        self.host = host
        self._timeout = timeout
        self._connections = connections
        self._credentials = Credentials(parts, key_variable)

    @property
    def url(self) -> str:
        """Without credentials or query, so it is safe to show and to store."""
        return self._origin + self.path

    @property
    def identity(self) -> str:
        """A query may choose the model, and may hold a key, so it counts by its digest."""
        if not self._query:
            return self.url
        fields = sorted(self._query[1:].split("&"))
        return f"{self.url}?{hashlib.sha256(json.dumps(fields).encode()).hexdigest()}"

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
        secrets = self._credentials.secrets + (login_secrets(self._proxy) if self._proxy else [])
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            # A placeholder key such as "x" must not take letters out of other words.
            pattern = re.escape(secret) if len(secret) > 7 else rf"(?<!\w){re.escape(secret)}(?!\w)"
            text = re.sub(pattern, "[hidden]", text)
        line = " ".join("".join(c if c.isprintable() else " " for c in text[:10_000]).split())
        return line if len(line) <= _LONGEST_QUOTE else line[:_LONGEST_QUOTE] + "…"

    @cached_property
    def _proxy(self) -> SplitResult | None:
        return proxy_for(urlsplit(self._origin))

    @cached_property
    def _pool(self) -> urllib3.PoolManager:
        import urllib3

        headers = {"Content-Type": "application/json", "User-Agent": "neithernor"}
        return open_pool(
            urlsplit(self._origin),
            self._proxy,
            headers=headers | self._credentials.headers(),
            maxsize=self._connections,
            retries=False,
            timeout=urllib3.Timeout(connect=min(10, self._timeout), read=self._timeout),
        )

    def _unreachable(self, error: Exception) -> Fault:
        from urllib3.exceptions import ProtocolError, ProxyError, ReadTimeoutError, SSLError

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
        cause = self.quote(str(error.__cause__ or error))
        if isinstance(error, SSLError) and "CERTIFICATE_VERIFY_FAILED" in str(error):
            remedy = "If your company signs its certificate, name its CA bundle in SSL_CERT_FILE"
        elif isinstance(error, ProxyError):
            remedy = self._proxy_remedy()
        else:
            remedy = "Check --base-url, and that the server is running"
        return Absence(f"cannot reach {self.url} ({cause}). {remedy}")

    def _proxy_remedy(self) -> str:
        proxy = without_login(self._proxy) if self._proxy else "on the way"
        variable = f"{urlsplit(self._origin).scheme.upper()}_PROXY"
        return (
            f"Check the proxy {proxy} and its login in {variable}, or add {self.host} to NO_PROXY"
        )

    def _rejected(self, route: str, response: urllib3.BaseHTTPResponse, reply: object) -> Fault:
        status, text = response.status, response.data.decode(errors="replace")
        reason = self.quote(_message(reply) or text) or "no reason given"
        answered = f"{self.url}{route} answered {status}"
        variable = self._credentials.variable
        if status == 401:
            # The reason is left out: servers quote part of the key in it.
            remedy = "Check the key in" if self._credentials.key else "It needs a key: set"
            return Denial(f"{answered}. {remedy} {variable}", status)
        if status == 402 or (status in (403, 429) and _SPENT.search(text)):
            return Denial(f"{answered}: the quota is spent. Add credit, then run again", status)
        if status in (400, 403) and _FILTER.search(text):
            return Refusal(f"{answered}: {FILTERED}", status, reason)
        if status == 407:
            return Denial(f"{answered}. {self._proxy_remedy()}", status)
        if status == 403 and "logprobs" not in reason.lower():
            return Denial(f"{answered}: {reason}. Check the key in {variable}", status)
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
        if 400 <= status < 500 and status not in (408, 409, 429) and not _CROWDED.search(reason):
            return Refusal(f"{answered}: {reason}", status, reason)
        if self._proxy and status in (502, 503, 504) and not isinstance(reply, dict):
            reason += f". {self._proxy_remedy()}"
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
