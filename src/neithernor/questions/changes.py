"""The smallest change of evidence for a result, rounded so that a person can type it in."""

from typing import Any, cast

from neithernor.logic.inference import EvidenceChange, Problem
from neithernor.logic.modes import Inference
from neithernor.parsing.operators import parse_formula
from neithernor.records.result import Asked, Result


def smallest_change(result: Result, goal: tuple[int, ...] | None = None) -> EvidenceChange | None:
    """One that gives `goal`, or with none, any other answer."""
    problem = problem_of(result.asked)
    evidence = {atom.text: atom.probability for atom in result.atoms}
    inference: Inference = result.inference or (
        "marginal" if problem.solve(evidence, "marginal").valid == result.valid else "ilp"
    )
    if goal is None:
        flip = EvidenceChange(result.flip.probabilities, result.flip.valid) if result.flip else None
    else:
        flip = problem.flip_to(evidence, goal, inference)
    return flip and problem.rounded(evidence, flip, inference)


def problem_of(asked: Asked) -> Problem:
    options, constraints = (
        tuple(map(parse_formula, part)) for part in (asked.formulas, asked.constraints)
    )
    return Problem(options, constraints, cast(Any, asked.expect))
