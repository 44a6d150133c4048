"""Thresholds that hold back doubtful verdicts, certified on labels that the fit never saw."""

import math
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neithernor.calibration.guarantee import (
    FITTING_PARTS,
    Answers,
    check_share,
    error_threshold,
    groups_needed,
    recall_threshold,
    why_uncertified,
)
from neithernor.calibration.profile import Thresholds
from neithernor.errors import RunError
from neithernor.logic.engine import Floats
from neithernor.pipeline.case import Case

# A row exactly at the certified confidence was counted as answered, so it must be `no`.
_INCLUSIVE = 1e-12


class Judged(NamedTuple):
    bounds: Floats
    """Each row's lowest and highest probability, over the ways of filling in unknown atoms."""
    labels: NDArray[np.bool_]

    def part(self, chosen: slice) -> "Judged":
        return Judged(self.bounds[chosen], self.labels[chosen])


@dataclass(frozen=True)
class Guarantees:
    max_error: float | None = None
    min_recall: float | None = None

    def __post_init__(self) -> None:
        check_share("--max-error", self.max_error)
        check_share("--min-recall", self.min_recall)

    def __bool__(self) -> bool:
        return bool(self.max_error or self.min_recall)

    def split(
        self, cases: Sequence[Case], rules: Sequence[str] = ()
    ) -> tuple[list[list[int]], list[list[int]]]:
        """The groups of labelled cases to calibrate on, and those held out, in a random order.

        `rules` names the problems of rows.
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

    def min_confidence(self, plan: Answers, held: Answers, units: str) -> float:
        assert self.max_error
        certified = error_threshold(plan, held, self.max_error)
        if certified is None:
            raise RunError(why_uncertified(held, self.max_error, units))
        return certified

    def certify(self, plan: Judged, held: Judged) -> Thresholds:
        cap, confidence = 0.5, 0.5
        for_recall, for_error = (held.part(part) for part in self._parts(len(held.labels)))
        if self.min_recall:
            found = recall_threshold(for_recall.bounds[for_recall.labels, 1], self.min_recall)
            if found == 0:
                raise RunError(
                    f"--min-recall {self.min_recall:g} cannot hold: too many rows where the rule "
                    "holds are ruled out by a value that was read from their text. Check its "
                    "question with `eval-rule --wrong`"
                )
            cap = min(cap, found or 0)
        if self.max_error:
            certified = self.min_confidence(_answers(plan, cap), _answers(for_error, cap), "rows")
            confidence = max(confidence, certified)
        return Thresholds(
            no_below=min(cap, 1 - confidence + _INCLUSIVE),
            yes_from=confidence,
            max_error=self.max_error,
            min_recall=self.min_recall,
        )

    def _parts(self, count: int) -> tuple[slice, slice]:
        """With both guarantees, each has its own rows, since one's threshold enters the other."""
        if self.max_error and self.min_recall:
            return slice(count // 2), slice(count // 2, None)
        return slice(None), slice(None)

    def _lack(self, held: Sequence[Case], largest: int, rules: Sequence[str]) -> str | None:
        """`held` has one case of each group."""
        both = 2 if self.max_error and self.min_recall else 1
        scale = both * FITTING_PARTS / (FITTING_PARTS - 1) if self.max_error else 1
        for at, name in enumerate(rules or [""]):
            labels = [bool(key) for case in held if (key := case.keys[at]) is not None]
            for_recall, for_error = (labels[part] for part in self._parts(len(labels)))
            rule = f"the rule {name}".strip()
            if self.min_recall and sum(for_recall) < (needed := groups_needed(1 - self.min_recall)):
                return (
                    f"--min-recall {self.min_recall:g} needs {math.ceil(needed * scale)} labelled "
                    f"rows or more where {rule} holds, and has {sum(for_recall)} of the {needed} "
                    "that it tests on. Label more rows, drawn at random"
                )
            if self.max_error and len(for_error) < (
                needed := groups_needed(self.max_error, largest)
            ):
                units = f"rows with a label for {rule}" if rules else "independent questions"
                return (
                    f"--max-error {self.max_error:g} needs at least {math.ceil(needed * scale)} "
                    f"{units}, even if every answer is right. Label more, drawn at random"
                )
        return None


def _answers(judged: Judged, cap: float) -> Answers:
    """A row that recall keeps from `no` is never answered, whatever the threshold."""
    lowest, highest = judged.bounds.T
    confidences = np.where(lowest >= 0.5, lowest, np.where(highest < cap, 1 - highest, -1))
    return Answers(confidences, (lowest >= 0.5) != judged.labels, np.arange(len(lowest)))
