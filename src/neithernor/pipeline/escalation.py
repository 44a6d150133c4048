"""The step that has a stronger judge check the atoms that are both doubtful and decisive."""

import math
from collections.abc import Mapping, Sequence

from neithernor.errors import JudgeError, NotAsked, RowError, RunError, warn
from neithernor.judges.base import UNKNOWN, Evidence, Findings
from neithernor.logic.inference import Problem, Solution
from neithernor.pipeline.case import Case, Verdict, Verdicts
from neithernor.pipeline.panel import Panel, Wrapper
from neithernor.pipeline.rule_inference import RuleInference
from neithernor.pipeline.steps import Requests, ask
from neithernor.records.claim import Claim

LEAST_DOUBT = 0.05
"""An atom that is nearer to 0 or 1 is never escalated."""
MOST_CANDIDATES = 16
"""Of a case's atoms, only so many of the most doubtful are weighed in each round."""
_SURE = 0.999
_FAILED = "the stronger judge failed"


class Escalation:
    """Each round asks about one atom of every case whose answer is not yet confident."""

    def __init__(
        self, panel: Panel, wrap: Wrapper = lambda judge: judge, rules: RuleInference | None = None
    ) -> None:
        """`rules` is for rows, which are in doubt also while their decision is `unsure`."""
        self._settings, self._meter = panel.settings, panel.meter
        self._opener, self._wrap, self._rules = panel.stronger(), wrap, rules
        self._sent: set[int] = set()
        """The hashes of the claims so far. One that comes again is in the cache."""

    def __call__(self, verdicts: Verdicts) -> None:
        claims = {verdict.case.claims[atom] for verdict in verdicts for atom in _judged(verdict)}
        self._meter.usage.escalatable += len(claims)
        judge = self._judge  # one object, so that it gets all of a round's claims in one call
        while requests := self._choose(verdicts):
            verdicts = ask(requests, lambda atom: judge)
            for verdict, atom in requests:
                if not verdict.error:
                    self._accept(verdict, atom)

    def _choose(self, verdicts: Verdicts) -> Requests:
        if self._rules:
            self._rules(verdicts)
        best = ((self._most_informative(verdict), verdict) for verdict in verdicts)
        ranked = [(*choice, verdict) for choice, verdict in best if choice]
        requests, most = [], self._settings.max_escalations
        for _, atom, verdict in sorted(ranked, key=lambda one: -one[0]):
            if (claim := hash(verdict.case.claims[atom])) not in self._sent:
                if most is not None and len(self._sent) >= most:
                    warn("--max-escalations was reached, so some answers stay in doubt")
                    continue
                self._sent.add(claim)
                self._meter.usage.escalated += 1
            requests.append((verdict, atom))
        return requests

    def _judge(self, claims: Sequence[Claim]) -> Findings:
        try:
            findings = self._opener.legible(self._wrap(self._opener.judge))(claims)
        except RunError as error:
            raise JudgeError(f"{_FAILED}: {error}") from error
        return [
            one if isinstance(one, Evidence | NotAsked) else RowError(f"{_FAILED}: {one}")
            for one in findings
        ]

    def _accept(self, verdict: Verdict[Case], atom: str) -> None:
        """Takes the stronger judge's score as it is, since no profile was fitted on that judge."""
        at, evidence = verdict.case.atoms.index(atom), verdict.evidence[atom]
        if evidence is UNKNOWN and self._meter.dry:  # The estimate assumes that the judges agree.
            evidence = Evidence(_SURE if verdict.probabilities[at] >= 0.5 else 1 - _SURE)
        verdict.evidence[atom] = evidence._replace(by_stronger=True)
        verdict.probabilities[at] = evidence.score

    def _most_informative(self, verdict: Verdict[Case]) -> tuple[float, str] | None:
        """The atom whose status would most lower the entropy of the answers in doubt."""
        rules = self._rules
        filled = rules.filled(verdict.probabilities) if rules else verdict.probabilities
        chances = dict(zip(verdict.case.atoms, filled.tolist(), strict=True))
        doubts = {atom: min(chances[atom], 1 - chances[atom]) for atom in _judged(verdict)}
        doubtful = sorted((a for a in doubts if doubts[a] >= LEAST_DOUBT), key=lambda a: -doubts[a])
        gains = dict.fromkeys(doubtful[:MOST_CANDIDATES], 0.0)
        if not gains:
            return None
        for at, problem in enumerate(verdict.case.problems):
            solution = problem.solve(chances, "marginal")
            is_unsure = rules and verdict.decisions[at].answer == "unsure"
            if is_unsure or solution.confidence < self._settings.escalate_below:
                for atom in gains.keys() & set(problem.atoms):
                    gains[atom] += _information(problem, solution, chances, atom)
        best = max(gains, key=lambda atom: round(gains[atom], 9))
        return (gains[best], best) if gains[best] > 1e-9 else None


def _judged(verdict: Verdict[Case]) -> list[str]:
    """The atoms whose evidence is the first judge's."""
    asked = (atom for atom in verdict.case.wordings if atom not in verdict.case.supplied)
    return [a for a in asked if a in verdict.evidence and not verdict.evidence[a].by_stronger]


def _information(problem: Problem, now: Solution, chances: Mapping[str, float], atom: str) -> float:
    if_true, if_false = (
        _entropy(problem, problem.solve({**chances, atom: sure}, "marginal"))
        for sure in (_SURE, 1 - _SURE)
    )
    holds = now.posteriors[atom]
    return _entropy(problem, now) - holds * if_true - (1 - holds) * if_false


def _entropy(problem: Problem, solution: Solution) -> float:
    """The entropy of the valid option or, where several may be valid, the options' sum."""
    shares = list(solution.option_probabilities)
    shares += [1 - sum(shares)] if problem.shape.is_exclusive else [1 - one for one in shares]
    return -sum(share * math.log(share) for share in shares if share > 0)
