"""One judge for several threads, whose claims go to it in one batch."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import Context
from dataclasses import dataclass

from neithernor.backends.server.dispatch import while_waiting
from neithernor.errors import JudgeError, RunError
from neithernor.judges.base import Findings, Scorer
from neithernor.records.claim import Claim

# Time for requests that were sent together to arrive. A model takes far longer over one claim.
GATHERING_SECONDS = 0.005


@dataclass
class _Call:
    judge: Scorer
    claims: Sequence[Claim]
    outcome: Findings | BaseException | None = None


class Pool:
    """Threads take turns, so nothing that they run need be thread-safe. A thread's turn pauses
    when it calls the judge. Once none can go on, the last one asks for all of them. A thread that
    waits for a server gives up its turn meanwhile, so that a slow reply holds up no other."""

    def __init__(self) -> None:
        self._turn = threading.Condition()
        self._present: set[int] = set()
        self._calls: list[_Call] = []

    @contextmanager
    def turn(self) -> Iterator[None]:
        self._present.add(thread := threading.get_ident())
        token = while_waiting.set(self._away)
        with self._turn:
            try:
                yield
            finally:
                while_waiting.reset(token)
                self._present.remove(thread)
                self._turn.notify_all()

    @contextmanager
    def _away(self) -> Iterator[None]:
        self._present.remove(thread := threading.get_ident())
        self._turn.notify_all()
        self._turn.release()
        try:
            yield
        finally:
            self._present.add(thread)
            self._turn.acquire()

    def ask(self, judge: Scorer, claims: Sequence[Claim]) -> Findings:
        """Judges the claims in a batch with other threads'. A pool's judges must all be alike."""
        call = _Call(judge, claims)
        self._calls.append(call)
        self._turn.wait(GATHERING_SECONDS)
        while call.outcome is None:
            if len(self._calls) < len(self._present):
                self._turn.wait()
                continue
            calls, self._calls = self._calls, []
            _answer(calls)
            self._turn.notify_all()
        if isinstance(call.outcome, RunError):
            raise JudgeError(str(call.outcome)) from call.outcome
        if isinstance(call.outcome, BaseException):
            raise call.outcome
        return call.outcome


def _answer(calls: list[_Call]) -> None:
    claims = [claim for call in calls for claim in call.claims]
    try:
        # In a context of its own, since the judge's warnings are no single caller's.
        found = iter(Context().run(calls[0].judge, claims))
    except BaseException as error:
        if len(calls) == 1 or not isinstance(error, Exception):
            for call in calls:
                call.outcome = error
            return
        # One caller's claim may be the cause, which must not fail the others.
        _answer(calls[: len(calls) // 2])
        _answer(calls[len(calls) // 2 :])
        return
    for call in calls:
        call.outcome = [next(found) for _ in call.claims]
