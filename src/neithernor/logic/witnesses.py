"""Finds statuses that make formulas true, where some atoms bear on each other."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import accumulate, product

from oxidd.bdd import BDDFunction

from neithernor.logic.compilation import DiagramBuilder
from neithernor.logic.formula import Formula
from neithernor.logic.shape import Shape, node_of

Statuses = Mapping[str, bool]


class WitnessSearch:
    """Conflicts between two atoms are built into the decision diagram, so it grows with the cases
    that can occur, not with every assignment. Larger conflicts are ruled out as they are met."""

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
        order: list[str] = []
        for atom, own in conflicts.items():
            linked = {earlier for earlier, _, _ in own}
            places = (at for at, one in enumerate(order) if one in linked)
            order.insert(max(places, default=len(order)) + 1, atom)
        self._builder = builder = DiagramBuilder(
            Shape(len(atoms), (), (), "any"), [numbers[atom] for atom in order]
        )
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
        """Statuses that make all the formulas true, with none to spare. None if there are none."""
        wanted = self._builder.all_of(list(map(self._function, formulas)), self._builder.true)
        while (left := wanted & self._possible).satisfiable():
            statuses = {}
            for atom in self._numbers:
                statuses[atom] = not (left & self._literal(atom, False)).satisfiable()
                left &= self._literal(atom, statuses[atom])
            statuses = self._sufficient(statuses, wanted)
            if self._is_possible(statuses):
                return statuses
            for atom in list(statuses):
                rest = {other: holds for other, holds in statuses.items() if other != atom}
                if not self._is_possible(rest):
                    statuses = rest
            conflict = [self._literal(*pair) for pair in statuses.items()]
            self._possible &= ~self._builder.all_of(conflict, self._builder.true)
        return None

    def _sufficient(self, statuses: Statuses, wanted: BDDFunction) -> dict[str, bool]:
        """Drops each status that `wanted` does not need, the last first."""
        literals = [self._literal(*pair) for pair in statuses.items()]
        before = accumulate(literals, self._builder.both, initial=self._builder.true)
        kept, otherwise = {}, ~wanted
        for atom, literal, earlier in reversed(list(zip(statuses, literals, before, strict=False))):
            if (earlier & otherwise).satisfiable():
                kept[atom] = statuses[atom]
                otherwise &= literal
        return dict(reversed(kept.items()))

    def _literal(self, atom: str, holds: bool) -> BDDFunction:
        function = self._builder.variables[self._numbers[atom]]
        return function if holds else ~function
