"""Lazy mode: which atom to ask next, and when the rest no longer matter."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from neithernor.logic.engine import Floats
from neithernor.screening.deciding import Decider

DRAWS = 400
# A row stops once the atoms not asked would change a decision in no more of the draws than this.
TOLERANCE = 9 / DRAWS
# With no profile, a score is as likely to be near either end as anywhere between.
UNKNOWN_QUANTILES = (0.0, 0.05, 0.5, 0.95, 1.0)


class Planner:
    """Imagines the atoms not yet asked, by how each was spread when the profile was fitted."""

    def __init__(self, deciders: Sequence[Decider], quantiles: Sequence[Sequence[float]]) -> None:
        self._deciders = deciders
        levels = np.linspace(0, 1, DRAWS)
        self._rising = np.column_stack(
            [np.interp(levels, np.linspace(0, 1, len(q)), q) for q in quantiles]
        )
        self._shuffled = np.random.default_rng(0).permuted(self._rising, axis=0)
        self._means, self._spreads = self._rising.mean(0), self._rising.std(0)

    def filled(self, known: Floats) -> Floats:
        """With each atom that was not asked, a NaN, at its mean."""
        return np.where(np.isnan(known), self._means, known)

    def next_atoms(self, known: Floats) -> NDArray[np.intp]:
        """For each row the atom that its open decisions vary with most, or -1 if none is open."""
        return np.array([self._next_atom(row) for row in known], np.intp)

    def _next_atom(self, known: Floats) -> int:
        unknown = np.isnan(known)
        imagined = np.where(unknown, self._shuffled, known)
        influence = np.zeros_like(known)
        for decider in self._deciders:
            if unknown[decider.columns].all() or self._is_open(decider, known, imagined):
                influence += np.abs(decider.slopes(imagined)).mean(0) * self._spreads
        return int(np.where(unknown, influence, -1).argmax()) if influence[unknown].any() else -1

    def _is_open(self, decider: Decider, known: Floats, apart: Floats) -> bool:
        """Atoms may also rise and fall together, as those of a rule that seldom holds often do."""
        expected = self.filled(known[None])
        decision = decider.decisions(decider.probabilities(expected))
        aligned = np.where(decider.slopes(expected) >= 0, self._rising, self._rising[::-1])
        return any(
            (decider.decisions(decider.probabilities(draws)) != decision).mean() > TOLERANCE
            for draws in (apart, np.where(np.isnan(known), aligned, known))
        )
