"""What a page shows, alike for questions and for screened rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np

from neithernor.evaluation.rules import RuleScores
from neithernor.evaluation.summary import MethodSummary
from neithernor.logic.formula import Formula, Operator
from neithernor.logic.partial import Remainder, remainder
from neithernor.records.display import spelled_change

BINS = 10
STEPS = 100
Item = dict[str, Any]
"""One entry of the list, as page.js reads it."""
Tree = int | tuple[str, bool | None, list["Tree"]]
"""An atom's place in its item, or an operator with its value and its operands."""


class Forecast(NamedTuple):
    probability: float
    came_true: bool


class Bin(NamedTuple):
    stated: float
    observed: float
    size: int


class CoveragePoint(NamedTuple):
    answered: float
    error: float
    least_confidence: float


class AtomView(NamedTuple):
    text: str
    probability: float | None
    holds: bool | None
    label: bool | None = None
    score: float | None = None
    decisive: bool = False
    overruled: bool = False
    absence: str | None = None
    """Why it has no probability."""


class OptionView(NamedTuple):
    letter: str
    text: str
    probability: float | None
    chosen: bool
    right: bool
    tree: Tree


@dataclass(frozen=True)
class Content:
    kind: Literal["questions", "screening"]
    total: int
    items: Iterable[Item]
    """Lazy, since a page lists only the first ones."""
    counts: Mapping[str, int]
    confidences: Sequence[float]
    answers: Sequence[Forecast]
    """The confidence of each answer that can be marked, and whether it is right."""
    atoms: Sequence[Forecast]
    methods: Sequence[MethodSummary]
    runs: int = 1
    rules: Sequence[tuple[str, RuleScores]] = ()
    warnings: Sequence[str] = ()
    thresholds: Sequence[str] = ()
    """In words, where answers were held back."""
    made_by: str | None = None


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


def tree(formula: Formula, places: Mapping[str, int], holds: Mapping[str, bool]) -> Tree:
    if not isinstance(formula, Operator):
        return places[formula.atoms[0]]
    is_known = all(atom in holds for atom in formula.atoms)
    value = formula.evaluate(holds) if is_known else left_of(formula, holds).value
    return formula.heading, value, [tree(part, places, holds) for part in formula.operands]


def left_of(formula: Formula, holds: Mapping[str, bool]) -> Remainder:
    """What is left of a formula, given the atoms that are known."""
    return _remainder(formula, tuple(map(holds.get, formula.atoms)))


@lru_cache(maxsize=4096)
def _remainder(formula: Formula, statuses: tuple[bool | None, ...]) -> Remainder:
    return remainder(formula, dict(zip(formula.atoms, statuses, strict=True)))


def flip(
    answer: str,
    before: Mapping[str, float],
    changes: Mapping[str, float],
    places: Mapping[str, int],
) -> Item:
    spelled = [(places[atom], *spelled_change(before[atom], new)) for atom, new in changes.items()]
    return {"answer": answer, "changes": spelled}


def short(probability: float) -> float:
    """Rounds a probability, to keep the page small."""
    return round(probability, 4)
