"""Finite-sample guarantees on errors and recall, by learn-then-test on held-out labels."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
import scipy
from numpy.typing import NDArray

from neithernor.errors import RunError
from neithernor.logic.engine import Floats
from neithernor.pipeline.case import Case

T = TypeVar("T")
Groups = Sequence[Sequence[T]]
RISK = 0.1
"""The chance, over the draw of the labelled sample, that a guarantee does not hold."""
FITTING_PARTS = 3
"""One part in so many fits the calibrator and plans the tests. The rest is tested on."""
_STEPS = 100
_BOLDEST_BET = 0.9


class Answers(NamedTuple):
    confidences: Floats
    wrong: NDArray[np.bool_]
    groups: NDArray[np.intp]
    """Numbered from 0 in a random order. Groups are taken to be independent of each other, and
    the answers within one may depend in any way."""


@dataclass(frozen=True)
class Guarantees:
    max_error: float | None = None
    min_recall: float | None = None

    def __post_init__(self) -> None:
        for flag, share in (("--max-error", self.max_error), ("--min-recall", self.min_recall)):
            if share is not None and not 0 < share < 1:
                raise RunError(f"{flag} is a share between 0 and 1, not {share:g}")

    def __bool__(self) -> bool:
        return bool(self.max_error or self.min_recall)

    def split(
        self, cases: Sequence[Case], rules: Sequence[str] = ()
    ) -> tuple[list[list[int]], list[list[int]]]:
        """The groups of labelled cases to calibrate on, and those held out, in a random order.

        For rows, `rules` has the rules' names.
        """
        by_group = defaultdict(list)
        for at, case in enumerate(cases):
            if case.is_labelled:
                by_group[repr(case.group or at)].append(at)
        groups = [by_group[name] for name in sorted(by_group)]
        if not self:
            return groups, []
        picked = [group for group in groups if cases[group[0]].picked]
        groups = [group for group in groups if not cases[group[0]].picked]
        random.Random(0).shuffle(groups)
        count = math.ceil(len(groups) / FITTING_PARTS)
        # Where positives are scarce, recall takes them from the calibration, down to the last.
        fewest = count if self.max_error else 0
        largest = max(map(len, groups), default=1)
        for cut in range(count, fewest - 1, -1):
            held = [cases[group[0]] for group in groups[cut:]]
            if not (lack := self._lack(held, largest, rules)):
                return groups[:cut] + picked, groups[cut:]
        unused = f". The {len(picked):,} that were not do not count: see `review --random-share`"
        raise RunError(f"{lack}{unused if picked else ''}")

    def min_confidence(
        self, plan: Groups[T], held: Groups[T], read: Callable[[T], tuple[float, bool]], units: str
    ) -> float:
        """Certifies `max_error`. `read` gives an answer's confidence, and whether it is wrong."""
        assert self.max_error

        def answers(groups: Groups[T]) -> Answers:
            rows = [(*read(one), number) for number, group in enumerate(groups) for one in group]
            return Answers(*map(np.array, zip(*rows, strict=True)))

        certified = error_threshold(answers(plan), answers(held), self.max_error)
        if certified is None:
            raise RunError(_why_uncertified(answers(held), self.max_error, units))
        return certified

    def share_out(self, held: Sequence[T]) -> tuple[Sequence[T], Sequence[T]]:
        """Splits held-out rows into those that test recall and those that test errors.

        With both guarantees, each gets its own half, since one's threshold affects the other.
        """
        half = len(held) // 2
        return (held[:half], held[half:]) if self.max_error and self.min_recall else (held, held)

    def _lack(self, held: Sequence[Case], largest: int, rules: Sequence[str]) -> str | None:
        """Why the held-out labels are too few, if they are. `held` has a case of each group."""
        both = 2 if self.max_error and self.min_recall else 1
        scale = both * FITTING_PARTS / (FITTING_PARTS - 1) if self.max_error else 1
        for at, name in enumerate(rules or [""]):
            labels = [bool(key) for case in held if (key := case.keys[at]) is not None]
            for_recall, for_error = self.share_out(labels)
            rule = f"the rule {name}".strip()
            needed = groups_needed(1 - self.min_recall) if self.min_recall else 0
            if sum(for_recall) < needed:
                return (
                    f"--min-recall {self.min_recall:g} needs {math.ceil(needed * scale)} labelled "
                    f"rows or more where {rule} holds, and has {sum(for_recall)} of the {needed} "
                    "that it tests on. Label more rows, drawn at random"
                )
            needed = groups_needed(self.max_error, largest) if self.max_error else 0
            if len(for_error) < needed:
                units = f"rows with a label for {rule}" if rules else "independent questions"
                return (
                    f"--max-error {self.max_error:g} needs at least {math.ceil(needed * scale)} "
                    f"{units}, even if every answer is right. Label more, drawn at random"
                )
        return None


def error_threshold(plan: Answers, held: Answers, max_error: float) -> float | None:
    """The lowest confidence from which at most `max_error` of answers are wrong, if there is one.

    Thresholds are tested on `held` from high to low until one fails, which needs no correction for
    their number. The thresholds, the first to test and the bets come from `plan` alone.
    """
    largest = int(max(np.bincount(plan.groups).max(), np.bincount(held.groups).max()))
    scale = len(np.unique(held.groups)) / len(np.unique(plan.groups))
    levels = np.quantile(plan.confidences, np.linspace(0, 1, _STEPS), method="lower")
    thresholds = np.unique(np.append(levels, 0))[::-1]
    # Observed errors are noisy and confidences may be too high, so the plan averages the two.
    errors = (plan.wrong + 1 - plan.confidences) / 2
    bets, promises = [], []
    for threshold in thresholds:
        answered = plan.confidences >= threshold
        excess = np.bincount(plan.groups, (errors - max_error) * answered)
        # The bet that is best where the test is close, short of one that a bad group would ruin.
        bet = math.sqrt(-2 * math.log(RISK) / (scale * excess @ excess + 1e-12))
        bets.append(min(bet, _BOLDEST_BET / largest / (1 - max_error)))
        promises.append(np.log1p(-bets[-1] * excess).sum())

    certified = None
    start = int(np.argmax(promises))
    for threshold, bet in zip(thresholds[start:], bets[start:], strict=True):
        if _p_value(held, threshold, max_error, bet if largest > 1 else None) > RISK:
            break
        certified = float(threshold)
    return certified


def groups_needed(max_error: float, largest_group: int = 1) -> int:
    """The fewest held-out groups that could certify `max_error`: all answered, and all right."""
    if largest_group == 1:
        return math.ceil(math.log(RISK) / math.log1p(-max_error))
    return math.ceil(-math.log(RISK) / math.log1p(_BOLDEST_BET * max_error / (1 - max_error)))


def _why_uncertified(held: Answers, max_error: float, units: str) -> str:
    """The message for when no threshold passes, with an estimate of the labels that it takes."""
    order = np.argsort(-held.confidences, kind="stable")
    answered = np.arange(1, len(order) + 1)
    rates = (held.wrong[order].cumsum() + 1) / (answered + 2)
    margins = (max_error - rates) * np.sqrt(answered / (max_error * (1 - max_error)))
    failure = f"no threshold keeps errors within {max_error:g} at {1 - RISK:.0%} confidence"
    if margins.max() <= 0:
        return (
            f"{failure}: even the surest answers are wrong about {rates.min():.0%} of the time. "
            f"Raise --max-error, use a stronger --model, or label more {units} for a better fit"
        )
    times = max(2, math.ceil(-2 * math.log(RISK) / margins.max() ** 2))
    return f"{failure}. It needs about {times} times as many labelled {units}, or a higher limit"


def recall_threshold(positives: Floats, min_recall: float) -> float | None:
    """The highest probability below which at most 1 - `min_recall` of all positives lie."""
    missed = np.arange(len(positives))
    allowed = missed[scipy.stats.binom.cdf(missed, len(positives), 1 - min_recall) <= RISK]
    return float(np.sort(positives)[allowed[-1]]) if len(allowed) else None


def _p_value(held: Answers, threshold: float, limit: float, bet: float | None) -> float:
    """Tests that over `limit` of the answers are wrong: binomially, or by a bet on groups."""
    answered = held.confidences >= threshold
    if bet is None:
        return float(scipy.stats.binom.cdf(held.wrong[answered].sum(), answered.sum(), limit))
    # Bet against the hypothesis, one group at a time. While it is true the stake is not expected
    # to grow, so by Ville's inequality it reaches 1/p with a chance of p at most.
    excess = np.bincount(held.groups, (held.wrong - limit) * answered)
    return float(np.exp(-np.log1p(-bet * excess).cumsum().max()))
