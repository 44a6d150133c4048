"""Why a problem has no world."""

from collections.abc import Sequence

from oxidd.bdd import BDDFunction

from neithernor.errors import RowError
from neithernor.logic.compilation import DiagramBuilder
from neithernor.logic.formula import Formula
from neithernor.logic.program import smallest_hitting_set
from neithernor.logic.shape import Shape

_ROUNDS = 60


def impossible(shape: Shape, constraints: Sequence[Formula], atom_order: Sequence[int]) -> RowError:
    builder = DiagramBuilder(shape, atom_order)
    parts = [builder.function(node) for node in shape.constraints]
    cause = f"No assignment of the atoms leaves {shape.expected} valid"
    remedy = "allow any number of valid options with --expect any"
    if not builder.all_of(parts, builder.true).satisfiable():
        conflict = _name(_smallest_conflict(builder, parts, builder.true), constraints)
        return RowError(f"These constraints cannot all hold: {conflict}. Change or remove one.")
    expectation = builder.expectation()
    if not expectation.satisfiable():
        return RowError(f"{cause}. Check for repeated or contradictory options, or {remedy}.")
    conflict = _name(_smallest_conflict(builder, parts, expectation), constraints)
    return RowError(f"{cause} under these constraints: {conflict}. Change one, or {remedy}.")


def _name(conflict: list[int], constraints: Sequence[Formula]) -> str:
    return "; ".join(f"({index + 1}) {constraints[index]}" for index in conflict)


def _smallest_conflict(
    builder: DiagramBuilder, parts: list[BDDFunction], given: BDDFunction
) -> list[int]:
    """Every conflict has a member outside each consistent set, so the least that do are tried."""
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
        chosen = smallest_hitting_set(outsiders, len(parts))
    return sorted(_minimal_conflict(builder, parts, given, list(range(len(parts)))))


def _minimal_conflict(
    builder: DiagramBuilder, parts: list[BDDFunction], given: BDDFunction, indices: list[int]
) -> list[int]:
    """A conflict from which nothing can be dropped, found by halving."""
    if not given.satisfiable():
        return []
    if len(indices) == 1:
        return indices

    def needed(candidates: list[int], assumed: list[int]) -> list[int]:
        background = builder.all_of([parts[index] for index in assumed], given)
        return _minimal_conflict(builder, parts, background, candidates)

    first, second = indices[: len(indices) // 2], indices[len(indices) // 2 :]
    from_second = needed(second, first)
    return needed(first, from_second) + from_second
