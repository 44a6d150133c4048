"""When to stop reading: the test of Callaghan and Müller-Hansen (2020).

"Statistical stopping criteria for automated screening in systematic reviews",
doi:10.1186/s13643-020-01521-4. Its null hypothesis is that the target recall has been missed.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray
from scipy.stats import hypergeom

ASSUMPTIONS = (
    "The labels given so far are right.",
    "The rows just read were at least as likely to be relevant as those still unread.",
    "Rows that conditions and keywords exclude are not relevant.",
    "The test is repeated after each label, with no correction for that.",
)


@dataclass(frozen=True)
class Advice:
    stop: bool
    p_value: float
    """How likely so few recent finds would be, if the target recall had been missed."""
    supported_recall: float
    """The recall that the labels so far show, at the same confidence."""
    message: str
    assumptions: tuple[str, ...] = ASSUMPTIONS


@dataclass(frozen=True)
class StoppingTest:
    recall: float = 0.95
    confidence: float = 0.95

    def __call__(
        self, ranked: Sequence[bool], found: int, unread: int, undecided: int = 0
    ) -> Advice:
        """Advises whether to stop reading.

        `ranked` has the labels of the rows that were read likeliest first, and `found` counts all
        included rows. Any of the `undecided` rows may be relevant.
        """
        p_value, needed = self.p_value(ranked, found, unread), 1 - self.confidence
        target, stop = f"{self.recall * 100:g}%", p_value < needed and not undecided
        # Trying only some of the runs keeps this quick, and can only lower the supported recall.
        runs = np.unique(np.geomspace(1, sum(ranked) + 1, 64).round().astype(int)) - 1
        missed = bisect_left(
            range(1, unread + 1), True, key=lambda n: _p_value(ranked, n, unread, runs) < needed
        )
        supported = found / (found + missed + undecided) if missed or undecided else 1.0
        if p_value >= needed:
            message = (
                f"Keep reading: a recall of {target} is not shown yet (p = {p_value:.3f}, "
                f"and it must fall below {needed:g})."
            )
        elif undecided:
            message = f"Before you stop, decide {undecided:,} more: skipped, or with no text."
        elif unread:
            message = (
                f"You can stop: at least {target} of the relevant rows have been found, with "
                f"{self.confidence * 100:g}% confidence (p = {p_value:.3f})."
            )
        else:
            message = "Every row that could meet the rule has been read."
        return Advice(stop, p_value, max(supported, self.recall) if stop else supported, message)

    def p_value(self, ranked: Sequence[bool], found: int, unread: int) -> float:
        # In floats, 19 / 0.95 may fall on either side of 20.
        missed = math.floor(found / Fraction(str(self.recall))) + 1 - found
        if missed > unread:
            return 0.0
        return _p_value(ranked, missed, unread, np.arange(sum(ranked) + 1))


def _p_value(ranked: Sequence[bool], missed: int, unread: int, hits: NDArray[np.intp]) -> float:
    """The smallest hypergeometric p-value over the runs of latest labels with `hits` includes."""
    # A run that could take in one more irrelevant row is never the least.
    sizes = np.append(np.flatnonzero(ranked[::-1]), len(ranked))[hits]
    return float(np.min(hypergeom.cdf(hits, unread + sizes, missed + hits, sizes)))
