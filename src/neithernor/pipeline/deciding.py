"""From the evidence on a row's atoms to a rule's decision."""

import math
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
LIKELIER, CLEAR, EXACT = 0.5, 0.05, 0.0
"""Limits of doubt: an atom has a status if its probability is that near to 0 or 1."""
_HOLDS = (0,)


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
        try:
            self.problem = Problem((formula,), expect="any")
            self.problem.check()
        except RowError as error:
            raise RunError(f"the rule: {error}") from None
        self.formula, self.cautious = formula, cautious
        self.thresholds = thresholds or Thresholds()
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
        """By the thresholds alone, as indices into DECISIONS."""
        return np.digitize(probabilities, [self.thresholds.no_below, self.thresholds.yes_from])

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
        if (settled := self.remainder(verdict, EXACT).value) is not None:
            answer = "yes" if settled else "no"
        elif answer == "no" and self.cautious and not self._is_refuted(verdict):
            answer = "unsure"
        statuses = self._statuses(verdict, LIKELIER)
        value = self._remainder(statuses).value
        if value is None or answer == ("no" if value else "yes"):
            missing = self._most_useful(statuses) if answer == "unsure" else ()
            return Decision(answer, chance, bounds, {}, missing)
        # Rounded to tenths, the order of strength survives, and the cache serves most rows.
        own = zip(statuses, verdict.probabilities[self.columns].tolist(), strict=True)
        tenths = tuple(None if status is None else min(int(p * 10), 9) for status, p in own)
        return Decision(answer, chance, bounds, self._reasons(tenths, value))

    def _is_refuted(self, verdict: Verdict[Case]) -> bool:
        is_whole = all(all(claim.columns) for claim in verdict.case.claims.values())
        return is_whole and self.remainder(verdict, CLEAR).value is False

    def _statuses(self, verdict: Verdict[Case], doubt: float) -> Statuses:
        statuses: list[bool | None] = []
        chances = verdict.probabilities[self.columns].tolist()
        for atom, chance in zip(self.formula.atoms, chances, strict=True):
            is_open = math.isnan(chance) or verdict.evidence[atom].is_unknown
            statuses.append(None if is_open or min(chance, 1 - chance) > doubt else chance >= 0.5)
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


class RuleInference:
    """Inference for rows, which share their rules and so go through them together."""

    def __init__(self, deciders: Sequence[Decider], means: Floats) -> None:
        """An atom that was not asked counts at its mean."""
        self.deciders, self._means = deciders, means

    def __call__(self, verdicts: Verdicts) -> None:
        if not verdicts:
            return
        atoms = self.filled(np.array([verdict.probabilities for verdict in verdicts]))
        unknown = np.array([verdict.unknown for verdict in verdicts])
        by_rule = [decide(verdicts, atoms, unknown) for decide in self.deciders]
        for verdict, decisions in zip(verdicts, zip(*by_rule, strict=True), strict=True):
            verdict.decisions = decisions

    def filled(self, probabilities: Floats) -> Floats:
        return np.where(np.isnan(probabilities), self._means, probabilities)

    def open_atoms(self, verdict: Verdict[Case]) -> list[str]:
        """The atoms that can still matter, given the exact evidence."""
        left = frozenset[str]().union(
            *(one.remainder(verdict, EXACT).atoms for one in self.deciders)
        )
        return [
            atom for atom in verdict.case.atoms if atom in left and atom not in verdict.evidence
        ]
