"""The method: parsed cases are judged atom by atom, calibrated, and left to exact inference."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from neithernor.errors import NotAsked
from neithernor.judges.base import UNKNOWN, Evidence, Scorer, ask_each
from neithernor.pipeline.calibrating import UNCALIBRATED, Calibration
from neithernor.pipeline.case import C, Case, Verdict, Verdicts

T = TypeVar("T")
# Enough rows to fill batches of equal length, and few enough to keep memory flat.
CHUNK_ROWS = 512
CHUNK_CHARACTERS = 2_000_000

Step = Callable[[Sequence[Verdict[C]]], None]
"""Adds to each verdict: evidence, a decision or an error."""
Wanted = Callable[[Verdict[Case]], Iterable[str]]
Requests = list[tuple[Verdict[Case], str]]
"""Atoms to ask about, each with its case."""


def run(steps: Iterable[Step[C]], cases: Sequence[C]) -> list[Verdict[C]]:
    """Takes one of `chunks` through the steps. A case that fails goes no further."""
    verdicts = [Verdict(case, np.full(len(case.atoms), np.nan)) for case in cases]
    for step in steps:
        step([verdict for verdict in verdicts if not verdict.error])
    return verdicts


@dataclass(frozen=True)
class Policy:
    """The step that asks about the atoms that `wanted` names, until it names no new one."""

    judge_for: Callable[[str], Scorer]
    wanted: Wanted = lambda verdict: verdict.case.claims
    calibration: Calibration = UNCALIBRATED

    def __call__(self, verdicts: Verdicts) -> None:
        while requests := self._choose(verdicts):
            verdicts = ask(requests, self.judge_for)
            self.calibration(verdicts)

    def _choose(self, verdicts: Verdicts) -> Requests:
        return [(v, atom) for v in verdicts for atom in self.wanted(v) if atom not in v.evidence]


def ask(requests: Requests, judge_for: Callable[[str], Scorer]) -> Verdicts:
    """Records the judges' evidence, and returns the verdicts that got some and no error."""
    asked = [(judge_for(atom), verdict.case.claims[atom]) for verdict, atom in requests]
    for (verdict, atom), found in zip(requests, ask_each(asked), strict=True):
        if isinstance(found, Evidence):
            verdict.evidence[atom] = found
        elif isinstance(found, NotAsked):  # a dry run goes on, to count what would come next
            verdict.evidence[atom] = UNKNOWN
        else:
            verdict.error = verdict.error or found
    return list(dict.fromkeys(verdict for verdict, _ in requests if not verdict.error))


def chunks(rows: Iterable[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    chunk: list[T] = []
    characters = 0
    for row in rows:
        chunk.append(row)
        characters += size(row)
        if len(chunk) >= CHUNK_ROWS or characters >= CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
