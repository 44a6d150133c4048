"""Applies the right calibrator to a case: the profile's, the general one, or none."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from neithernor.calibration.calibrators import Calibrator, Isotonic, Platt, Probe, platt
from neithernor.calibration.profile import RAW, Profile, general_profile
from neithernor.errors import RunError
from neithernor.logic.engine import Floats
from neithernor.pipeline.case import TEXT_FORM, Case, Verdict, Verdicts
from neithernor.records.setup import PromptedSetup, Setup

UNFAMILIAR = "This is unlike the questions that the probe was fitted on, so it was not used."
_NO_TERMS = (np.nan, np.nan)


class Calibration:
    """Sets the atoms' probabilities. A calibrator maps only the scores of its own judge."""

    def __init__(
        self, profile: Profile | None, setup_for: Callable[[str], Setup] | None = None
    ) -> None:
        """`setup_for` tells who judges an atom. Without it, there is no general calibration."""
        self._profile, self._setup_for = profile or RAW, setup_for
        self._is_for_supplied = bool(profile and not profile.setup and not profile.atoms)
        self._terms = cache(self._slope_and_intercept)

    def __call__(self, verdicts: Verdicts) -> None:
        for verdict in verdicts:
            case, raw = verdict.case, verdict.scores
            for atom, score in case.supplied.items():
                raw[case.atoms.index(atom)] = score
            verdict.probabilities = raw
            applies = [self._applies(verdict, atom) for atom in case.atoms]
            if any(applies):
                verdict.probabilities = np.where(applies, self._calibrated(verdict), raw)

    def needs_every_score(self, case: Case) -> bool:
        """Whether the judge must also score the atoms whose scores a question supplies.

        Most calibrators compare a score with the others of its item, and a supplied score must not
        change those.
        """
        if self._is_for_supplied or len(case.supplied) in (0, len(case.atoms)):
            return False
        calibrator = self._profile.calibrator or self._general(case.form, case.atoms[0])
        return calibrator is not None and not isinstance(calibrator, Platt | Isotonic)

    def _applies(self, verdict: Verdict[Case], atom: str) -> bool:
        if not verdict.is_scored(atom):
            return False
        if atom not in verdict.case.supplied or self._is_for_supplied:
            return True
        if self._profile.abstention:
            raise RunError(
                f"{verdict.case.origin}: the profile's guarantee does not hold for supplied "
                "scores. Leave them out, or use a profile with no guarantee"
            )
        return False

    def _calibrated(self, verdict: Verdict[Case]) -> Floats:
        case, scores = verdict.case, verdict.weighted_scores(self._profile.weighting)
        if case.form == TEXT_FORM:
            terms = [
                self._terms(case.wordings[atom], case.claims[atom].is_fact)
                if atom in case.wordings
                else _NO_TERMS
                for atom in case.atoms
            ]
            slopes, intercepts = np.transpose(terms)
            return np.where(np.isnan(slopes), scores, platt(scores, slopes, intercepts))
        if calibrator := self._for_question(verdict):
            return calibrator(scores, verdict.states, list(case.wordings.values()))
        return scores

    def _slope_and_intercept(self, wording: str, is_fact: bool) -> tuple[float, float]:
        """The Platt parameters for an atom of a rule. NaN if it keeps its raw score."""
        fit: Calibrator | None = self._profile.atoms.get(wording)
        # The general calibration is for signs. It makes the three answers of a fact worse.
        if not fit and not is_fact:
            fit = self._general(TEXT_FORM, wording)
        return (fit.slope, fit.intercept) if isinstance(fit, Platt) else _NO_TERMS

    def _for_question(self, verdict: Verdict[Case]) -> Calibrator | None:
        case, calibrator = verdict.case, self._profile.calibrator
        known = calibrator.familiarity if isinstance(calibrator, Probe) else None
        if known and known.distance(verdict.states) > known.limit:
            verdict.notes = (UNFAMILIAR,)
            return self._general(case.form, case.atoms[0]) or known.fallback
        return calibrator or self._general(case.form, case.atoms[0])

    def _general(self, form: str, atom: str) -> Calibrator | None:
        if self._setup_for and is_default_model(self._setup_for(atom)):
            return general_profile().forms.get(form)
        return None


UNCALIBRATED = Calibration(None)


def is_default_model(setup: Setup) -> bool:
    """Whether the general calibration was fitted with this model and prompt."""
    general = general_profile().setup
    if not (isinstance(setup, PromptedSetup) and isinstance(general, PromptedSetup)):
        return False
    wording = {name: text for name, text in setup.wording.items() if not name.startswith("fact.")}
    same: dict[str, Any] = {"revision": general.revision, "reading": general.reading}
    return replace(setup, sentences=None, wording=wording, **same) == general
