"""Lazy mode: which atom to ask next, and when the rest no longer matter."""

import numpy as np

from neithernor.logic.engine import Floats
from neithernor.pipeline.case import Case, Verdict
from neithernor.pipeline.deciding import Decider
from neithernor.pipeline.rule_inference import DRAWS, RuleInference

# A row stops once the atoms not asked would change a decision in no more of the draws than this.
TOLERANCE = 9 / DRAWS


class LazyPlanner:
    """Picks the next atom by simulating the unasked ones from their fitted distributions."""

    def __init__(self, inference: RuleInference) -> None:
        draws = inference.draws
        self._inference, self._rising, self._spreads = inference, draws, draws.std(0)
        self._shuffled = np.random.default_rng(0).permuted(draws, axis=0)

    def __call__(self, verdict: Verdict[Case]) -> list[str]:
        """The atom that the row's open decisions vary with most, if any is open."""
        candidates, known = self._inference.open_atoms(verdict), verdict.probabilities
        simulated = np.where(np.isnan(known), self._shuffled, known)
        open_rules = [
            one for one in self._inference.deciders if self._is_open(one, verdict, simulated)
        ]
        if not (candidates and open_rules):
            return []
        influence = sum(np.abs(one.slopes(simulated)).mean(0) for one in open_rules) * self._spreads
        return [max(candidates, key=lambda atom: influence[verdict.case.atoms.index(atom)])]

    def _is_open(self, decider: Decider, verdict: Verdict[Case], independent: Floats) -> bool:
        known = verdict.probabilities
        if decider.cautious or not decider.thresholds or any(verdict.unknown):
            return not decider.is_settled(verdict)  # the probability alone does not decide
        if np.isnan(known[decider.columns]).all():
            return True
        expected = self._inference.filled(known[None])
        answer = decider.answers(decider.probabilities(expected))
        # Atoms may also rise and fall together, as those of a rule that seldom holds often do.
        aligned = np.where(decider.slopes(expected) >= 0, self._rising, self._rising[::-1])
        return any(
            (decider.answers(decider.probabilities(draws)) != answer).mean() > TOLERANCE
            for draws in (independent, np.where(np.isnan(known), aligned, known))
        )
