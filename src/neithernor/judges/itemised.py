"""Judges an atom that holds a list item by item, since a model handles "or" badly."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from neithernor.errors import RowError
from neithernor.judges.base import Evidence, Findings, Judge, in_groups
from neithernor.records.claim import Claim
from neithernor.records.plan import AtomPlan
from neithernor.records.setup import Setup


@dataclass(frozen=True)
class Itemised:
    """The atom gets the evidence of the item that settles it: for "any" the truest item, and for
    "all" the least true, where unknown lies between true and false."""

    judge: Judge
    plans: Mapping[str, AtomPlan]
    """By statement, for the atoms that hold a list."""

    @property
    def setup(self) -> Setup:
        return self.judge.setup

    def __call__(self, claims: Sequence[Claim], *, hidden: bool = False) -> Findings:
        if not self.plans:
            return self.judge(claims, hidden=hidden)
        plans = [self.plans.get(claim.atom, AtomPlan(parts=(claim.atom,))) for claim in claims]
        items = [
            [replace(claim, atom=part) for part in plan.parts]
            for claim, plan in zip(claims, plans, strict=True)
        ]
        found = in_groups(items, lambda some: self.judge(some, hidden=hidden))
        return [
            own if isinstance(own, RowError) else (min if plan.needs_all else max)(own, key=_truth)
            for own, plan in zip(found, plans, strict=True)
        ]


def _truth(evidence: Evidence) -> tuple[float, float]:
    status = 0 if evidence.is_unknown else 1 if evidence.score >= 0.5 else -1
    return status, evidence.score
