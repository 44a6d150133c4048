"""Several judges as one, averaged in their logits. A profile may weight them instead."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from neithernor.errors import RowError
from neithernor.judges.base import Evidence, Findings, Judge, all_or_fault
from neithernor.records.claim import Claim
from neithernor.records.setup import AveragedSetup, members_of


@dataclass(frozen=True)
class Averaged:
    members: Sequence[Judge]

    @property
    def setup(self) -> AveragedSetup:
        return AveragedSetup(members=sum((members_of(one.setup) for one in self.members), ()))

    def __call__(self, claims: Sequence[Claim], *, hidden: bool = False) -> Findings:
        by_claim = zip(*(judge(claims, hidden=hidden) for judge in self.members), strict=True)
        return [
            found if isinstance(found, RowError) else _mean(found)
            for found in map(all_or_fault, by_claim)
        ]


def _mean(found: list[Evidence]) -> Evidence:
    """Only the judges that can say "not stated" have a say in that."""
    unstated = fmean([one.unstated for one in found if one.unstated] or [0])
    logit = fmean(math.log(one.true / one.false) for one in found)
    states = [one.hidden for one in found if one.hidden is not None]
    return Evidence(
        (1 - unstated) / (1 + math.exp(-logit)),
        unstated,
        hidden=np.concatenate(states) if states else None,
        parts=tuple(one.score for one in found),
    )
