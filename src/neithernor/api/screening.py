"""Runs a screener over a table: in this process or on a cluster, by its judge or a student."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from neithernor.api.session import Session
from neithernor.errors import warn
from neithernor.files.rows import Table
from neithernor.judges.base import Findings
from neithernor.judges.meter import Meter
from neithernor.judges.resources import Resources
from neithernor.judges.settings import JudgeSettings
from neithernor.pipeline.panel import Panel
from neithernor.tables.rows import text_rows
from neithernor.tables.screener import Screened, Screener

# A round of a budget is small, so workers share it in small pieces.
_CLAIMS_A_PIECE = 64


def screen_rows(
    session: Session,
    screener: Screener,
    table: Table,
    text: Sequence[str],
    inputs: Sequence[str | Path] = (),
) -> Iterator[Screened]:
    """Nothing is asked until the first row is taken, so that a bad output costs nothing."""
    rows, engine, profile = text_rows(table, text), session.engine, session.profile
    plan, settings = screener.plan, screener.settings

    def in_worker(judge: JudgeSettings, meter: Meter) -> Screener:
        return Screener(plan, Panel(judge, profile, Resources(meter)), settings)

    def teacher(pairs: list[tuple[str, str]]) -> Findings:
        if not engine:
            return screener.score(pairs)
        starts = range(0, len(pairs), _CLAIMS_A_PIECE)
        pieces = (pairs[start : start + _CLAIMS_A_PIECE] for start in starts)
        return [found for _, found in engine(lambda *own: in_worker(*own).score, pieces)]

    def by_student() -> Iterator[Screened]:
        from neithernor.tables.students import student_policy

        student = student_policy(screener, text_rows(table, text), teacher, inputs)
        if screener.panel.meter.dry and session.judge.stronger:
            warn("a dry run cannot tell what a student will doubt, so it counts no escalations")
        screener.panel.meter.stop_if_dry()
        yield from screener(rows, screener.steps(student))

    if settings.has_student:
        return by_student()
    if not engine:
        return screener(rows)
    spread = engine(in_worker, screener.chunks(rows), screener.case.slim)
    return (replace(screened, row=row) for row, screened in spread)
