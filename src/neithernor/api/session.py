"""What a reasoner's jobs share: its settings, its profile, and the models that it has opened."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from neithernor.calibration.profile import RAW, Profile, find_profile
from neithernor.cluster.runner import RayRunner
from neithernor.cluster.settings import EngineSettings
from neithernor.errors import warn
from neithernor.files.rows import Table
from neithernor.judges.base import Findings
from neithernor.judges.resources import Resources
from neithernor.judges.settings import JudgeSettings
from neithernor.parsing.rule_sections import read_kind
from neithernor.parsing.rules import RuleSource, read_rules
from neithernor.pipeline.panel import Panel
from neithernor.questions.settings import LogicSettings
from neithernor.records.plan import AtomPlan
from neithernor.records.setting import values_of
from neithernor.tables.planning import plan_rules
from neithernor.tables.rows import text_columns, text_rows
from neithernor.tables.screener import Screened, Screener
from neithernor.tables.settings import ScreenSettings, TextSettings

# A round of a budget is small, so workers share it in small pieces.
_CLAIMS_A_PIECE = 64


@dataclass(frozen=True, kw_only=True)
class Settings(LogicSettings, JudgeSettings):
    profile: str | Path | Profile | None = None
    resources: Resources | None = None
    """For a command or the service, which follows the run or shares its models."""
    cluster: EngineSettings | None = None


class Session:
    def __init__(self, settings: Settings) -> None:
        self.judge = JudgeSettings(**values_of(JudgeSettings, settings))
        self.logic = LogicSettings(**values_of(LogicSettings, settings))
        self.profile, self.profile_source = find_profile(settings.profile), settings.profile
        self.resources = settings.resources or Resources()
        self.meter = self.resources.meter
        self.on_ray = None
        # A dry run asks no model, and so needs no cluster.
        if settings.cluster and settings.cluster.engine == "ray" and not self.meter.dry:
            self.on_ray = RayRunner(settings.cluster, self.judge, self.profile, self.meter)
        self.panel()  # which refuses settings that contradict the profile

    def panel(self, *, to_fit: bool = False) -> Panel:
        """A fit takes the profile's judge, and none of its calibration."""
        resources, profile = self.resources.for_new_job(), self.profile
        if to_fit:
            return Panel(self.judge, RAW, resources, profile.setup if profile else None)
        return Panel(self.judge, profile, resources)

    def screener(
        self,
        rule: RuleSource,
        settings: TextSettings,
        table: Table | None = None,
        text: Sequence[str] | None = None,
        *,
        to_fit: bool = False,
    ) -> Screener:
        """Plans the rule. It checks `text` first, since planning may download the model."""
        if table and text is not None:
            text_columns(table, text)
        chosen = ScreenSettings(**values_of(ScreenSettings, settings))
        panel = self.panel(to_fit=to_fit)
        rules = read_rules(rule).with_kind(read_kind(chosen.if_unstated))
        fits = panel.profile.atoms if panel.profile else {}
        stored = {wording: fit.plan for wording, fit in fits.items()}
        if chosen.student:
            from neithernor.judges.student.model import Student

            learnt = Student.load(chosen.student).models
            for spec in rules.specs.values():
                model = learnt.get(spec.statement)  # one that it lacks is refused later
                stored[spec.wording] = model.plan if model else AtomPlan(kind=spec.kind or "sign")
        plan = plan_rules(rules, table, panel, stored, by_student=chosen.has_student)
        return Screener(plan, panel, chosen)

    def screen(
        self,
        screener: Screener,
        table: Table,
        text: Sequence[str],
        inputs: Sequence[str | Path] = (),
    ) -> Iterator[Screened]:
        """Screens in this process or on the cluster, by the judge or a student.

        Nothing is asked until the first row is taken, so that a bad output costs nothing.
        """
        rows, plan, settings = text_rows(table, text), screener.plan, screener.settings

        def in_worker(panel: Panel) -> Screener:
            return Screener(plan, panel, settings)

        def teacher(pairs: list[tuple[str, str]]) -> Findings:
            if not self.on_ray:
                return screener.score(pairs)
            starts = range(0, len(pairs), _CLAIMS_A_PIECE)
            pieces = (pairs[start : start + _CLAIMS_A_PIECE] for start in starts)
            return [found for _, found in self.on_ray(lambda panel: in_worker(panel).score, pieces)]

        def by_student() -> Iterator[Screened]:
            from neithernor.tables.students import student_policy

            student = student_policy(screener, text_rows(table, text), teacher, inputs)
            if self.meter.dry and self.judge.stronger:
                warn("a dry run cannot tell what a student will doubt, so it counts no escalations")
            self.meter.stop_if_dry()
            yield from screener(rows, screener.steps(student))

        if settings.has_student:
            return by_student()
        if not self.on_ray:
            return screener(rows)
        pairs = self.on_ray(in_worker, screener.chunks(rows), screener.case.slim)
        return (replace(screened, row=row) for row, screened in pairs)
