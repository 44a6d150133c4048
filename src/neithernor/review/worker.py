"""A thread that works whenever something has changed."""

import threading
from collections.abc import Callable

from neithernor.errors import first_line


class Worker:
    """Once woken, it repeats `step` while that reports work. A fault waits for the next wake."""

    def __init__(self, step: Callable[[], int | None]) -> None:
        self.error: str | None = None
        self._step = step
        self._changed = threading.Condition()
        self._woken = self._busy = self._stopped = False
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._thread.start()
        self.wake()

    def wake(self) -> None:
        with self._changed:
            self._woken = True
            self._changed.notify_all()

    @property
    def idle(self) -> bool:
        return self._stopped or not (self._woken or self._busy) or not self._thread.is_alive()

    def wait(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.idle)

    def stop(self, patience: float) -> bool:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()
        if self._thread.is_alive():
            self._thread.join(patience)
        return not self._thread.is_alive()

    def _run(self) -> None:
        while self._next_turn():
            try:
                while not self._stopped and self._step():
                    self.error = None
                self.error = None
            except Exception as error:
                self.error = first_line(error)

    def _next_turn(self) -> bool:
        with self._changed:
            self._busy = False
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._woken or self._stopped)
            self._woken, self._busy = False, True
            return not self._stopped
