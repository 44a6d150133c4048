"""Sends JSON requests to the server that the user named, and explains their failures."""

from __future__ import annotations

import hashlib
import json
import logging
import math
import os
import re
import time
import weakref
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, urlsplit

from neithernor.backends.server.credentials import Credentials, is_loopback, login_secrets
from neithernor.errors import RowError, RunError, warn

if TYPE_CHECKING:
    import ssl
    from collections.abc import Mapping

    import httpx2

Json = dict[str, Any]

_DEFAULT_PORTS = {"http": 80, "https": 443}
_SPENT = re.compile("insufficient_quota|billing_hard_limit")
_FILTER = re.compile("content_filter|ResponsibleAIPolicyViolation|flagged_input")
# The requests under way have together filled the server's window.
_WINDOW_FULL = re.compile("context size has been exceeded", re.IGNORECASE)
# Gemini reports a missing or wrong key as a bad request.
_ABOUT_KEY = re.compile(r"api key not valid|valid (api key|authorization header)", re.IGNORECASE)
_LONGEST_QUOTE = 300
# The URL is not quoted: it may hold a password.
_MALFORMED_URL = "--base-url must be a whole URL, such as http://localhost:8000/v1"

FILTERED = (
    "the server's content filter blocked this text (content_filter). "
    "Relax the filter, or use another model for this row"
)


class RequestError(RowError):
    """A request that got no usable reply. `status` is None if nothing came back at all."""

    def __init__(
        self, message: str, status: int | None = None, reason: str = "", wait: float | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason
        self.wait = wait
        """Seconds after which the server asked to be tried again."""


class Rejected(RequestError):
    """The server works, but does not take this request as it is, for a `reason` that it gives."""


class AccessDenied(RequestError):
    """The key, the quota or the address is wrong, so trying again cannot help."""


class Unreachable(RequestError):
    """No model server is at the address, at least for now."""


class Endpoint:
    def __init__(
        self, base_url: str, key_variable: str | None, timeout: float, connections: int, ending: str
    ) -> None:
        """`ending` is added to a path that lacks it."""
        try:
            parts = urlsplit(base_url.strip())
            host, port = parts.hostname, parts.port
        except ValueError:
            host = None
        if not host or parts.scheme not in _DEFAULT_PORTS:
            raise RunError(_MALFORMED_URL)
        address = f"[{host}]" if ":" in host else host
        if port not in (None, _DEFAULT_PORTS[parts.scheme]):
            address += f":{port}"
        path = re.sub("/(chat/completions|systemone)$", "", parts.path.rstrip("/"))
        self.path = path.removesuffix(ending) + ending
        self.url = f"{parts.scheme}://{address}{self.path}"
        """Without credentials or query, so it is safe to show and to store."""
        self._query = f"?{parts.query}" if parts.query else ""
        self.host = host
        self._scheme = parts.scheme
        self._timeout = timeout
        self._connections = connections
        self._credentials = Credentials(parts, key_variable)

    @property
    def identity(self) -> str:
        """The URL for cache keys. A query may choose the model or hold a key, so it is hashed."""
        if not self._query:
            return self.url
        fields = sorted(self._query[1:].split("&"))
        return f"{self.url}?{hashlib.sha256(json.dumps(fields).encode()).hexdigest()}"

    def exchange(self, route: str, body: Json | None = None) -> Json:
        """POSTs `body`, or GETs if there is none. Raises `RequestError`."""
        import httpx2

        try:
            response = self._client.request(
                "GET" if body is None else "POST",
                self.url + route + self._query,
                content=None if body is None else json.dumps(body).encode(),
            )
        except httpx2.InvalidURL:
            raise RunError(_MALFORMED_URL) from None
        except httpx2.RequestError as error:
            raise self._unanswered(error) from None
        try:
            reply = json.loads(response.content)
        except (ValueError, RecursionError):
            reply = None
        if response.status_code == 200 and isinstance(reply, dict) and not reply.get("error"):
            return reply
        raise self._rejected(route, response, reply)

    def quote(self, text: str) -> str:
        """Shortens the server's words to one line for a message, and hides any secret in them."""
        secrets = self._credentials.secrets + (login_secrets(self._proxy) if self._proxy else [])
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            # A placeholder key such as "x" must not take letters out of other words.
            pattern = re.escape(secret) if len(secret) > 7 else rf"(?<!\w){re.escape(secret)}(?!\w)"
            text = re.sub(pattern, "[hidden]", text)
        line = " ".join("".join(c if c.isprintable() else " " for c in text[:10_000]).split())
        return line if len(line) <= _LONGEST_QUOTE else line[:_LONGEST_QUOTE] + "…"

    @cached_property
    def _proxy(self) -> SplitResult | None:
        """The proxy that the environment names, for messages. The client does the routing."""
        from urllib.request import getproxies

        proxies = {} if is_loopback(self.host) else getproxies()
        url = proxies.get(self._scheme) or proxies.get("all")
        return urlsplit(url if "://" in url else f"http://{url}") if url else None

    @cached_property
    def _client(self) -> httpx2.Client:
        import httpx2

        headers = {"Content-Type": "application/json", "User-Agent": "neithernor"}
        try:
            client = httpx2.Client(
                headers=headers | self._credentials.headers(),
                # Plain HTTP has no certificate, so no authorities are loaded for it.
                verify=_trusted_authorities() if self._scheme == "https" else False,
                trust_env=not is_loopback(self.host),  # A proxy cannot reach our loopback.
                timeout=httpx2.Timeout(self._timeout, connect=min(10, self._timeout)),
                limits=httpx2.Limits(max_keepalive_connections=self._connections),
            )
        except (ImportError, ValueError, httpx2.InvalidURL):
            # The error is not quoted: it may hold the proxy's password.
            raise RunError(
                "HTTPS_PROXY, HTTP_PROXY and ALL_PROXY must each be unset or name a proxy, such as "
                "http://proxy:3128. A socks5:// proxy needs `pip install socksio`"
            ) from None
        weakref.finalize(self, client.close)
        if query := self._query:
            # The client logs each URL, and a query may hold a key.
            sent = httpx2.URL(query).query.decode()
            logging.getLogger("httpx2").addFilter(lambda line: sent not in line.getMessage())
        return client

    def _unanswered(self, error: httpx2.RequestError) -> RequestError:
        import httpx2

        if isinstance(error, httpx2.ReadTimeout | httpx2.WriteTimeout):
            return RequestError(
                f"{self.url} gave no reply within {self._timeout:g} seconds. "
                "Raise --timeout or lower --concurrency",
                status=408,
            )
        if not isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            return RequestError(
                f"{self.url} broke off the connection. Check --base-url and the server's log"
            )
        if "certificate" in str(error).lower():
            remedy = "If your company signs its certificate, name its CA bundle in SSL_CERT_FILE"
        else:
            remedy = f"Check --base-url, and that the server is running{self._proxy_remedy()}"
        return Unreachable(f"cannot reach {self.url} ({self.quote(str(error))}). {remedy}")

    def _proxy_remedy(self) -> str:
        if not self._proxy:
            return ""
        proxy = f"{self._proxy.scheme}://{self._proxy.netloc.rpartition('@')[2]}"
        return (
            f". Check the proxy {proxy} and its login in {self._scheme.upper()}_PROXY, "
            f"or add {self.host} to NO_PROXY"
        )

    def _rejected(self, route: str, response: httpx2.Response, reply: object) -> RequestError:
        status, text = response.status_code, response.content.decode(errors="replace")
        reason = self.quote(_message(reply) or text) or "no reason given"
        answered = f"{self.url}{route} answered {status}"
        if status == 401 or (status == 400 and _ABOUT_KEY.search(reason)):
            # The reason is left out: servers quote part of the key in it.
            return AccessDenied(f"{answered}. {self._credentials.remedy}", status)
        if status == 402 or (status in (403, 429) and _SPENT.search(text)):
            return AccessDenied(
                f"{answered}: the quota is spent. Add credit, then run again", status
            )
        if status in (400, 403) and _FILTER.search(text):
            return Rejected(f"{answered}: {FILTERED}", status, reason)
        if status == 407:
            return AccessDenied(f"{answered}: {reason}{self._proxy_remedy()}", status)
        if status == 403 and "logprobs" not in reason.lower():
            return AccessDenied(f"{answered}: {reason}. {self._credentials.remedy}", status)
        if 300 <= status < 400:
            location = response.headers.get("location", "")
            target = self.quote(re.sub(r"[?#].*|(?<=//).*@", "", location))  # no query or login
            return AccessDenied(
                f"{answered}, a redirect to {target}. Redirects are not followed: "
                "if you trust that address, use it in --base-url",
                status,
            )
        if status == 200 and not isinstance(reply, dict):
            return Unreachable(f"{answered}, but not in JSON: {reason}", status)
        may_pass = status in (408, 409, 429) or _WINDOW_FULL.search(reason)
        if 400 <= status < 500 and not may_pass:
            return Rejected(f"{answered}: {reason}", status, reason)
        if status in (502, 503, 504) and not isinstance(reply, dict):
            reason += self._proxy_remedy()
        return RequestError(f"{answered}: {reason}", status, wait=_asked_wait(response.headers))


def _trusted_authorities() -> ssl.SSLContext:
    """The client's own authorities, and those that are named for requests or curl."""
    import httpx2

    try:
        context = httpx2.create_ssl_context()
    except OSError:
        raise RunError("SSL_CERT_FILE must name a readable file of PEM certificates") from None
    for variable in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        if bundle := os.environ.get(variable):
            kind = "capath" if Path(bundle).is_dir() else "cafile"
            try:
                context.load_verify_locations(**{kind: bundle})
            except OSError:
                warn(f"{variable} is not used: {bundle} is no readable file of PEM certificates")
    return context


def _message(reply: object) -> str:
    """The reason in an error reply, wherever this kind of server puts it."""
    if isinstance(reply, list):
        return "; ".join(map(_message, reply))
    if isinstance(reply, dict):
        inner = reply.get("error") or reply.get("message") or reply.get("detail")
        return _message(inner) if inner else str(reply or "")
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
