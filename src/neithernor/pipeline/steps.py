"""The method: parsed cases are judged atom by atom, calibrated, and left to exact inference."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from neithernor.errors import NotAsked, RowError
from neithernor.judges.base import UNKNOWN, Evidence, ask_each
from neithernor.logic.modes import Inference
from neithernor.pipeline.calibrating import Calibration
from neithernor.pipeline.case import C, Verdict, Verdicts
from neithernor.pipeline.policies import Policy, Requests

T = TypeVar("T")
# Enough rows to fill batches of equal length, and few enough to keep memory flat.
CHUNK_ROWS = 512
CHUNK_CHARACTERS = 2_000_000


@dataclass(frozen=True)
class Pipeline:
    policies: Sequence[Policy]
    """Each has its turn, and sees the evidence that the earlier ones got."""
    calibration: Calibration
    infer: Callable[[Verdicts], None]

    def __call__(self, cases: Sequence[C]) -> list[Verdict[C]]:
        """For one of `chunks`."""
        verdicts = [Verdict(case, np.full(len(case.atoms), np.nan)) for case in cases]
        for policy in self.policies:
            unsettled = _without_errors(verdicts)
            while requests := policy.choose(unsettled):
                unsettled = _elicit(policy, requests)
                for verdict in unsettled if policy.is_calibrated else ():
                    self.calibration.apply(verdict)
        self.infer(_without_errors(verdicts))
        return verdicts


def _elicit(policy: Policy, requests: Requests) -> Verdicts:
    """Asks the judges, and returns the verdicts that gained evidence and met no fault."""
    asked = [(policy.judge_for(atom), policy.claim(verdict, atom)) for verdict, atom in requests]
    for (verdict, atom), found in zip(requests, ask_each(asked), strict=True):
        if isinstance(found, Evidence):
            policy.record(verdict, atom, found)
        elif isinstance(found, NotAsked):  # a dry run goes on, to count what would come next
            policy.record(verdict, atom, UNKNOWN)
        else:
            verdict.error = verdict.error or found
    return _without_errors({id(verdict): verdict for verdict, _ in requests}.values())


def _without_errors(verdicts: Iterable[Verdict[C]]) -> Verdicts:
    return [verdict for verdict in verdicts if not verdict.error]


def solve_each(inference: Inference, verdicts: Verdicts) -> None:
    """Inference for questions, each of which has a problem of its own."""
    for verdict in verdicts:
        try:
            verdict.solution = verdict.case.problems[0].solve(verdict.by_atom, inference)
        except RowError as error:
            verdict.error = error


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
