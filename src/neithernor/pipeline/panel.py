"""Opens the judges that the settings, a profile and a rule name, with their calibration."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from neithernor.calibration.profile import RAW, Profile
from neithernor.errors import RowError, RunError
from neithernor.judges.base import Findings, Judge, Scorer
from neithernor.judges.meter import Meter
from neithernor.judges.opening import Opener
from neithernor.judges.pattern import Keywords, Pattern
from neithernor.judges.resources import Resources
from neithernor.judges.routed import Routed
from neithernor.judges.settings import JudgeSettings
from neithernor.parsing.rule_sections import AtomJudge
from neithernor.pipeline.calibrating import Calibration
from neithernor.records.claim import Claim
from neithernor.records.setup import Setup

Wrapper = Callable[[Scorer], Scorer]
_NOT_SUPPLIED = (
    "the profile was fitted on supplied scores, and its calibration holds for no other judge"
)


class Panel:
    """Opens the judges of one job. It touches no model, cache or network until one is asked."""

    def __init__(
        self,
        settings: JudgeSettings,
        profile: Profile | None,
        resources: Resources,
        pinned: Setup | None = None,
    ) -> None:
        """`pinned` sets the judge as a profile would, but brings no calibration."""
        self.settings, self.resources = settings, resources
        self.is_raw = profile == RAW
        self.profile = profile = None if self.is_raw else profile
        self.opener = Opener(settings, profile.setup if profile else pinned, resources)

    @property
    def meter(self) -> Meter:
        return self.resources.meter

    @cached_property
    def judge(self) -> Routed:
        """The judge for questions."""
        return Routed(self._main)

    def text_judge(self, own: Mapping[str, AtomJudge], for_texts: Wrapper) -> Routed:
        """The judges for a table. `own` maps wordings to judges; `for_texts` wraps each model."""
        judges = {
            wording: self._own_model(wording, judge, for_texts) if judge.model else _pattern(judge)
            for wording, judge in own.items()
        }
        return Routed(lambda: self._main(for_texts), judges)

    def stronger(self) -> Opener:
        """Opens the judge that `--escalate` names."""
        assert self.settings.stronger
        return Opener(self.settings.stronger, None, self.resources)

    def calibration(self, setup_for: Callable[[str], Setup]) -> Calibration:
        return Calibration(self.profile, None if self.is_raw else setup_for)

    def _main(self, wrap: Wrapper = lambda judge: judge) -> Judge:
        if self.profile and not self.profile.setup and self.profile.calibrator:
            return _Unsupplied()
        # A server takes requests side by side, so it needs no shared batch.
        pool = None if self.settings.base_url else self.resources.pool
        judge = partial(pool.ask, self.opener.judge) if pool else self.opener.judge
        return self.opener.legible(wrap(judge))

    def _own_model(self, wording: str, judge: AtomJudge, wrap: Wrapper) -> Judge:
        shared = self.settings
        settings = JudgeSettings(
            judge.model, device=shared.device, cache=shared.cache, no_cache=shared.no_cache
        )
        fitted = self.profile.atom_setups.get(wording) if self.profile else None
        opener = Opener(settings, fitted, self.resources)
        return opener.legible(wrap(opener.judge))


def _pattern(judge: AtomJudge) -> Pattern:
    return Pattern(judge.regex) if judge.regex else Keywords(judge.keywords)


@dataclass(frozen=True)
class _Unsupplied:
    @property
    def setup(self) -> Setup:
        raise RunError(f"{_NOT_SUPPLIED}. Fit a profile with yours")

    def __call__(self, claims: Sequence[Claim]) -> Findings:
        remedy = "Supply one, or fit a profile with your judge"
        return [RowError(f"{c.atom!r} has no score: {_NOT_SUPPLIED}. {remedy}") for c in claims]
