"""Runs a step on a cluster's workers, and reports its cost and errors as if it ran here."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, Generic, TypeVar

from neithernor.backends.base import Usage
from neithernor.calibration.profile import Profile
from neithernor.cluster.placement import for_workers, place
from neithernor.cluster.session import check_reachable, connected
from neithernor.cluster.settings import EngineSettings
from neithernor.errors import collected_warnings, warn
from neithernor.extras import require_extra
from neithernor.judges.meter import Meter
from neithernor.judges.resources import Resources
from neithernor.judges.settings import JudgeSettings
from neithernor.pipeline.panel import Panel
from neithernor.pipeline.steps import CHUNK_ROWS

Row = TypeVar("Row")
Output = TypeVar("Output")
OpenStep = Callable[[Panel], Callable[[list[Row]], Iterable[Output]]]
"""Makes the step in a worker, with that worker's judges."""


@dataclass(frozen=True)
class _Reply(Generic[Output]):
    outputs: list[Output]
    usage: Usage
    unreadable: int
    warnings: list[str]


class RayRunner:
    """Runs steps on Ray. Settings that Ray cannot serve are refused at once, without a cluster."""

    def __init__(
        self, engine: EngineSettings, model: JudgeSettings, profile: Profile | None, meter: Meter
    ) -> None:
        require_extra("ray", "--engine ray")
        self._engine, self._model, self._meter = engine, for_workers(model), meter
        self._profile = profile
        check_reachable(engine)

    def __call__(
        self,
        open_step: OpenStep[Row, Output],
        chunks: Iterator[list[Row]],
        slim: Callable[[Row], Row] = lambda row: row,
    ) -> Iterator[tuple[Row, Output]]:
        """Each row with its output. Workers get only what `slim` leaves of a row."""
        if not (first := next(chunks, None)):
            return
        with connected(self._engine):
            import ray

            from neithernor.cluster.pipeline import map_chunks

            known = ray.nodes()  # type: ignore[no-untyped-call]
            nodes = [node["Resources"] for node in known if node["Alive"]]
            placement = place(nodes, self._engine.workers, self._model)
            model = replace(self._model, device=placement.device)
            if model.max_escalations:  # Workers cannot count together, so each gets a share.
                model = replace(model, max_escalations=model.max_escalations // placement.workers)
            self._meter.on_progress(1, CHUNK_ROWS)  # all that is known of a chunk under way
            for chunk, reply in map_chunks(
                chain([first], chunks),
                lambda chunk: list(map(slim, chunk)),
                partial(_Metered, open_step, model, self._profile),
                placement,
            ):
                self._record(reply)
                self._meter.on_progress(CHUNK_ROWS, CHUNK_ROWS)
                yield from zip(chunk, reply.outputs, strict=True)
                self._meter.on_progress(1, CHUNK_ROWS)
            self._meter.on_progress(CHUNK_ROWS, CHUNK_ROWS)

    def _record(self, reply: _Reply[Any]) -> None:
        usage = self._meter.usage
        for name, count in asdict(reply.usage).items():
            setattr(usage, name, getattr(usage, name) + count)
        self._meter.unreadable += reply.unreadable
        for warning in reply.warnings:
            warn(warning)


class _Metered(Generic[Row, Output]):
    """The step in a worker, with the cost and the warnings of each chunk."""

    def __init__(
        self, open_step: OpenStep[Row, Output], model: JudgeSettings, profile: Profile | None
    ) -> None:
        self._meter = Meter()
        self._step = open_step(Panel(model, profile, Resources(self._meter)))

    def __call__(self, rows: list[Row]) -> _Reply[Output]:
        meter, usage = self._meter, self._meter.usage
        vars(usage).update(asdict(Usage()))
        meter.unreadable = 0
        with collected_warnings() as warnings:
            outputs = list(self._step(rows))
        return _Reply(outputs, replace(usage), meter.unreadable, warnings)
