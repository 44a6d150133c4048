"""Lazy mode: which atom to ask next, and when the rest no longer matter."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from neithernor.logic.engine import Floats
from neithernor.screening.deciding import Decider

DRAWS = 400
# A row stops once the atoms not asked would change a decision in no more of the draws than this.
TOLERANCE = 0.02
# With no profile, a score is as likely to be near either end as anywhere between.
UNKNOWN_QUANTILES = (0.0, 0.05, 0.5, 0.95, 1.0)


class Planner:
    """Imagines the atoms not yet asked, by how each was spread when the profile was fitted."""

    def __init__(self, deciders: Sequence[Decider], quantiles: Sequence[Sequence[float]]) -> None:
        self._deciders = deciders
        random = np.random.default_rng(0)
        levels = np.linspace(0, 1, DRAWS)
        self._draws = np.column_stack(
            [random.permutation(np.interp(levels, np.linspace(0, 1, len(q)), q)) for q in quantiles]
        )

    def filled(self, known: Floats) -> Floats:
        """With each atom that was not asked, a NaN, at its mean."""
        return np.where(np.isnan(known), self._draws.mean(0), known)

    def next_atoms(self, known: Floats) -> NDArray[np.intp]:
        """For each row the atom that its open decisions vary with most, or -1 if none is open."""
        return np.array([self._next_atom(row) for row in known], np.intp)

    def _next_atom(self, known: Floats) -> int:
        unknown = np.isnan(known)
        imagined, expected = np.where(unknown, self._draws, known), self.filled(known[None])
        influence = np.zeros_like(known)
        for decider in self._deciders:
            decision = decider.decisions(decider.probabilities(expected))
            if (decider.decisions(decider.probabilities(imagined)) != decision).mean() > TOLERANCE:
                influence += np.abs(decider.slopes(imagined)).mean(0) * self._draws.std(0)
        influence *= unknown
        return int(influence.argmax()) if influence.any() else -1
