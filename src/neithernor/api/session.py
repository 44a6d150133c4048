"""What a reasoner's jobs share: its settings, its profile, and the models that it has opened."""

from dataclasses import dataclass
from pathlib import Path

from neithernor.api.engine import Engine
from neithernor.calibration.profile import RAW, Profile, find_profile
from neithernor.files.rows import Table
from neithernor.judges.resources import Resources
from neithernor.judges.settings import JudgeSettings
from neithernor.parsing.rule_atoms import read_kind
from neithernor.parsing.rules import RuleSource, read_rules
from neithernor.pipeline.panel import Panel
from neithernor.questions.settings import LogicSettings
from neithernor.records.plan import AtomPlan
from neithernor.records.setting import values_of
from neithernor.tables.planning import plan_rules
from neithernor.tables.screener import Screener
from neithernor.tables.settings import ScreenSettings, TextSettings


@dataclass(frozen=True, kw_only=True)
class Settings(LogicSettings, JudgeSettings):
    profile: str | Path | Profile | None = None
    resources: Resources | None = None
    """For a command or the service, which follows the run or shares its models."""
    engine: Engine | None = None
    """Spreads the work over a cluster."""


class Session:
    def __init__(self, settings: Settings) -> None:
        self.judge = JudgeSettings(**values_of(JudgeSettings, settings))
        self.logic = LogicSettings(**values_of(LogicSettings, settings))
        self.profile, self.profile_source = find_profile(settings.profile), settings.profile
        self.resources, self.engine = settings.resources or Resources(), settings.engine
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
        *,
        to_fit: bool = False,
    ) -> Screener:
        chosen, panel = ScreenSettings(**vars(settings)), self.panel(to_fit=to_fit)
        rules = read_rules(rule).with_kind(read_kind(chosen.if_unstated))
        fits = panel.profile.atoms if panel.profile else {}
        stored = {wording: fit.plan for wording, fit in fits.items()}
        if chosen.student:
            from neithernor.judges.student.model import Student

            learnt = Student.load(chosen.student).lessons
            for spec in rules.specs.values():
                model = learnt.get(spec.statement)  # one that it lacks is refused later
                stored[spec.wording] = model.plan if model else AtomPlan(kind=spec.kind or "sign")
        plan = plan_rules(rules, table, panel, stored, by_student=chosen.has_student)
        return Screener(plan, panel, chosen)
