"""What a reasoner's jobs share: its settings, its profile, and the models that it has opened."""

from dataclasses import dataclass
from pathlib import Path

from neithernor.api.engine import Engine
from neithernor.calibration.profile import RAW, Profile, find_profile
from neithernor.comparisons.binding import bind_comparisons
from neithernor.errors import warn
from neithernor.files.rows import Table
from neithernor.judges.resources import Resources
from neithernor.judges.settings import JudgeSettings
from neithernor.parsing.rules import RuleSource, read_rules
from neithernor.pipeline.panel import Panel
from neithernor.questions.settings import LogicSettings
from neithernor.records.setting import values_of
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
        rules = read_rules(rule)
        wordings = {name: text for name, text in rules.atoms.items() if name not in rules.judges}
        conditions = bind_comparisons(wordings, table, rules.values) if table else {}
        for caution in rules.cautions:
            warn(caution)
        return Screener(
            rules, self.panel(to_fit=to_fit), ScreenSettings(**vars(settings)), conditions
        )
