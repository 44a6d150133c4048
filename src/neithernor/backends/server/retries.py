"""Copes with a failing server: by retrying, by sending less at once, and by pausing."""

import math
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from neithernor.backends.server.endpoint import AccessDenied, Json, Rejected, RequestError
from neithernor.errors import OutageError

FIRST_WAIT = 0.5
LONGEST_WAIT = 120.0
FIRST_PAUSE = 5.0
LONGEST_PAUSE = 30.0

_ATTEMPTS = 4
# A rate limit or a model that is loading needs about a minute. A timeout has had its time already.
_ATTEMPTS_BY_STATUS: dict[int | None, int] = {408: 2, 429: 8, 503: 8, 529: 8}
# One failure beside other requests may be chance. After this many, the request is sent alone.
_FAILURES_BEFORE_ALONE = 2
_REPLIES_BEFORE_ONE_MORE = 32

Send = Callable[[], Json]


def with_retries(
    send: Send,
    stop: threading.Event,
    final: tuple[type[RequestError], ...] = (Rejected, AccessDenied),
) -> Json:
    """Calls `send`, with a bounded number of retries. Setting `stop` ends a wait at once."""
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


class Throttle:
    """Limits how many requests run at once, for a server that fails them together.

    If a request succeeds only when it is sent alone, the limit is halved. It then grows slowly.
    """

    def __init__(self, most: int) -> None:
        self._most = most
        self.allowed = float(most)
        self._running = 0
        self._wanting_to_be_alone = 0
        self._changed = threading.Condition()

    def paced(self, send: Send, stop: threading.Event) -> Send:
        """Wraps `send` so that each attempt at one request waits for its turn."""
        failures = most_at_once = 0

        def attempt() -> Json:
            nonlocal failures, most_at_once
            alone = failures >= _FAILURES_BEFORE_ALONE
            with self._turn(alone):
                if stop.is_set():
                    raise RequestError("not sent, as the run has ended")
                at_start = self._running
                try:
                    reply = send()
                except RequestError:
                    failures += 1
                    most_at_once = max(most_at_once, at_start, self._running)
                    raise
                self._adjust(most_at_once if alone else 0)
                return reply

        return attempt

    def _adjust(self, too_many: int) -> None:
        with self._changed:
            if too_many > 1:
                self.allowed = min(self.allowed, too_many // 2)
            else:
                self.allowed = min(self._most, self.allowed + 1 / _REPLIES_BEFORE_ONE_MORE)

    @contextmanager
    def _turn(self, alone: bool) -> Iterator[None]:
        def may_go() -> bool:
            if alone:
                return not self._running
            return not self._wanting_to_be_alone and self._running < int(self.allowed)

        with self._changed:
            self._wanting_to_be_alone += int(alone)
            self._changed.wait_for(may_go)
            self._running += 1
        try:
            yield
        finally:
            with self._changed:
                self._running -= 1
                self._wanting_to_be_alone -= int(alone)
                self._changed.notify_all()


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
