"""The smallest change of evidence that changes an answer. Each one is checked by solving again."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from neithernor.logic.engine import InferenceEngine, Outcome, World, linear_gains, log_odds_gains
from neithernor.logic.enumeration import TruthTable

Changed = tuple[list[float], Outcome]
"""Every atom's probability after the change, and the new answer."""

MARGIN = 1e-6
"""How far past a tie a change goes."""
_ROUNDS = 12
_PROGRAMS = 32
_FEW_ATOMS = 6


@dataclass
class FlipSearch:
    """Looks for a change of `p` that takes the answer `towards` an outcome, or away from it."""

    engine: InferenceEngine
    answer: Callable[[list[float]], Outcome]
    p: list[float]
    outcome: Outcome
    towards: bool
    rival: World
    """The best world that has a wanted answer."""

    def for_program(self) -> Changed:
        changed = self._weaken_greedily()
        if isinstance(self.engine, TruthTable):
            return self._cheapest(self.engine, changed)
        return changed

    def for_marginal(self) -> Changed | None:
        """Tries moving one atom, and then several together."""
        p, rival, atoms = self.p, self.rival.holds, range(len(self.p))
        if self.towards:
            opposing = sorted(atoms, key=lambda atom: -abs(rival[atom] - p[atom]))
            counts = sorted({*range(2, min(len(p), _FEW_ATOMS) + 1), len(p)})
            found = [self._move_one(self._changes_that_catch_up())]
            found += [self._move_together(opposing[:count]) for count in counts]
            return min(filter(None, found), key=self._size, default=None)
        if single := self._move_one(self._changes_that_lose_the_lead()):
            return single
        own = self.engine.best(log_odds_gains(p), within=self.outcome)
        assert own
        differing = [atom for atom in atoms if own.holds[atom] != rival[atom]]
        return self._move_together(differing) or self._move_together(atoms)

    def _is_wanted(self, answer: Outcome) -> bool:
        return (answer == self.outcome) == self.towards

    def _size(self, changed: Changed) -> float:
        return float(np.abs(np.subtract(changed[0], self.p)).sum())

    def _weaken_greedily(self) -> Changed:
        """Weakens the evidence against the rival until it has passed each world that leads it."""
        p, rival = list(self.p), self.rival
        signs = [1 if holds else -1 for holds in rival.holds]
        for _ in range(_ROUNDS):
            leader = self.engine.best(linear_gains(p))
            assert leader
            if self._is_wanted(leader.valid):
                return p, leader.valid
            against = {
                atom: sign * (0.5 - p[atom])
                for atom, sign in enumerate(signs)
                if leader.holds[atom] != rival.holds[atom]
            }
            lead = sum(against.values())
            for atom in sorted(against, key=lambda atom: -against[atom]):
                if against[atom] > -MARGIN / 2 and lead > -MARGIN / 2:
                    step = min(lead, against[atom])
                    p[atom] += signs[atom] * (step + MARGIN)
                    lead -= step if step == against[atom] else step + MARGIN
        # With no evidence against it, the rival is the best of all assignments.
        agreeing = zip(p, signs, strict=True)
        p = [q if sign * (q - 0.5) > MARGIN / 2 else 0.5 + sign * MARGIN for q, sign in agreeing]
        return p, rival.valid

    def _cheapest(self, table: TruthTable, changed: Changed) -> Changed:
        """Looks for a smaller change, with a linear program for each of the nearest rivals."""
        span, evidence = table.spans[self.outcome], np.array(self.p)
        inside, outside = table.statuses[span], np.delete(table.statuses, span, axis=0)
        own, rivals = (outside, inside) if self.towards else (inside, outside)
        own_scores, rival_scores = own.dot(evidence - 0.5), rivals.dot(evidence - 0.5)
        # No rival can win for less than the amount by which it trails the best world.
        floors = own_scores.max() - rival_scores
        size, slack = self._size(changed), 2 * len(evidence) * MARGIN
        for row in np.argsort(floors, kind="stable")[:_PROGRAMS]:
            if floors[row] > size - slack:
                break
            from scipy.optimize import linprog

            rival = rivals[row]
            result = linprog(
                np.ones(len(evidence)),
                A_ub=-np.abs(own - rival),
                b_ub=rival_scores[row] - own_scores - MARGIN,
                bounds=[(0, room) for room in np.abs(rival - evidence) * (1 - MARGIN)],
            )
            if result.x is not None and result.x.sum() < size - slack:
                moved = (evidence + (2 * rival - 1) * result.x.clip(0)).tolist()
                if self._is_wanted(answer := self.answer(moved)):
                    changed, size = (moved, answer), result.x.sum()
        return changed

    def _changes_that_catch_up(self) -> list[tuple[int, float]]:
        """The nearest few values of single atoms at which the outcome draws level with the rest."""
        leads, slopes = self.engine.leads(self.p, self.outcome)
        with np.errstate(all="ignore"):
            steps = (-leads[:, None] / slopes)[leads < 0]
        if not len(steps):  # It lost a tie.
            steps = np.zeros((1, len(self.p)))
        needed = steps[np.abs(steps).argmax(axis=0), range(len(self.p))]
        points = [
            (atom, float(self.p[atom] + needed[atom] + side * MARGIN))
            for atom in np.argsort(np.abs(needed), kind="stable").tolist()
            for side in (-1, 1)
            if side * needed[atom] >= 0
        ]
        return [point for point in points if 0 < point[1] < 1][: 4 * _FEW_ATOMS]

    def _changes_that_lose_the_lead(self) -> list[tuple[int, float]]:
        """The nearest few values of single atoms at which a rival draws level with the outcome."""
        leads, slopes = self.engine.leads(self.p, self.outcome)
        with np.errstate(all="ignore"):
            steps = -leads[:, None] / slopes
            ties = steps + self.p
            room = np.where(slopes < 0, 1 - ties, ties)
            values = ties - np.sign(slopes) * np.minimum(MARGIN, room / 2)
            usable = (room > 1e-12) & (values > 0) & (values < 1)
            usable &= np.abs(slopes) > 1e-9 * np.abs(slopes).max()  # Less is rounding noise.
        sizes = np.where(usable, np.abs(steps), np.inf).round(9)
        rivals = sizes.argmin(axis=0)
        atoms = np.argsort(sizes.min(axis=0), kind="stable")[:4].tolist()
        return [(one, float(values[rivals[one], one])) for one in atoms if usable[:, one].any()]

    def _move_one(self, changes: Iterable[tuple[int, float]]) -> Changed | None:
        """The first of these changes, each to one atom, that gives a wanted answer."""
        for atom, value in changes:
            changed = [*self.p[:atom], value, *self.p[atom + 1 :]]
            if self._is_wanted(answer := self.answer(changed)):
                return changed, answer
        return None

    def _move_together(self, atoms: Sequence[int]) -> Changed | None:
        """Moves the atoms towards the rival's statuses, by bisection no further than it takes."""
        found, low, high = None, 0.0, 1 - MARGIN
        share = high
        for _ in range(_ROUNDS):
            changed = list(self.p)
            for atom in atoms:
                changed[atom] += share * (self.rival.holds[atom] - self.p[atom])
            if self._is_wanted(answer := self.answer(changed)):
                found, high = (changed, answer), share
            elif found:
                low = share
            else:
                break
            share = (low + high) / 2
        return found
