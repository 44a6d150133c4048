"""When to try a request again, and when to take the server for gone."""

import math
import random
import threading
import time
from collections.abc import Callable

from neithernor.backends.server.endpoint import Denial, Fault, Json, Refusal

FIRST_WAIT = 0.5
LONGEST_WAIT = 120.0
FIRST_REST = 5.0

_ATTEMPTS = 4
# A rate limit or a model that is loading needs about a minute. A timeout has had its time already.
_ATTEMPTS_BY_STATUS: dict[int | None, int] = {408: 2, 429: 8, 503: 8, 529: 8}

Send = Callable[[], Json]


def persist(
    send: Send, stop: threading.Event, final: tuple[type[Fault], ...] = (Refusal, Denial)
) -> Json:
    """Try `send` a bounded number of times. Setting `stop` ends a wait at once."""
    attempt = 0
    while True:
        attempt += 1
        try:
            return send()
        except final:
            raise
        except Fault as fault:
            wait = fault.wait
            if wait is None:
                wait = FIRST_WAIT * 2 ** (attempt - 1) * random.uniform(0.8, 1.2)
            if wait > LONGEST_WAIT:
                message = f"{fault}. It asks for a wait of {wait:.0f} seconds: run again after that"
                raise Denial(message, fault.status) from None
            if attempt >= _ATTEMPTS_BY_STATUS.get(fault.status, _ATTEMPTS):
                raise Fault(f"{fault} (tried {attempt} times)", fault.status) from None
            if stop.wait(wait):
                raise


class Breaker:
    """Fails requests unsent while the server is gone, so that each does not wait to find out.

    A failed request alone proves nothing, since its prompt may be the cause. The server counts as
    gone only if it also fails `check`, a request that is known to be good. It is then checked
    again after ever longer rests.
    """

    def __init__(self, check: Send) -> None:
        self._check = check
        self._checking = threading.Lock()
        self._outage: Fault | None = None
        self._rest = FIRST_REST
        self._next_check = -math.inf
        self._last_reply = -math.inf

    def call(self, send: Send, stop: threading.Event) -> Json:
        began = time.monotonic()
        if self._outage and began >= self._next_check:
            self._examine(self._check, began)
        if outage := self._outage:
            raise Fault(
                "not sent, as the server has stopped working. Run the same command again "
                f"when it is back. Its last fault: {outage}",
                outage.status,
            )
        try:
            reply = send()
        except Refusal:
            raise
        except Fault:
            if not stop.is_set():
                self._examine(lambda: persist(self._check, stop), began)
            raise
        self._last_reply = time.monotonic()
        return reply

    def _examine(self, check: Send, since: float) -> None:
        with self._checking:
            replied = self._last_reply > since and not self._outage
            if replied or time.monotonic() < self._next_check:
                return
            try:
                check()
            except Fault as fault:
                self._next_check = time.monotonic() + self._rest
                self._outage, self._rest = fault, self._rest * 2
            else:
                self._outage, self._rest = None, FIRST_REST
                self._last_reply = time.monotonic()
