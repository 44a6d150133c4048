"""The policy and the judge for comparisons, on a row's cells and the values read from its text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from neithernor.comparisons.comparison import Comparison
from neithernor.judges.base import Evidence, Findings
from neithernor.pipeline.case import Case, Verdict
from neithernor.pipeline.policies import Policy
from neithernor.records.claim import Claim
from neithernor.records.value_types import Value, parse_value


@dataclass(frozen=True)
class ComparisonJudge:
    comparison: Comparison

    def __call__(self, claims: Sequence[Claim]) -> Findings:
        return [Evidence.exact(self.comparison(claim.cells, claim.values)) for claim in claims]


class ComparingValues(Policy):
    """Gives each claim the values that have been read."""

    def claim(self, verdict: Verdict[Case], atom: str) -> Claim:
        return replace(verdict.case.claims[atom], values=values_read(verdict))


def values_read(verdict: Verdict[Case]) -> dict[str, Value | None]:
    """By name. None for one that the text does not state."""
    return {
        name: parse_value(claim.value, verdict.evidence[name].value, claim.passage, name)
        for name, claim in verdict.case.claims.items()
        if claim.value and name in verdict.evidence
    }
