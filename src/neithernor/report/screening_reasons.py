"""What the rule says of a saved decision: the atoms that decide it, and what would change it."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from neithernor.errors import RunError
from neithernor.logic.formula import Formula
from neithernor.logic.modes import Inference
from neithernor.logic.partial import Remainder, remainder
from neithernor.parsing.rule_sections import UNSURE
from neithernor.pipeline.deciding import Decider
from neithernor.report.screened_rows import SavedDecision

ROUNDING = 0.05
"""How far a saved probability may be from the rule's, since spreadsheets round."""
Change = tuple[str, dict[str, float]]
"""Another answer, with the atoms' probabilities that would give it."""


class RuleExplainer:
    """A table holds no thresholds, but its decisions show how they were made."""

    def __init__(self, formula: Formula, saved: Sequence[SavedDecision], may_be_cut: bool) -> None:
        """`may_be_cut` says that the run is known to have cut the probability at a threshold."""
        self.atoms, self._decider = formula.atoms, Decider(formula, formula.atoms)
        self._remainder = lru_cache(maxsize=4096)(lambda known: remainder(formula, dict(known)))
        whole = [one for one in saved if self._evidence(one)]
        self._check(whole)
        chances = [(one.decision, one.probability or 0) for one in whole]
        self._lowest_yes = min((p for word, p in chances if word == "yes"), default=None)
        self._highest_no = max((p for word, p in chances if word == "no"), default=None)
        self._inference: Inference | None = None
        if not may_be_cut and all((one.decision == "yes") == self.value(one) for one in whole):
            self._inference = "ilp"  # which, as the default does, takes each atom's likelier side
        elif all(word == ("yes" if p >= 0.5 else "no") for word, p in chances):
            self._inference = "marginal"

    def left(self, statuses: Mapping[str, bool]) -> Remainder:
        return self._remainder(tuple(statuses.items()))

    def value(self, saved: SavedDecision) -> bool | None:
        return self.left(saved.statuses).value

    def deciding(self, saved: SavedDecision, holds: bool) -> Mapping[str, bool]:
        return self._decider.reasons([(saved.atoms or {})[atom] for atom in self.atoms], holds)

    def change(self, saved: SavedDecision) -> Change | None:
        """None if an atom is unknown, or if it would take a change in one that is certain."""
        if not (evidence := self._evidence(saved)):
            return None
        if not (inference := self._inference):
            return self._change_across_threshold(saved.decision, evidence)
        problem, is_yes = self._decider.problem, saved.decision == "yes"
        if saved.label not in (None, saved.decision):  # worth the longer search
            found = problem.flip_to(evidence, () if is_yes else (0,), inference)
        else:
            found = problem.explain(evidence, problem.solve(evidence, inference), inference).flip
        if not found or not all(0 < evidence[atom] < 1 for atom in found.probabilities):
            return None
        other = "no" if inference == "marginal" else f"no or {UNSURE}"
        changes = problem.rounded(evidence, found, inference).probabilities
        return (other if is_yes else "yes", changes) if changes else None

    def _change_across_threshold(self, decision: str, evidence: dict[str, float]) -> Change | None:
        """Moves one atom as far as the nearest row that got the other answer."""
        answer, goal = ("no", self._highest_no) if decision == "yes" else ("yes", self._lowest_yes)
        row = np.array([list(evidence.values())])
        slopes = dict(zip(evidence, self._decider.slopes(row)[0].tolist(), strict=True))
        uncertain = [atom for atom in evidence if 0 < evidence[atom] < 1 and slopes[atom]]
        if goal is None or not uncertain:
            return None
        gap = goal - self._decider.probabilities(row)[0]
        for atom in sorted(uncertain, key=lambda atom: -abs(slopes[atom])):
            step = gap / slopes[atom]
            hundredths = (np.ceil if step > 0 else np.floor)(100 * (evidence[atom] + step))
            if 0 < hundredths < 100 and (gap > 0) == (answer == "yes"):
                return answer, {atom: float(hundredths) / 100}
        return None

    def _evidence(self, saved: SavedDecision) -> dict[str, float] | None:
        """None unless each of the rule's atoms is known."""
        known = {a: p for a in self.atoms if (p := (saved.atoms or {}).get(a)) is not None}
        return known if len(known) == len(self.atoms) and saved.probability is not None else None

    def _check(self, whole: Sequence[SavedDecision]) -> None:
        evidence = np.array([list((self._evidence(one) or {}).values()) for one in whole])
        for one, chance in zip(
            whole, self._decider.probabilities(evidence) if whole else (), strict=True
        ):
            if abs(chance - (one.probability or 0)) > ROUNDING:
                raise RunError(
                    f"{one.row.row.origin}: the saved probability is {one.probability:.2f}, and "
                    f"this --rule gives {chance:.2f}. Give the one that it was screened with"
                )
