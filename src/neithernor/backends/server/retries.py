"""Retries, and a circuit breaker for a server that is down."""

import math
import random
import threading
import time
from collections.abc import Callable

from neithernor.backends.server.endpoint import AccessDenied, Json, Rejected, RequestError
from neithernor.errors import OutageError

FIRST_WAIT = 0.5
LONGEST_WAIT = 120.0
FIRST_PAUSE = 5.0
LONGEST_PAUSE = 30.0

_ATTEMPTS = 4
# A rate limit or a model that is loading needs about a minute. A timeout has had its time already.
_ATTEMPTS_BY_STATUS: dict[int | None, int] = {408: 2, 429: 8, 503: 8, 529: 8}

Send = Callable[[], Json]


def with_retries(
    send: Send,
    stop: threading.Event,
    final: tuple[type[RequestError], ...] = (Rejected, AccessDenied),
) -> Json:
    """Try `send` a bounded number of times. Setting `stop` ends a wait at once."""
    attempt = 0
    while True:
        attempt += 1
        try:
            return send()
        except final:
            raise
        except RequestError as fault:
            wait = fault.wait
            if wait is None:
                wait = FIRST_WAIT * 2 ** (attempt - 1) * random.uniform(0.8, 1.2)
            if wait > LONGEST_WAIT:
                message = f"{fault}. It asks for a wait of {wait:.0f} seconds: run again after that"
                raise AccessDenied(message, fault.status) from None
            if attempt >= _ATTEMPTS_BY_STATUS.get(fault.status, _ATTEMPTS):
                raise RequestError(f"{fault} (tried {attempt} times)", fault.status) from None
            if stop.wait(wait):
                raise


class CircuitBreaker:
    """Fails requests without sending them while the server is down.

    One failed request proves nothing, since its prompt may be the cause. The server counts as down
    only if it also fails `check`, a request that is known to be good. It is then checked again
    after pauses that double, up to `LONGEST_PAUSE`.
    """

    def __init__(self, check: Send) -> None:
        self._check = check
        self._checking = threading.Lock()
        self._outage: RequestError | None = None
        self._pause = FIRST_PAUSE
        self._next_check = -math.inf
        self._last_reply = -math.inf

    def call(self, send: Send, stop: threading.Event) -> Json:
        began = time.monotonic()
        if self._outage and began >= self._next_check:
            self._check_server(self._check, began)
        self._raise_if_down()
        try:
            reply = send()
        except Rejected:
            raise
        except RequestError:
            if not stop.is_set():
                self._check_server(lambda: with_retries(self._check, stop), began)
                self._raise_if_down()
            raise
        self._last_reply = time.monotonic()
        return reply

    def _raise_if_down(self) -> None:
        if outage := self._outage:
            raise OutageError(
                "the server has stopped working. Try again when it is back. "
                f"Its last fault: {outage}"
            )

    def _check_server(self, check: Send, since: float) -> None:
        with self._checking:
            has_replied = self._last_reply > since and not self._outage
            if has_replied or time.monotonic() < self._next_check:
                return
            try:
                check()
            except RequestError as fault:
                self._outage = fault
                self._next_check = time.monotonic() + self._pause
                self._pause = min(2 * self._pause, LONGEST_PAUSE)
            else:
                self._outage = None
                self._pause = FIRST_PAUSE
                self._last_reply = time.monotonic()
