"""Decides a rule for a row, from the evidence on its atoms."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from neithernor.calibration.profile import Thresholds
from neithernor.errors import RowError, RunError
from neithernor.logic.engine import Floats
from neithernor.logic.formula import Formula
from neithernor.logic.inference import Problem
from neithernor.logic.partial import Remainder, probability_bounds, remainder
from neithernor.pipeline.case import Case, Decision, Verdict, Verdicts

Answer = Literal["yes", "no", "unsure"]
DECISIONS: tuple[Answer, ...] = ("no", "unsure", "yes")
Statuses = tuple[bool | None, ...]
"""For each of a rule's atoms: true, false, or None if it is open."""
LIKELIER, CONFIDENT, CLEAR, EXACT = 0.5, 0.2, 0.05, 0.0
"""Limits of doubt: an atom counts as true or false if the opposite is at most this likely."""
_ANSWERS: dict[bool | None, Answer] = {False: "no", None: "unsure", True: "yes"}
_HOLDS = (0,)
_ROUNDING = 1e-12


class Decider:
    """Decides one rule. Its matrices have a column for each of `atoms`, the rule's and others."""

    def __init__(
        self,
        formula: Formula,
        atoms: Sequence[str],
        thresholds: Thresholds | None = None,
        *,
        cautious: bool = False,
    ) -> None:
        """With no `thresholds`, the atoms' statuses decide, and `no` needs confident ones."""
        try:
            self.problem = Problem((formula,), expect="any")
            self.problem.check()
        except RowError as error:
            raise RunError(f"the rule: {error}") from None
        self.formula, self.cautious = formula, cautious
        self.thresholds = thresholds
        self.columns = np.array([atoms.index(atom) for atom in formula.atoms])
        # A million rows have few distinct statuses.
        self._remainder = lru_cache(maxsize=4096)(self._find_remainder)
        self._reasons = lru_cache(maxsize=4096)(self._find_reasons)
        self._most_useful = lru_cache(maxsize=4096)(self._rank_open_atoms)

    def probabilities(self, atoms: Floats) -> Floats:
        return self.problem.outcome_probability(atoms[:, self.columns], _HOLDS)[0]

    def slopes(self, atoms: Floats) -> Floats:
        """How much the rule's probability moves with each atom's."""
        _, own = self.problem.outcome_probability(atoms[:, self.columns], _HOLDS)
        slopes = np.zeros_like(atoms)
        slopes[:, self.columns] = own
        return slopes

    def answers(self, probabilities: Floats) -> NDArray[np.intp]:
        """The answer that the thresholds give for each probability, as an index into DECISIONS."""
        limits = self.thresholds or Thresholds()
        return np.digitize(probabilities, [limits.no_below, limits.yes_from])

    def remainder(self, verdict: Verdict[Case], doubt: float) -> Remainder:
        """What is left of the rule, given the atoms that are within that limit of doubt."""
        return self._remainder(self._statuses(verdict, doubt))

    def __call__(
        self, verdicts: Verdicts, atoms: Floats, unknown: NDArray[np.bool_]
    ) -> list[Decision]:
        chances = self.probabilities(atoms)
        bounds = np.column_stack([chances, chances])
        if (rows := unknown[:, self.columns].any(1)).any():
            own = np.ix_(rows, self.columns)
            bounds[rows] = probability_bounds(self.formula, atoms[own], unknown[own])
        lowest, highest = self.answers(bounds).T
        answers = np.where(lowest == highest, lowest, DECISIONS.index("unsure")).tolist()
        return [
            self._decide(verdict, DECISIONS[answer], chance, (low, high))
            for verdict, answer, chance, (low, high) in zip(
                verdicts, answers, chances.tolist(), bounds.tolist(), strict=True
            )
        ]

    def _decide(
        self, verdict: Verdict[Case], answer: Answer, chance: float, bounds: tuple[float, float]
    ) -> Decision:
        statuses = self._statuses(verdict, LIKELIER)
        value = self._remainder(statuses).value
        is_exact = self.remainder(verdict, EXACT).value is not None
        if is_exact or not self.thresholds:
            answer = _ANSWERS[value]
        useful = self._useful_atoms(verdict, statuses, bounds) if answer == "unsure" else ()
        if answer == "no" and not is_exact and (self.cautious or not self.thresholds):
            firm = self._refuting_statuses(verdict)
            if self._remainder(firm).value is False:
                statuses = firm
            else:
                answer, useful = "unsure", self._most_useful(firm)
        missing = tuple(atom for atom in useful if _is_fact(verdict, atom))
        if value is None or answer == _ANSWERS[not value]:
            causes = (found.unreadable for found in verdict.evidence.values())
            cause = next(filter(None, causes), None) if answer == "unsure" else None
            return Decision(answer, chance, bounds, {}, missing, cause)
        own = zip(statuses, verdict.probabilities[self.columns].tolist(), strict=True)
        known = [None if status is None else p for status, p in own]
        return Decision(answer, chance, bounds, self.reasons(known, value), missing)

    def _useful_atoms(
        self, verdict: Verdict[Case], statuses: Statuses, bounds: tuple[float, float]
    ) -> Sequence[str]:
        """The atoms that leave the rule open, or else unknown ones that move its probability."""
        if self._remainder(statuses).value is None or bounds[0] >= bounds[1]:
            return self._most_useful(statuses)
        unknown = {atom for atom, found in verdict.evidence.items() if found.is_unknown}
        ranked = self._most_useful(self._statuses(verdict, EXACT))
        return [atom for atom in ranked if atom in unknown]

    def reasons(self, chances: Sequence[float | None], holds: bool) -> dict[str, bool]:
        """The fewest of the formula's known atoms that give it that value, with their statuses."""
        # Rounded to tenths, the order of strength survives, and the cache serves most rows.
        return self._reasons(
            tuple(None if p is None else min(int(p * 10), 9) for p in chances), holds
        )

    def is_settled(self, verdict: Verdict[Case]) -> bool:
        """Whether the answer stays the same, whatever the atoms not yet asked turn out to be."""
        if self._remainder(self._refuting_statuses(verdict)).value is False:
            return True
        return bool(self.remainder(verdict, CLEAR if self.thresholds else LIKELIER).value)

    def _refuting_statuses(self, verdict: Verdict[Case]) -> Statuses:
        """The statuses of the atoms that are certain enough to justify a `no`."""
        if not (self.cautious or self.thresholds):
            return self._statuses(verdict, CONFIDENT)
        is_whole = all(all(claim.columns) for claim in verdict.case.claims.values())
        is_guessed = any(found.by_student for found in verdict.evidence.values())
        return self._statuses(verdict, CLEAR if is_whole and not is_guessed else EXACT)

    def _statuses(self, verdict: Verdict[Case], doubt: float) -> Statuses:
        statuses: list[bool | None] = []
        chances = verdict.probabilities[self.columns].tolist()
        for atom, chance in zip(self.formula.atoms, chances, strict=True):
            if not (found := verdict.evidence.get(atom)) or found.is_unknown:
                statuses.append(None)
                continue
            opposite = min(chance, 1 - chance)
            if found.unstated:  # The probability counts half of that chance on each side.
                is_firm = doubt > 0 and opposite - found.unstated / 2 <= doubt
            else:
                is_firm = opposite <= doubt + _ROUNDING
            statuses.append(chance >= 0.5 if is_firm else None)
        return tuple(statuses)

    def _find_remainder(self, statuses: Statuses) -> Remainder:
        return remainder(self.formula, dict(zip(self.formula.atoms, statuses, strict=True)))

    def _find_reasons(self, tenths: tuple[int | None, ...], holds: bool) -> dict[str, bool]:
        known = dict(zip(self.formula.atoms, tenths, strict=True))
        evidence = {atom: 0.5 if n is None else (n + 0.5) / 10 for atom, n in known.items()}
        reasons = self.problem.reasons(evidence, _HOLDS if holds else ())
        return {atom: status for atom, status in reasons.items() if known[atom] is not None}

    def _rank_open_atoms(self, statuses: Statuses) -> tuple[str, ...]:
        """Orders the atoms that still matter by how often each would change the rule's value."""
        even = np.array([[0.5 if status is None else status for status in statuses]], float)
        slopes = self.problem.outcome_probability(even, _HOLDS)[1][0]
        influence = dict(zip(self.formula.atoms, np.abs(slopes).round(12), strict=True))
        matter = self._remainder(statuses).atoms
        return tuple(sorted((a for a in influence if a in matter), key=lambda a: -influence[a]))


def _is_fact(verdict: Verdict[Case], atom: str) -> bool:
    """Whether its evidence allows that the row does not state it."""
    found = verdict.evidence.get(atom)
    return bool(found and found.unstated > 0 and not found.unreadable)
