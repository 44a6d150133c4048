"""Whether a profile suits the rules, the judges and the settings that it is used with."""

from collections.abc import Mapping

from neithernor.calibration.profile import Profile
from neithernor.errors import RunError, warn
from neithernor.judges.opening import OtherJudge
from neithernor.judges.routed import Routed
from neithernor.pipeline.panel import Panel
from neithernor.records.setup import PatternSetup, same_judge
from neithernor.tables.planning import RulePlan
from neithernor.tables.settings import ScreenSettings


def rule_profile(panel: Panel) -> Profile | None:
    profile = panel.profile if panel.profile and not panel.profile.forms else None
    if profile and not profile.atoms:
        raise RunError("this profile is from `fit`. Rules need one from `fit-rule`")
    return profile


def check_profile(
    panel: Panel,
    plan: RulePlan,
    judges: Routed,
    judged_atoms: Mapping[str, str],
    settings: ScreenSettings,
) -> None:
    """Refuses another judge and a guarantee that would not hold, and warns of other gaps."""
    if not (profile := rule_profile(panel)):
        return
    rules = plan.rules
    for wording in judged_atoms.values():
        fitted, own = profile.atom_setups.get(wording), judges.own.get(wording)
        if wording not in profile.atoms:
            warn(f"the profile has no calibration for {wording!r}, so it is scored as with none")
        elif not same_judge(fitted, own.setup if own else None) and (
            had := fitted or profile.setup
        ):
            raise OtherJudge(had, f"Give {wording!r} that judge")
        elif isinstance(fitted, PatternSetup):
            warn(f"the profile calibrates {wording!r}, which should be exact. Fit it again")
    bounds = profile.thresholds.values()
    formulas = (str(rules.worded(name)) for name in rules.formulas)
    gaps = [f"the rule {one}" for one in formulas if bounds and one not in profile.thresholds]
    gaps += [
        f"the value {name!r}"
        for name, one in plan.values.items()
        if bounds and one != profile.values.get(name)
    ]
    if settings.chunk_size not in (None, profile.chunk_size):
        gaps.append("this --chunk-size")
    is_cautious = (settings.decide or rules.decide) == "cautious"
    if is_cautious and any(one.measure or one.max_error for one in bounds):
        gaps.append("cautious decisions (--decide likelier overrides the rule file)")
    if not any(one.max_error or one.min_recall for one in bounds):
        for gap in gaps:
            warn(f"the profile was not fitted for {gap}, so decisions may be off")
        return
    if settings.lazy:
        gaps.append("--lazy")
    if settings.has_student:
        gaps.append("a student's scores")
    if panel.settings.stronger:
        gaps.append("--escalate")
    if gaps:
        raise RunError(
            f"the profile's guarantee does not hold for {gaps[0]}. Use the profile as it was "
            "fitted, or fit one for this use"
        )
