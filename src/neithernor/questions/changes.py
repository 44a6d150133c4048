"""A small change of evidence that changes a result's answer, as a person can type it in."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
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
    problem = problem_of(result.asked)
    search = _ChangeSearch(result, problem)
    if goal is not None:
        found = search.correcting_labels(goal)
        return found or search.typed(problem.flip_to(search.probabilities, goal, search.inference))
    flip = result.flip
    return search.typed(EvidenceChange(flip.probabilities, flip.valid)) if flip else None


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


@dataclass
class _ChangeSearch:
    result: Result
    problem: Problem

    @cached_property
    def probabilities(self) -> dict[str, float]:
        return {atom.text: atom.probability for atom in self.result.atoms}

    @cached_property
    def calibrator(self) -> Calibrator | None:
        """What typed scores go through. Without one, they are taken as probabilities."""
        stored = self.result.calibrator
        return _CALIBRATOR.validate_python(stored) if stored else None

    @cached_property
    def before(self) -> dict[str, float]:
        if self.calibrator:
            return {atom.text: atom.score for atom in self.result.atoms}
        return self.probabilities

    @cached_property
    def inference(self) -> Inference:
        """The first results that were saved do not name theirs."""
        if self.result.inference:
            return self.result.inference
        marginal = self.problem.answer(self.probabilities, "marginal")
        return "marginal" if marginal == self.result.valid else "ilp"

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

    def correcting_labels(self, goal: Outcome) -> Suggestion | None:
        """Moves one wrong atom, or else all of them, or else those and the atoms that decide."""
        wrong = wrong_atoms(self.result)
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
            after = dict(self._moved(targets, 1, decimals))
            if self._answer(after) != goal:
                continue
            too_little, enough = 0.0, 1.0
            while enough - too_little > 10**-decimals / 2:
                share = (too_little + enough) / 2
                trial = dict(self._moved(targets, share, decimals))
                if self._answer(trial) == goal:
                    enough, after = share, trial
                else:
                    too_little = share
            return Suggestion(self.before, after, goal)
        return None

    def _moved(self, targets: Targets, share: float, decimals: int) -> Iterator[tuple[str, float]]:
        """Each atom's value after that share of its way, stopping one last digit short of it."""
        for atom, holds in targets.items():
            old, end = self.before[atom], abs(holds - 10**-decimals)
            new = round(old + share * (end - old), decimals)
            if (new > old) if holds else (new < old):
                yield atom, new

    def _answer(self, changes: Mapping[str, float]) -> Outcome:
        values = {**self.before, **changes}
        if self.calibrator:
            calibrated = self.calibrator(np.array(list(values.values())))
            values = dict(zip(values, calibrated.tolist(), strict=True))
        return self.problem.answer(values, self.inference)


def _distance(suggestion: Suggestion) -> float:
    return sum(abs(new - suggestion.before[atom]) for atom, new in suggestion.after.items())
