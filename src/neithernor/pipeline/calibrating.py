"""Which calibrator a case's evidence gets: the profile's, the general one, or none."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from neithernor.calibration.calibrators import (
    Calibrator,
    Gated,
    Isotonic,
    Platt,
    Probe,
    States,
    Weighting,
    logit,
    sigmoid,
)
from neithernor.calibration.profile import Profile, general_profile
from neithernor.errors import RunError
from neithernor.logic.engine import Floats
from neithernor.pipeline.case import TEXT_FORM, Case, Verdict
from neithernor.records.setup import PromptedSetup, Setup

UNFAMILIAR = "This is unlike the questions that the probe was fitted on, so it was not used."
_NO_STATE = np.zeros(0, np.float32)


class Calibration:
    """A calibrator touches only the scores of the judge that it was fitted on."""

    def __init__(
        self, profile: Profile | None, setup_for: Callable[[str], Setup] | None = None
    ) -> None:
        """`setup_for` tells who judges an atom. Without it, there is no general calibration."""
        self._profile, self._setup_for = profile, setup_for
        self._for_supplied = bool(profile and not profile.setup and not profile.atoms)
        self._fits = profile.atoms if profile else {}
        self._atom_maps = cache(self._stacked)

    def apply(self, verdict: Verdict[Case]) -> None:
        case, raw = verdict.case, verdict.scores
        own = np.array([self._owns(verdict, atom) for atom in case.atoms])
        if case.is_partly_supplied:
            supplied = (case.claims[atom].supplied for atom in case.atoms)
            raw = np.array([r if s is None else s for r, s in zip(raw, supplied, strict=True)])
        verdict.probabilities = raw
        if not own.any():
            return
        scores = weighted(verdict, self._profile.weighting if self._profile else None)
        if case.form == TEXT_FORM:
            wordings = tuple(self._wording_to_calibrate(case, atom) for atom in case.atoms)
            slopes, intercepts = self._atom_maps(wordings)
            calibrated = np.where(
                np.isnan(slopes), scores, sigmoid(slopes * logit(scores) + intercepts)
            )
        else:
            calibrator = self._for_question(verdict, case.atoms[int(own.argmax())])
            if isinstance(calibrator, Gated):
                calibrated = calibrator(scores, atoms=list(case.wordings.values()))
            else:
                calibrated = calibrator(scores, states_of(verdict)) if calibrator else scores
        verdict.probabilities = np.where(own, calibrated, raw)

    def needs_every_score(self, case: Case) -> bool:
        """Whether the judge must also score a question's supplied atoms. Most calibrators set a
        score against the others of its item, and a supplied one must not move those."""
        if self._for_supplied or not case.is_partly_supplied:
            return False
        fitted = self._profile and self._profile.calibrator
        calibrator = fitted or self._general(case.form, case.atoms[0])
        return calibrator is not None and not isinstance(calibrator, Platt | Isotonic)

    def _wording_to_calibrate(self, case: Case, atom: str) -> str:
        """The general calibration is for signs. It makes the three answers of a fact worse."""
        wording = case.wordings.get(atom, "")
        return wording if wording in self._fits or not case.claims[atom].is_fact else ""

    def _owns(self, verdict: Verdict[Case], atom: str) -> bool:
        if atom not in verdict.evidence or atom not in verdict.case.wordings:
            return False
        if verdict.evidence[atom].is_unknown:
            return False
        if verdict.case.claims[atom].supplied is None or self._for_supplied:
            return True
        if self._profile and self._profile.abstention:
            raise RunError(
                f"{verdict.case.origin}: the profile's guarantee does not hold for supplied "
                "scores. Leave them out, or use a profile with no guarantee"
            )
        return False

    def _for_question(self, verdict: Verdict[Case], atom: str) -> Calibrator | None:
        calibrator = self._profile and self._profile.calibrator
        if not calibrator:
            return self._general(verdict.case.form, atom)
        known = calibrator.familiarity if isinstance(calibrator, Probe) else None
        if not known or known.distance(states_of(verdict)) <= known.limit:
            return calibrator
        verdict.notes = (UNFAMILIAR,)
        return self._general(verdict.case.form, atom) or known.fallback

    def _stacked(self, wordings: Sequence[str]) -> Floats:
        """Slopes and intercepts, which are NaN for an atom that keeps its score."""
        fits = [
            self._fits.get(atom) or self._general(TEXT_FORM, atom) if atom else None
            for atom in wordings
        ]
        terms = [(f.slope, f.intercept) if isinstance(f, Platt) else (np.nan,) * 2 for f in fits]
        return np.transpose(terms)

    def _general(self, form: str, atom: str) -> Calibrator | None:
        if self._setup_for and is_default_model(self._setup_for(atom)):
            return general_profile().forms.get(form)
        return None


def is_default_model(setup: Setup) -> bool:
    """Whether the general calibration was fitted with this model and prompt."""
    general = general_profile().setup
    if not (isinstance(setup, PromptedSetup) and isinstance(general, PromptedSetup)):
        return False
    wording = {name: text for name, text in setup.wording.items() if not name.startswith("fact.")}
    same: dict[str, Any] = {"revision": general.revision, "reading": general.reading}
    return replace(setup, sentences=None, wording=wording, **same) == general


def needs_states(profile: Profile | None) -> bool:
    return isinstance(profile and profile.calibrator, Probe)


def states_of(verdict: Verdict[Case]) -> States:
    found = (verdict.evidence.get(atom) for atom in verdict.case.atoms)
    return [_NO_STATE if not one or one.hidden is None else one.hidden for one in found]


def weighted(verdict: Verdict[Case], weighting: Weighting | None) -> Floats:
    """The scores, with the plain average of several judges replaced by the weighted one."""
    scores = verdict.scores
    for at, atom in enumerate(verdict.case.atoms if weighting else ()):
        if weighting and (found := verdict.evidence.get(atom)) and found.parts:
            scores[at] = weighting(np.array(found.parts))
    return scores
