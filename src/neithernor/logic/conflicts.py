"""The error for a problem that no assignment solves, naming the constraints at fault."""

from collections.abc import Sequence

import numpy as np
from oxidd.bdd import BDDFunction
from scipy.optimize import Bounds, LinearConstraint, milp

from neithernor.errors import RowError
from neithernor.logic.compilation import DiagramBuilder
from neithernor.logic.formula import Formula
from neithernor.logic.shape import Shape

_ROUNDS = 60


def impossible(shape: Shape, constraints: Sequence[Formula], atom_order: Sequence[int]) -> RowError:
    builder = DiagramBuilder(atom_order, shape.options)
    parts = [builder.function(node) for node in shape.constraints]
    cause = f"No assignment of the atoms leaves {shape.expected} valid"
    remedy = "allow any number of valid options with --expect any"
    if not builder.all_of(parts).satisfiable():
        conflict = _name(_smallest_conflict(builder, parts, builder.true), constraints)
        return RowError(f"These constraints cannot all hold: {conflict}. Change or remove one.")
    expectation = builder.expectation(shape.valid_counts)
    if not expectation.satisfiable():
        return RowError(f"{cause}. Check for repeated or contradictory options, or {remedy}.")
    conflict = _name(_smallest_conflict(builder, parts, expectation), constraints)
    return RowError(f"{cause} under these constraints: {conflict}. Change one, or {remedy}.")


def _name(conflict: list[int], constraints: Sequence[Formula]) -> str:
    return "; ".join(f"({index + 1}) {constraints[index]}" for index in conflict)


def _smallest_conflict(
    builder: DiagramBuilder, parts: list[BDDFunction], given: BDDFunction
) -> list[int]:
    """An implicit hitting set search: a conflict has a member outside each consistent set.

    If that takes too long, the result is a conflict from which nothing can be dropped.
    """
    outsiders: list[list[int]] = []
    chosen: list[int] | None = []
    while chosen is not None and len(outsiders) < _ROUNDS:
        consistent = builder.all_of([parts[index] for index in chosen], given)
        if not consistent.satisfiable():
            return chosen
        outsiders.append([])
        for index, part in enumerate(parts):
            if (grown := builder.both(consistent, part)).satisfiable():
                consistent = grown
            else:
                outsiders[-1].append(index)
        chosen = _smallest_hitting_set(outsiders, len(parts))
    return builder.minimal_conflict(dict(enumerate(parts)), given)


def _smallest_hitting_set(sets: list[list[int]], size: int) -> list[int] | None:
    """The fewest numbers below `size` that include one from each set. None if HiGHS gives up."""
    members = np.array([np.isin(range(size), one) for one in sets], float)
    result = milp(
        np.ones(size),
        constraints=LinearConstraint(members, lb=1),
        integrality=np.ones(size, dtype=int),
        bounds=Bounds(0, 1),
        options={"mip_rel_gap": 0, "time_limit": 1.0},
    )
    solved = result.status == 0 and result.x is not None
    return np.flatnonzero(np.asarray(result.x) > 0.5).tolist() if solved else None
