"""Satisfiability of formulas whose atoms may exclude each other, as comparisons do."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import product

from oxidd.bdd import BDDFunction

from neithernor.logic.compilation import DiagramBuilder
from neithernor.logic.formula import Formula
from neithernor.logic.shape import node_of

Statuses = Mapping[str, bool]


class WitnessSearch:
    """Finds a case in which some formulas hold, among those that `is_possible` allows.

    Conflicts between two atoms are built into the decision diagram, so it grows with the cases
    that can occur, not with every assignment. Larger conflicts are ruled out as they are met.
    """

    def __init__(
        self,
        atoms: Sequence[str],
        related: Iterable[tuple[str, str]],
        is_possible: Callable[[Statuses], bool],
    ) -> None:
        """`related` are the pairs that may conflict, each in the order of `atoms`."""
        self._is_possible = is_possible
        self._numbers = numbers = {atom: number for number, atom in enumerate(atoms)}
        conflicts: dict[str, list[tuple[str, bool, bool]]] = {atom: [] for atom in atoms}
        for (earlier, later), (first, second) in product(related, product((True, False), repeat=2)):
            if not is_possible({earlier: first, later: second}):
                conflicts[later].append((earlier, first, second))
        order: list[str] = []  # Atoms that conflict stay close, which keeps the diagram small.
        for atom, own in conflicts.items():
            linked = {earlier for earlier, _, _ in own}
            places = (at for at, one in enumerate(order) if one in linked)
            order.insert(max(places, default=len(order)) + 1, atom)
        self._builder = builder = DiagramBuilder([numbers[atom] for atom in order])
        for atom, own in conflicts.items():
            # An atom is free only where the earlier ones leave it open.
            holds = builder.variables[numbers[atom]]
            for earlier, first, second in own:
                given = self._literal(earlier, first)
                holds = holds & ~given if second else holds | given
            builder.variables[numbers[atom]] = holds
        self._possible = builder.true
        self._function = cache(lambda formula: builder.function(node_of(formula, numbers)))

    def __call__(self, *formulas: Formula) -> dict[str, bool] | None:
        """A minimal set of statuses that makes all the formulas true, if there is one."""
        wanted = self._builder.all_of(map(self._function, formulas))
        while (left := wanted & self._possible).satisfiable():
            statuses, literals = {}, {}
            for atom in self._numbers:
                statuses[atom] = not (left & self._literal(atom, False)).satisfiable()
                literals[atom] = self._literal(atom, statuses[atom])
                left &= literals[atom]
            needed = self._builder.minimal_conflict(literals, ~wanted)
            statuses = {atom: statuses[atom] for atom in needed}
            if self._is_possible(statuses):
                return statuses
            for atom in list(statuses):
                rest = {other: holds for other, holds in statuses.items() if other != atom}
                if not self._is_possible(rest):
                    statuses = rest
            conflict = [literals[atom] for atom in statuses]
            self._possible &= ~self._builder.all_of(conflict)
        return None

    def _literal(self, atom: str, holds: bool) -> BDDFunction:
        function = self._builder.variables[self._numbers[atom]]
        return function if holds else ~function
