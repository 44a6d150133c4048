"""Background threads that work whenever something has changed."""

from collections import Counter
from collections.abc import Callable
from threading import Condition, Thread

from neithernor.errors import first_line

Step = Callable[[], int | None]


class Workers:
    """A thread for each step. Once woken, it repeats its step while that reports work."""

    def __init__(self, *steps: Step) -> None:
        self.errors: dict[Step, str | None] = dict.fromkeys(steps)
        """What stopped each step. It is tried again when it is next woken."""
        self._threads = {step: Thread(target=self._run, args=[step], daemon=True) for step in steps}
        self._wakes, self._stopped = Counter(steps), False
        self._changed = Condition()

    def start(self) -> None:
        for thread in self._threads.values():
            thread.start()

    def wake(self, step: Step) -> None:
        with self._changed:
            self._wakes[step] += 1
            self._changed.notify_all()

    def are_idle(self) -> bool:
        with self._changed:
            due = (thread for step, thread in self._threads.items() if self._wakes[step])
            return self._stopped or not any(thread.is_alive() for thread in due)

    def wait(self) -> None:
        with self._changed:
            self._changed.wait_for(self.are_idle)

    def stop(self, patience: float) -> bool:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()
        for thread in filter(Thread.is_alive, self._threads.values()):
            thread.join(patience)
        return not any(thread.is_alive() for thread in self._threads.values())

    def _run(self, step: Step) -> None:
        served = 0
        while True:
            with self._changed:
                self._wakes[step] -= served
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._wakes[step] or self._stopped)
                served = self._wakes[step]
            if self._stopped:
                return
            try:
                while not self._stopped and step():
                    self.errors[step] = None
                self.errors[step] = None
            except Exception as error:
                self.errors[step] = first_line(error)
