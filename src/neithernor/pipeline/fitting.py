"""Fits a profile to labelled cases, questions or rows, and holds some out for a guarantee."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Generic

import numpy as np

from neithernor.calibration.calibrators import Weighting
from neithernor.calibration.examples import Example, Examples
from neithernor.calibration.fitting import fit_weighting
from neithernor.calibration.profile import Profile
from neithernor.errors import RunError, warn
from neithernor.judges.meter import Meter
from neithernor.judges.routed import Routed
from neithernor.pipeline.calibrating import Calibration
from neithernor.pipeline.case import C, Case, Verdict, Verdicts
from neithernor.pipeline.guarantees import Guarantees
from neithernor.pipeline.steps import Step, chunks, run

# Enough to notice any real overlap, and few enough to keep a profile small.
MOST_SEEN = 200


@dataclass(frozen=True)
class Fit(Generic[C]):
    profile: Profile
    verdicts: list[Verdict[C]]
    """Under that profile."""
    plan: list[list[Verdict[C]]]
    """The groups that it was calibrated on."""
    held: list[list[Verdict[C]]]
    """The groups that were held out of the fit, scores and all."""


def fit_profile(
    cases: Sequence[C],
    steps: Sequence[Step[C]],
    judges: Routed,
    meter: Meter,
    calibrate: Callable[[Examples], Mapping[str, Any]],
    guarantees: Guarantees,
    rules: Sequence[str] = (),
) -> Fit[C]:
    """Validates the cases, scores them and fits. `calibrate` gives the profile's fields.

    The `steps` calibrate nothing, and end with inference.
    """
    guarantees.split(cases, rules)  # which refuses too few labels before any judge is asked
    verdicts = []
    for verdict in chain.from_iterable(run(steps, chunk) for chunk in chunks(cases, _size)):
        if verdict.error:
            origin = f"{verdict.case.origin}: " if verdict.case.origin else ""
            meter.on_failure(f"{origin}{verdict.error}")
        else:
            verdicts.append(verdict)
    meter.stop_if_dry()
    if not verdicts:
        raise RunError("nothing is left to fit on. Mend the rows named above")
    plan, held = guarantees.split([verdict.case for verdict in verdicts], rules)
    unseen = set(chain(*held))
    seen = [verdict for at, verdict in enumerate(verdicts) if at not in unseen]
    is_judged = any(len(case.supplied) < len(case.atoms) for case in cases)
    if is_judged and any(case.supplied for case in cases):
        warn("some atoms have no supplied score, so the profile is for the judge's scores alone")
    weighting, own = _weighting(seen, is_judged), judges.own
    asked = {wording for case in cases for wording in case.wordings.values()}
    profile = Profile(
        fitted_on="",
        **calibrate(_examples(seen, weighting, is_judged)),
        setup=judges.setup if is_judged and asked - own.keys() else None,
        atom_setups={atom: judge.setup for atom, judge in own.items() if atom in asked},
        weighting=weighting,
        seen=tuple(sorted({fingerprint(verdict.case) for verdict in verdicts})[:MOST_SEEN]),
    )
    Calibration(profile, judges.setup_for)(verdicts)
    steps[-1](verdicts)
    plan_groups, held_groups = ([[verdicts[at] for at in g] for g in part] for part in (plan, held))
    return Fit(profile, verdicts, plan_groups, held_groups)


def warn_of_overlap(profile: Profile | None, cases: Iterable[Case]) -> None:
    seen = set(profile.seen if profile else ())
    if shared := len(seen.intersection(map(fingerprint, cases))) if seen else 0:
        warn(
            f"the profile was fitted on these rows ({shared / len(seen):.0%} of those that it "
            "records are here), so the figures are too good. Evaluate on other rows"
        )


def fingerprint(case: Case) -> str:
    """A short digest of the question and the passage or, with neither, of the atoms."""
    claim = next((one for one in case.claims.values() if one.question or one.passage), None)
    context = (claim.question, claim.passage) if claim else ()
    shown = context if any(context) else case.atoms
    return hashlib.sha256(ascii(shown).encode()).hexdigest()[:12]


def _size(case: Case) -> int:
    return sum(len(claim.question) + len(claim.passage) for claim in case.claims.values())


def _weighting(verdicts: Verdicts, is_judged: bool) -> Weighting | None:
    found = [verdict.evidence.get(atom) for verdict in verdicts for atom in verdict.case.atoms]
    judges = max((len(one.parts) for one in found if one), default=0)
    if not judges or not any(verdict.case.is_labelled for verdict in verdicts):
        return None
    examples = _examples(verdicts, None, is_judged)
    atoms = zip(found, examples.scores.tolist(), strict=True)
    parts = [one.parts if one and one.parts else (score,) * judges for one, score in atoms]
    return fit_weighting(np.array(parts), examples)


def _examples(verdicts: Verdicts, weighting: Weighting | None, is_judged: bool) -> Examples:
    items = []
    for number, verdict in enumerate(verdicts):
        case, scores = verdict.case, verdict.weighted_scores(weighting)
        places = {atom: at for at, atom in enumerate(case.atoms)}
        labels = np.array([case.labels.get(atom, np.nan) for atom in case.atoms], float)
        # With no limit on the valid options, the fit gives each atom's own probability.
        keys = [
            (problem.unbounded, key, np.array([places[atom] for atom in problem.atoms]))
            for problem, key in zip(case.problems, case.keys, strict=True)
            if key is not None
        ]
        fixed = [
            at
            for atom, at in places.items()
            if not verdict.is_scored(atom) or (is_judged and atom in case.supplied)
        ]
        items.append(Example(scores, verdict.states, labels, case.group or number, keys, fixed))
    return Examples(items)
