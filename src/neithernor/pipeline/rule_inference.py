"""Inference for a table's rows, which share their rules and so go through them together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from neithernor.calibration.profile import RAW, Profile, Thresholds
from neithernor.logic.engine import Floats
from neithernor.parsing.rules import Rules
from neithernor.pipeline.case import Case, Decision, Verdict, Verdicts
from neithernor.pipeline.deciding import EXACT, Decider
from neithernor.records.setup import Decide

DRAWS = 400
# With no profile, a score is as likely to be near either end as anywhere between.
UNKNOWN_QUANTILES = (0.0, 0.05, 0.5, 0.95, 1.0)


class RuleInference:
    """The step that decides every rule. An atom that was not asked counts at its mean."""

    def __init__(self, rules: Rules, profile: Profile | None, decide: Decide | None) -> None:
        self._rules, self._cautious = rules, decide == "cautious"
        fitted = profile or RAW
        cuts_at_half = decide == "likelier" or (profile and decide != "confident")
        default = Thresholds() if cuts_at_half else None
        self.deciders = [
            Decider(
                formula,
                list(rules.atoms),
                fitted.thresholds.get(str(rules.worded(name)), default),
                cautious=self._cautious,
            )
            for name, formula in rules.formulas.items()
        ]
        fits = map(fitted.atoms.get, rules.atoms.values())
        self.draws = np.column_stack(
            [_draws(fit.quantiles if fit else UNKNOWN_QUANTILES) for fit in fits]
        )
        """Rising draws from each atom's distribution, in a column for each."""
        self._means: Floats = self.draws.mean(0)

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
        left = {atom for one in self.deciders for atom in one.remainder(verdict, EXACT).atoms}
        return [a for a in verdict.case.atoms if a in left and a not in verdict.evidence]

    def results(self, decisions: Sequence[Decision]) -> dict[str, Decision]:
        """The decisions by rule name. Outcomes give one decision, whose name is empty."""
        by_rule = dict(zip(self._rules.formulas, decisions, strict=True))
        return {"": self._first_outcome(by_rule)} if self._rules.outcomes else by_rule

    def _first_outcome(self, by_name: Mapping[str, Decision]) -> Decision:
        """One decision from those of the outcomes, each of which says whether it wins."""
        thresholds, decisions = self.deciders[0].thresholds, by_name.values()
        name = max(by_name, key=lambda n: (by_name[n].answer == "yes", by_name[n].probability))
        best = by_name[name]
        wins = best.answer == "yes"
        if thresholds == Thresholds() and all(d.bounds[0] == d.bounds[1] for d in decisions):
            # Of three or more, the likeliest may be under one half.
            wins = best.probability >= 1 - sum(one.probability for one in decisions)
        earlier = takewhile(lambda one: one is not best, decisions)
        doubted = [one for one in earlier if self._cautious and one.answer != "no"]
        if wins and not doubted:
            deciding = best.deciding if best.answer == "yes" else {}
            return replace(best, answer=name, deciding=deciding)
        still_open = (one for one in decisions if one in doubted or not one.deciding or thresholds)
        missing = tuple(dict.fromkeys(atom for one in still_open for atom in one.missing))
        cause = next((one.unreadable for one in decisions if one.unreadable), None)
        return replace(best, answer="unsure", deciding={}, missing=missing, unreadable=cause)


def _draws(quantiles: Sequence[float]) -> Floats:
    return np.interp(np.linspace(0, 1, DRAWS), np.linspace(0, 1, len(quantiles)), quantiles)
