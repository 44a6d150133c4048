"""Evaluates a formula of which only some atoms are known."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neithernor.logic.compilation import Branch, compile_worlds
from neithernor.logic.engine import Floats
from neithernor.logic.formula import Formula
from neithernor.logic.inference import Problem


class Remainder(NamedTuple):
    value: bool | None
    """None unless every way of filling in the unknown atoms gives the same value."""
    atoms: frozenset[str] = frozenset()
    """The unknown atoms that can still change the value."""


def remainder(formula: Formula, known: Mapping[str, bool | None]) -> Remainder:
    """Restricts the decision diagram to the known atoms, which is exact even if atoms repeat."""
    statuses = [*map(known.get, formula.atoms), True]  # the last variable is the formula's value
    numbers: dict[Branch, int] = {}
    reduced = [0, 1]  # for each node, its number in the reduced diagram
    for variable, high, low in _branches(formula):
        branch = Branch(variable, reduced[high], reduced[low])
        if statuses[variable] is None and branch.if_true != branch.if_false:
            reduced.append(numbers.setdefault(branch, len(numbers) + 2))
        else:
            reduced.append(branch.if_true if statuses[variable] else branch.if_false)
    if (root := reduced[-1]) < 2:
        return Remainder(bool(root))
    reached, atoms = {root}, set()
    for branch, number in reversed(numbers.items()):
        if number in reached:
            reached |= {branch.if_true, branch.if_false}
            atoms.add(formula.atoms[branch.variable])
    return Remainder(None, frozenset(atoms))


def probability_bounds(formula: Formula, p: Floats, unknown: NDArray[np.bool_]) -> Floats:
    """For each row, the formula's lowest and highest probability, whatever the unknown atoms are.

    The bounds may be too wide where an unknown atom counts both for and against the formula.
    """
    bounds = [np.zeros((len(p), 2)), np.ones((len(p), 2))]
    for variable, high, low in _branches(formula):
        if variable == len(formula.atoms):
            bounds.append(bounds[high])
            continue
        chance, both = p[:, [variable]], np.stack([bounds[high], bounds[low]])
        extremes = np.column_stack([both[..., 0].min(0), both[..., 1].max(0)])
        expected = chance * both[0] + (1 - chance) * both[1]
        bounds.append(np.where(unknown[:, [variable]], extremes, expected))
    return bounds[-1]


@lru_cache(maxsize=256)
def _branches(formula: Formula) -> list[Branch]:
    return compile_worlds(Problem((formula,), expect="any").shape)[0]
