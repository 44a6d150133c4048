"""Finds a small change of scores, in few decimals, that changes a result's answer."""

from collections.abc import Mapping
from typing import NamedTuple, cast

import numpy as np
from pydantic import TypeAdapter

from neithernor.calibration.calibrators import Calibrator
from neithernor.logic.engine import Outcome
from neithernor.logic.inference import EvidenceChange, Problem
from neithernor.logic.modes import Expect, Inference
from neithernor.parsing.operators import parse_formula
from neithernor.records.result import Asked, Result

Targets = Mapping[str, bool]
"""Atoms to move, each towards true or towards false."""
_CALIBRATOR: TypeAdapter[Calibrator] = TypeAdapter(Calibrator)
_SINGLE_ATOMS_TRIED = 6


class Suggestion(NamedTuple):
    before: Mapping[str, float]
    after: Mapping[str, float]
    """For the atoms that change. Given as `scores`, these make `valid` the answer."""
    valid: Outcome


def smallest_change(result: Result, goal: Outcome | None = None) -> Suggestion | None:
    """A change that gives `goal`, or with none, another answer.

    Towards a goal, it corrects the atoms that have the wrong side of their labels, if it can.
    """
    search, flip = _ChangeSearch(result), result.flip
    if goal is None:
        return search.typed(EvidenceChange(flip.probabilities, flip.valid)) if flip else None
    if found := search.correcting_labels(wrong_atoms(result), goal):
        return found
    return search.typed(search.problem.flip_to(search.probabilities, goal, search.inference))


def wrong_atoms(result: Result) -> dict[str, bool]:
    """The label of each atom whose probability is on the wrong side of it."""
    return {
        atom.text: atom.label
        for atom in result.atoms
        if atom.label is not None and atom.label != (atom.probability >= 0.5)
    }


def problem_of(asked: Asked) -> Problem:
    options = tuple(map(parse_formula, asked.formulas))
    constraints = tuple(map(parse_formula, asked.constraints))
    return Problem(options, constraints, cast(Expect, asked.expect))


class _ChangeSearch:
    def __init__(self, result: Result) -> None:
        self.problem, stored = problem_of(result.asked), result.calibrator
        self.probabilities = {atom.text: atom.probability for atom in result.atoms}
        self.calibrator = _CALIBRATOR.validate_python(stored) if stored else None
        """What typed scores go through. Without one, they are taken as probabilities."""
        self.before = {a.text: a.score for a in result.atoms} if stored else self.probabilities
        self.inference = result.inference or self._likely_inference(result.valid)

    def _likely_inference(self, valid: Outcome) -> Inference:
        """Infers the inference mode of a saved result that does not name it."""
        return "marginal" if self.problem.answer(self.probabilities, "marginal") == valid else "ilp"

    def typed(self, change: EvidenceChange | None) -> Suggestion | None:
        """The scores that have the effect of a change of probabilities."""
        if not change:
            return None
        goal = change.valid
        if not self.calibrator:
            change = self.problem.rounded(self.probabilities, change, self.inference)
            return Suggestion(self.before, change.probabilities, goal)
        same_atoms = {a: new > self.probabilities[a] for a, new in change.probabilities.items()}
        return self._move(same_atoms, goal) or self._move(self._decisive(goal), goal)

    def correcting_labels(self, wrong: dict[str, bool], goal: Outcome) -> Suggestion | None:
        """Moves one wrong atom, or else all of them, or else those and the atoms that decide."""
        if not wrong:
            return None
        tried = list(wrong)[:_SINGLE_ATOMS_TRIED]
        singles = [found for atom in tried if (found := self._move({atom: wrong[atom]}, goal))]
        if singles:
            return min(singles, key=_distance)
        return self._move(wrong, goal) or self._move(wrong | self._decisive(goal), goal)

    def _decisive(self, goal: Outcome) -> dict[str, bool]:
        return self.problem.reasons(self.probabilities, goal)

    def _move(self, targets: Targets, goal: Outcome) -> Suggestion | None:
        """Moves the atoms together, by bisection no further than it takes, in few decimals."""
        for decimals in (2, 4, 6):
            after = self._moved(targets, 1, decimals)
            if self._answer(after) != goal:
                continue
            too_little, enough = 0.0, 1.0
            while enough - too_little > 10**-decimals / 2:
                share = (too_little + enough) / 2
                trial = self._moved(targets, share, decimals)
                if self._answer(trial) == goal:
                    enough, after = share, trial
                else:
                    too_little = share
            return Suggestion(self.before, after, goal)
        return None

    def _moved(self, targets: Targets, share: float, decimals: int) -> dict[str, float]:
        """Moves each target atom by `share` of its way to 0 or 1, without quite reaching either."""
        moved = {}
        for atom, holds in targets.items():
            old, end = self.before[atom], abs(holds - 10**-decimals)
            new = round(old + share * (end - old), decimals)
            if (new > old) if holds else (new < old):
                moved[atom] = new
        return moved

    def _answer(self, changes: Mapping[str, float]) -> Outcome:
        values = {**self.before, **changes}
        if self.calibrator:
            calibrated = self.calibrator(np.array(list(values.values())))
            values = dict(zip(values, calibrated.tolist(), strict=True))
        return self.problem.answer(values, self.inference)


def _distance(suggestion: Suggestion) -> float:
    return sum(abs(new - suggestion.before[atom]) for atom, new in suggestion.after.items())
