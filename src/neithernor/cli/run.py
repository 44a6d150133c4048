"""What a command tells the user on standard error: progress, failed rows, and the cost."""

import io
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO, TypeVar

import neithernor
from neithernor.api.inputs import files_among
from neithernor.cli.flags import given
from neithernor.cluster.settings import EngineSettings
from neithernor.errors import NeitherNorWarning, counted
from neithernor.files.output import open_output
from neithernor.judges.meter import DryRunFinished, Meter
from neithernor.records.display import for_terminal
from neithernor.records.result import Failure

T = TypeVar("T")
FAILURES_SHOWN = 20


@dataclass
class Run:
    meter: Meter
    rows: int = 0
    failures: int = 0

    @property
    def status(self) -> int:
        return 1 if self.failures else 0

    def fail(self, error: str) -> None:
        self.failures += 1
        if self.failures <= FAILURES_SHOWN:
            say(error)

    def reasoner(
        self, *settings: object, profile: str | None = None, cluster: EngineSettings | None = None
    ) -> "neithernor.Reasoner":
        from neithernor.judges.resources import Resources

        return neithernor.Reasoner(
            **given(*settings), profile=profile, resources=Resources(self.meter), cluster=cluster
        )

    def watch(self, rows: Iterable[T]) -> Iterator[T]:
        for row in rows:
            self.rows += 1
            if isinstance(row, Failure):
                self.fail(row.error)
            yield row

    @contextmanager
    def output(self, path: Path | None, *inputs: str | Path | None) -> Iterator[TextIO]:
        """Opens the output before the work, so a bad path costs nothing. A dry run has none."""
        if self.meter.dry:
            yield io.StringIO()
            return
        with open_output(path, files_among(*inputs)) as stream:
            yield stream

    @property
    def cost(self) -> str:
        usage = self.meter.usage
        cost = f"{usage.calls:,} calls, {usage.tokens:,} tokens, {usage.cache_hits:,} cache hits"
        if usage.escalatable:
            saved = max(usage.escalatable - usage.escalated, 0)
            cost += f", {usage.escalated:,} claims escalated ({saved:,} such calls saved)"
        if self.meter.unreadable:
            cost += f", {self.meter.unreadable:,} unreadable replies"
        return cost


@contextmanager
def running(*, dry: bool = False, asks_model: bool = True) -> Iterator[Run]:
    run = Run(Meter(dry=dry, tell=say, show=show))
    run.meter.on_failure = run.fail
    with (
        _progress(run) if asks_model and sys.stderr.isatty() else nullcontext(),
        suppress(DryRunFinished),
    ):
        yield run
    if run.failures:
        shown = f" (the first {FAILURES_SHOWN} are above)" if run.failures > FAILURES_SHOWN else ""
        say(f"{counted(run.failures, 'row')} failed{shown}")
    if dry:
        print(f"This would take about {run.cost}")
    elif asks_model:
        say(run.cost)


def say(message: str) -> None:
    print(for_terminal(message) if sys.stderr.isatty() else message, file=sys.stderr)


def show(text: str) -> None:
    print(for_terminal(text) if sys.stdout.isatty() else text)


@contextmanager
def printed_warnings() -> Iterator[None]:
    said: set[str] = set()
    usual = warnings.showwarning

    def print_once(
        message: Warning | str, category: type[Warning], *place: Any, **more: Any
    ) -> None:
        if category is not NeitherNorWarning:
            usual(message, category, *place, **more)
        elif str(message) not in said:
            said.add(str(message))
            say(f"warning: {message}")

    with warnings.catch_warnings(action="always", category=NeitherNorWarning):
        warnings.showwarning = print_once
        yield


@contextmanager
def _progress(run: Run) -> Iterator[None]:
    """The progress bar. It shows only while a model works, to stay clear of other output."""
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(
        *Progress.get_default_columns(),
        "{task.fields[cost]}",
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task = bar.add_task("", cost="")

    def advance(done: int, total: int) -> None:
        rows = f"{run.rows:,} rows done" if run.rows else "Asking the model"
        if done == 1:
            bar.reset(task, total=total, cost=run.cost)
            bar.start()
        bar.update(task, completed=done, description=rows, cost=run.cost)
        if done == total:
            bar.stop()

    run.meter.on_progress = advance
    try:
        yield
    finally:
        bar.stop()
