"""The points of the reliability diagram and of the risk-coverage curve."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neithernor.report.content import Forecast

BINS = 10
STEPS = 100


class Bin(NamedTuple):
    stated: float
    observed: float
    size: int


class CoveragePoint(NamedTuple):
    answered: float
    error: float
    least_confidence: float


def reliability(forecasts: Sequence[Forecast]) -> list[Bin]:
    stated, observed = np.array(forecasts, float).T
    bins = (stated * BINS).astype(int).clip(0, BINS - 1)
    members = (bins == number for number in np.unique(bins))
    return [Bin(stated[own].mean(), observed[own].mean(), int(own.sum())) for own in members]


def error_by_share(answers: Sequence[Forecast]) -> list[CoveragePoint]:
    """The error rate by share answered. Equally confident answers make one point."""
    confidence, right = np.array(answers, float).T
    levels, level_of, sizes = np.unique(-confidence, return_inverse=True, return_counts=True)
    taken, wrong = sizes.cumsum(), np.bincount(level_of, 1 - right).cumsum()
    ends = np.unique(taken.searchsorted(np.arange(1, STEPS + 1) * len(answers) / STEPS))
    return [
        CoveragePoint(taken[at] / len(answers), wrong[at] / taken[at], -levels[at]) for at in ends
    ]
