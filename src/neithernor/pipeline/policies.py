"""A policy says which claims to ask, and of whom."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import ClassVar

from neithernor.judges.base import Evidence, Scorer
from neithernor.pipeline.case import Case, Verdict, Verdicts
from neithernor.records.claim import Claim

Requests = list[tuple[Verdict[Case], str]]
"""Atoms to ask about, each with its case."""


@dataclass(frozen=True)
class Policy:
    """Asks about the atoms that `wanted` names, until it names no new one."""

    is_calibrated: ClassVar[bool] = True
    """Whether its evidence is the kind that a profile was fitted on."""
    judge_for: Callable[[str], Scorer]
    wanted: Callable[[Verdict[Case]], Iterable[str]] = lambda verdict: verdict.case.claims

    def choose(self, verdicts: Verdicts) -> Requests:
        return [(v, atom) for v in verdicts for atom in self.wanted(v) if atom not in v.evidence]

    def claim(self, verdict: Verdict[Case], atom: str) -> Claim:
        return verdict.case.claims[atom]

    def record(self, verdict: Verdict[Case], atom: str, evidence: Evidence) -> None:
        verdict.evidence[atom] = evidence
