"""The policy that has a stronger judge check the atoms that are both doubtful and decisive."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from neithernor.errors import warn
from neithernor.judges.base import UNKNOWN, Evidence
from neithernor.judges.meter import Meter
from neithernor.logic.inference import Problem, Solution
from neithernor.pipeline.case import Case, Verdict, Verdicts
from neithernor.pipeline.deciding import RuleInference
from neithernor.pipeline.policies import Policy, Requests

LEAST_DOUBT = 0.05
"""An atom that is nearer to 0 or 1 is never escalated."""
MOST_CANDIDATES = 16
"""Of a case's atoms, only so many of the most doubtful are weighed in each round."""
_SURE = 0.999


@dataclass(frozen=True, kw_only=True)
class Escalation(Policy):
    """Each round asks about one atom of every case whose answer is not yet confident."""

    is_calibrated: ClassVar[bool] = False
    confidence: float
    most_claims: int | None
    meter: Meter
    rules: RuleInference | None = None
    """For rows, which are in doubt also while their decision is `unsure`."""
    _sent: set[int] = field(default_factory=set)
    """The hashes of the claims so far. One that comes again is in the cache."""

    def choose(self, verdicts: Verdicts) -> Requests:
        new = (v for v in verdicts if not any(one.by_stronger for one in v.evidence.values()))
        self.meter.usage.escalatable += len({v.case.claims[a] for v in new for a in _judged(v)})
        if self.rules:
            self.rules(verdicts)
        best = ((self._most_informative(verdict), verdict) for verdict in verdicts)
        ranked = [(*choice, verdict) for choice, verdict in best if choice]
        requests = []
        for _, atom, verdict in sorted(ranked, key=lambda one: -one[0]):
            if (claim := hash(verdict.case.claims[atom])) not in self._sent:
                if self.most_claims is not None and len(self._sent) >= self.most_claims:
                    warn("--max-escalations was reached, so some answers stay in doubt")
                    continue
                self._sent.add(claim)
                self.meter.usage.escalated += 1
            requests.append((verdict, atom))
        return requests

    def record(self, verdict: Verdict[Case], atom: str, evidence: Evidence) -> None:
        at = verdict.case.atoms.index(atom)
        if evidence is UNKNOWN and self.meter.dry:  # The estimate assumes that the judges agree.
            evidence = Evidence(_SURE if verdict.probabilities[at] >= 0.5 else 1 - _SURE)
        verdict.evidence[atom] = evidence._replace(by_stronger=True)
        verdict.probabilities[at] = evidence.score

    def _most_informative(self, verdict: Verdict[Case]) -> tuple[float, str] | None:
        """The atom whose status would most lower the entropy of the answers in doubt."""
        filled = self.rules.filled(verdict.probabilities) if self.rules else verdict.probabilities
        chances = dict(zip(verdict.case.atoms, filled.tolist(), strict=True))
        doubts = {atom: min(chances[atom], 1 - chances[atom]) for atom in _judged(verdict)}
        doubtful = sorted((a for a in doubts if doubts[a] >= LEAST_DOUBT), key=lambda a: -doubts[a])
        gains = dict.fromkeys(doubtful[:MOST_CANDIDATES], 0.0)
        for at, problem in enumerate(verdict.case.problems if gains else ()):
            solution = problem.solve(chances, "marginal")
            is_unsure = self.rules and verdict.decisions[at].answer == "unsure"
            if is_unsure or solution.confidence < self.confidence:
                for atom in gains.keys() & set(problem.atoms):
                    gains[atom] += _information(problem, solution, chances, atom)
        best = max(gains, key=lambda atom: round(gains[atom], 9), default=None)
        return (gains[best], best) if best and gains[best] > 1e-9 else None


def _judged(verdict: Verdict[Case]) -> list[str]:
    """The atoms whose evidence is the first judge's."""
    case = verdict.case
    asked = (atom for atom in case.wordings if atom in verdict.evidence)
    return [
        a for a in asked if case.claims[a].supplied is None and not verdict.evidence[a].by_stronger
    ]


def _information(problem: Problem, now: Solution, chances: Mapping[str, float], atom: str) -> float:
    if_true, if_false = (
        _entropy(problem, problem.solve({**chances, atom: sure}, "marginal"))
        for sure in (_SURE, 1 - _SURE)
    )
    holds = now.posteriors[atom]
    return _entropy(problem, now) - holds * if_true - (1 - holds) * if_false


def _entropy(problem: Problem, solution: Solution) -> float:
    """Of which option is valid or, where several may be, summed over the options."""
    shares = list(solution.option_probabilities)
    shares += [1 - sum(shares)] if problem.shape.is_exclusive else [1 - one for one in shares]
    return -sum(share * math.log(share) for share in shares if share > 0)
