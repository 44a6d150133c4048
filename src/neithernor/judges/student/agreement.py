"""How well a student agrees with its teacher, on random rows that it was not fitted on."""

import math

import numpy as np
from scipy.stats import binomtest

from neithernor.judges.student.features import Floats

FEWEST_ROWS = 10
POOR_SHARE = 0.8
POOR_CORRELATION = 0.3


def agreement(student: Floats, teacher: Floats) -> tuple[str, bool]:
    """From their logits: the figures with their 95% intervals, and whether they are poor."""
    count = len(teacher)
    if count < FEWEST_ROWS:
        return f"unknown, since the budget leaves only {count} rows to check on", True
    same = int(((student >= 0) == (teacher >= 0)).sum())
    low, high = binomtest(same, count).proportion_ci(method="wilson")
    figures = f"{same / count:.0%} of {count} random rows (95% interval {low:.0%} to {high:.0%})"
    is_poor = same / count < POOR_SHARE
    if len(set(teacher >= 0)) == 1:
        said = "yes" if teacher[0] >= 0 else "no"
        return f"{figures}, which shows little, as the judge said {said} to all of them", True
    # On a rare atom, always saying no agrees too. The correlation shows whether it ranks.
    found = float(np.corrcoef(student, teacher)[0, 1]) if student.std() > 1e-9 else 0.0
    fisher, margin = math.atanh(found * 0.999999), 1.96 / math.sqrt(count - 3)
    interval = f"{math.tanh(fisher - margin):.2f} to {math.tanh(fisher + margin):.2f}"
    return f"{figures}, correlation {found:.2f} ({interval})", is_poor or found < POOR_CORRELATION
