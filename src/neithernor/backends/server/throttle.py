"""Fewer requests at once, for a server that fails them together and answers them one by one."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from neithernor.backends.server.endpoint import Json, RequestError
from neithernor.backends.server.retries import Send

# One failure beside other requests may be chance. After this many, the request is sent alone.
_FAILURES_BEFORE_ALONE = 2
_REPLIES_BEFORE_ONE_MORE = 32


class Throttle:
    """Limits how many requests run at once.

    If a request succeeds only when it is sent alone, the limit is halved. It then grows slowly.
    """

    def __init__(self, most: int) -> None:
        self._most = most
        self._allowed = float(most)
        self._running = 0
        self._wanting_to_be_alone = 0
        self._changed = threading.Condition()

    @property
    def allowed(self) -> int:
        return int(self._allowed)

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
                self._allowed = min(self._allowed, too_many // 2)
            else:
                self._allowed = min(self._most, self._allowed + 1 / _REPLIES_BEFORE_ONE_MORE)

    @contextmanager
    def _turn(self, alone: bool) -> Iterator[None]:
        def may_go() -> bool:
            if alone:
                return not self._running
            return not self._wanting_to_be_alone and self._running < self.allowed

        with self._changed:
            self._wanting_to_be_alone += alone
            self._changed.wait_for(may_go)
            self._running += 1
        try:
            yield
        finally:
            with self._changed:
                self._running -= 1
                self._wanting_to_be_alone -= alone
                self._changed.notify_all()
