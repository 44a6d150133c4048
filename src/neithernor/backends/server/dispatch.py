"""Runs requests on threads, in an order that suits a server's prefix cache."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from queue import SimpleQueue
from typing import TypeVar

from neithernor.backends.base import T
from neithernor.errors import RowError

Job = TypeVar("Job")
while_waiting: ContextVar[Callable[[], AbstractContextManager[None]]] = ContextVar(
    "while_waiting", default=nullcontext
)
"""Entered around each wait for a reply. A caller that holds a lock can give it up there."""


def dispatch(
    groups: Iterable[Iterable[Job]], work: Callable[[Job, threading.Event], T], concurrency: int
) -> Generator[tuple[Job, T | RowError], None, None]:
    """Runs the jobs, and yields each with its outcome. A group's jobs share a prefix.

    They follow one another, so that each finds the prefix in the server's cache. They run side by
    side only when no group is left to start, and never before the group's first has finished. The
    event given to `work` is set once nobody waits for the outcome.
    """
    cold = deque(filter(None, map(deque, groups)))
    warm: deque[deque[Job]] = deque()
    todo: SimpleQueue[tuple[Job, deque[Job]] | None] = SimpleQueue()
    done: SimpleQueue[tuple[Job, deque[Job], T | Exception]] = SimpleQueue()
    stop = threading.Event()
    threads = min(concurrency, sum(map(len, cold)))
    running = 0

    def serve() -> None:
        while (task := todo.get()) and not stop.is_set():
            try:
                done.put((*task, work(task[0], stop)))
            except Exception as error:
                done.put((*task, error))

    def start(group: deque[Job]) -> None:
        nonlocal running
        todo.put((group.popleft(), group))
        running += 1

    def fill() -> None:
        while running < threads and cold:
            start(cold.popleft())
        while running < threads and warm:
            if warm[0]:
                start(warm[0])
            else:
                warm.popleft()

    try:
        for _ in range(threads):
            # Daemons, unlike an executor's threads, let the process exit while a request hangs.
            threading.Thread(target=serve, daemon=True).start()
        fill()
        while running:
            with while_waiting.get()():
                job, group, outcome = done.get()
            running -= 1
            if isinstance(outcome, Exception) and not isinstance(outcome, RowError):
                raise outcome
            if group:
                start(group)
                warm.append(group)
            fill()
            yield job, outcome
    finally:
        stop.set()
        for _ in range(threads):
            todo.put(None)
