"""Fewer requests at once, for a server that fails them together and answers them one by one."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from neithernor.backends.server.endpoint import Fault, Json
from neithernor.backends.server.retries import Send

# One failure in company may be chance. After this many, the request is sent alone.
_FAILURES_IN_COMPANY = 2
_REPLIES_BEFORE_ONE_MORE = 32


class Throttle:
    """A request that is answered only when sent alone shows that the others were its trouble.
    Then half as many go at once, and their number creeps back up."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._allowed = float(most)
        self._running = 0
        self._loners = 0
        self._changed = threading.Condition()

    @property
    def allowed(self) -> int:
        return int(self._allowed)

    def paced(self, send: Send, stop: threading.Event) -> Send:
        """`send`, for every attempt at one request."""
        failures = crowd = 0

        def attempt() -> Json:
            nonlocal failures, crowd
            alone = failures >= _FAILURES_IN_COMPANY
            with self._turn(alone):
                if stop.is_set():
                    raise Fault("not sent, as the run has ended")
                company = self._running
                try:
                    reply = send()
                except Fault:
                    failures += 1
                    crowd = max(crowd, company, self._running)
                    raise
                self._adjust(crowd if alone else 0)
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
            return not self._loners and self._running < self.allowed

        with self._changed:
            self._loners += alone
            self._changed.wait_for(may_go)
            self._running += 1
        try:
            yield
        finally:
            with self._changed:
                self._running -= 1
                self._loners -= alone
                self._changed.notify_all()
