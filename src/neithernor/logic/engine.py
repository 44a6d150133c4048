"""The interface of an inference engine, and the tie-breaking that all engines share.

A *world* is an assignment of statuses that meets the constraints and the expected number of valid
options. Its *outcome* is its valid options. Ties go to the outcome with the lowest option index,
then to the world in which the earliest atom holds.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Outcome = tuple[int, ...]
Floats = NDArray[np.float64]

GAIN_SCALE = 10**12
"""Gains are whole numbers, so that sums are exact and do not depend on their order."""
TIE = 1 - 1e-10
"""Probabilities this close in ratio are equal."""
_CERTAIN = 2 * 10**15  # More than the log-odds gains of all uncertain atoms together.


class World(NamedTuple):
    holds: list[bool]
    valid: Outcome


class Posterior(NamedTuple):
    options: list[float]
    atoms: list[float]


class InferenceEngine(Protocol):
    @property
    def has_worlds(self) -> bool: ...

    def best(
        self, gains: Sequence[int], within: Outcome | None = None, outside: Outcome | None = None
    ) -> World | None:
        """The world with the highest total gain, of those `within` or `outside` an outcome."""

    def posterior(self, p: Sequence[float]) -> Posterior | None:
        """Each option's and atom's probability over the worlds. None if those have no chance."""

    def chance(self, p: Sequence[float], valid: Outcome) -> float:
        """The outcome's share of the probability of all worlds."""

    def log_weight(self, p: Sequence[float]) -> float:
        """The logarithm of the probability of all worlds together."""

    def likeliest(self, p: Sequence[float]) -> Outcome:
        """The most probable outcome."""

    def leads(self, p: Sequence[float], valid: Outcome) -> tuple[Floats, Floats]:
        """The weight by which `valid` leads each rival outcome, and its slope in each atom."""

    def decisive(self, world: World, dispensable: Sequence[Sequence[int]]) -> list[int]:
        """A minimal set of atoms that settles the outcome. It drops them in the given order."""


def linear_gains(p: Sequence[float]) -> list[int]:
    """What each atom adds to the sum of `s·y + (1−s)·(1−y)` by holding."""
    return [round((2 * value - 1) * GAIN_SCALE) for value in p]


def log_odds_gains(p: Sequence[float]) -> list[int]:
    """Gains under which the best world is the most probable one."""
    return [
        round(1e9 * math.log(value / (1 - value)))
        if 0 < value < 1
        else (_CERTAIN if value else -_CERTAIN)
        for value in p
    ]


def first_likeliest(chances: Mapping[Outcome, float]) -> Outcome:
    enough = max(chances.values()) * TIE
    tied = [valid for valid, chance in chances.items() if chance >= enough]
    return min(tied, key=lambda valid: (*valid, math.inf))
