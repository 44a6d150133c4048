"""When to stop reading: the test of Callaghan and Müller-Hansen (2020).

"Statistical stopping criteria for automated screening in systematic reviews",
doi:10.1186/s13643-020-01521-4. Its null hypothesis is that the target recall has been missed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy.stats import hypergeom

ASSUMPTIONS = (
    "The labels given so far are right.",
    "The rows just read were at least as likely to be relevant as those still unread.",
    "Rows that a condition on a column excludes are not relevant.",
    "Skipped rows are not covered: decide them before you stop.",
    "The test is repeated after each label, with no correction for that.",
)


@dataclass(frozen=True)
class Advice:
    stop: bool
    p_value: float
    """How likely so few recent finds would be, if the target recall had been missed."""
    message: str
    assumptions: tuple[str, ...] = ASSUMPTIONS


@dataclass(frozen=True)
class StoppingTest:
    recall: float = 0.95
    confidence: float = 0.95

    def __call__(self, ranked: Sequence[bool], found: int, unread: int) -> Advice:
        """`ranked` are the labels of rows read likeliest first. `found` counts all included."""
        if not unread:
            return Advice(True, 0.0, "Every row that could meet the rule has been read.")
        p_value = self.p_value(ranked, found, unread)
        target, needed = f"{self.recall * 100:g}%", 1 - self.confidence
        if p_value < needed:
            message = (
                f"You can stop: at least {target} of the relevant rows have been found, with "
                f"{self.confidence * 100:g}% confidence (p = {p_value:.3f})."
            )
        else:
            message = (
                f"Keep reading: a recall of {target} is not shown yet (p = {p_value:.3f}, "
                f"and it must fall below {needed:g})."
            )
        return Advice(p_value < needed, p_value, message)

    def p_value(self, ranked: Sequence[bool], found: int, unread: int) -> float:
        """The least over every run of the latest labels, each taken as a random sample."""
        # In floats, 19 / 0.95 may fall on either side of 20.
        missed = math.floor(found / Fraction(str(self.recall))) + 1 - found
        if missed > unread:
            return 0.0
        if not ranked:
            return 1.0
        latest = np.array(ranked[::-1], bool)
        # A run that could take in one more irrelevant row is never the least.
        sizes = np.append(np.flatnonzero(latest), len(latest))
        hits = np.arange(len(sizes))
        return float(np.min(hypergeom.cdf(hits, unread + sizes, missed + hits, sizes)))
