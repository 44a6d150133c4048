"""The engine for small problems: a table of every world."""

import math
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import chain, compress, pairwise

import numpy as np
from numpy.typing import NDArray

from neithernor.logic.engine import TIE, Floats, Outcome, Posterior, World
from neithernor.logic.shape import Node, Shape

MAX_ENUMERATED_ATOMS = 12
_LOG_ZERO = -1e5  # Finite, to survive a product with 0, and below any sum of real logarithms.


class TruthTable:
    def __init__(self, shape: Shape) -> None:
        assignments = _assignments(shape.size)
        truth = np.array([_values(node, assignments) for node in shape.options])
        counts = truth.sum(axis=0)
        allowed = (counts >= shape.valid_counts.start) & (counts < shape.valid_counts.stop)
        for node in shape.constraints:
            allowed &= _values(node, assignments) == 1
        # Rows are in the order that breaks ties, so the first of equals is the right one.
        rows = allowed.nonzero()[0]
        rows = rows[np.lexsort(-truth[::-1, rows])]
        self.size = shape.size
        self.has_worlds = len(rows) > 0
        self.statuses = assignments[:, rows].T
        self.columns = np.concatenate(
            [self.statuses, 1 - self.statuses, truth[:, rows].T], axis=1, dtype=np.float64
        )
        self.literals = self.columns[:, : 2 * self.size]
        self.truth = self.columns[:, 2 * self.size :]

    @cached_property
    def spans(self) -> dict[Outcome, slice]:
        """The rows of each outcome."""
        changes = (self.truth[1:] != self.truth[:-1]).any(axis=1).nonzero()[0] + 1
        edges = [0, *changes.tolist(), len(self.truth)]
        return {self._outcome(start): slice(start, end) for start, end in pairwise(edges)}

    def best(
        self, gains: Sequence[int], within: Outcome | None = None, outside: Outcome | None = None
    ) -> World | None:
        rows = slice(0, None) if within is None else self.spans.get(within)
        if rows is None or (outside is not None and len(self.spans) == 1):
            return None
        totals = self.statuses.dot(gains)
        if outside is not None:
            totals[self.spans[outside]] = totals.min() - 1
        row = rows.start + int(totals[rows].argmax())
        return World([status == 1 for status in self.statuses[row].tolist()], self._outcome(row))

    def posterior(self, p: Sequence[float]) -> Posterior | None:
        logs = self.literals.dot(_logs(p))
        top = logs[logs.argmax()]
        if top <= _LOG_ZERO:
            return None
        sums = np.exp(logs - top).dot(self.columns).tolist()
        total = sums[0] + sums[self.size]
        shares = [part / total if part < total else 1.0 for part in sums]
        return Posterior(shares[2 * self.size :], shares[: self.size])

    def chance(self, p: Sequence[float], valid: Outcome) -> float:
        weights = self._weights(p)
        return min(1.0, float(weights[self.spans.get(valid, slice(0))].sum() / weights.sum()))

    def log_weight(self, p: Sequence[float]) -> float:
        return float(np.logaddexp.reduce(self.literals.dot(_logs(p))))

    def likeliest(self, p: Sequence[float]) -> Outcome:
        weights = self._by_outcome(self._weights(p))
        return list(self.spans)[int((weights >= weights.max() * TIE).argmax())]

    def leads(self, p: Sequence[float], valid: Outcome) -> tuple[Floats, Floats]:
        logs = _logs(p)
        terms = np.where(self.statuses, logs[: self.size], logs[self.size :])
        totals = terms.sum(axis=1)
        totals -= totals.max()
        without_atom = np.exp(np.minimum(totals[:, None] - terms, 600))
        slopes = self._by_outcome(without_atom * (2 * self.statuses - 1))
        weights = self._by_outcome(np.exp(totals))
        own = list(self.spans).index(valid)
        return weights[own] - weights, slopes[own] - slopes

    def decisive(self, world: World, dispensable: Sequence[Sequence[int]]) -> list[int]:
        rivals = np.delete(self.statuses, self.spans[world.valid], axis=0)
        disagreements = (rivals != world.holds).dot(1 << np.arange(self.size))
        kept = (1 << self.size) - 1
        for atom in chain(*dispensable):
            if (disagreements & (kept ^ 1 << atom)).all():
                kept ^= 1 << atom
        return [atom for atom in range(self.size) if kept >> atom & 1]

    def _outcome(self, row: int) -> Outcome:
        truth = self.truth[row].tolist()
        return tuple(compress(range(len(truth)), truth))

    def _weights(self, p: Sequence[float]) -> Floats:
        logs: Floats = self.literals.dot(_logs(p))
        logs -= logs.max()
        return np.exp(logs)

    def _by_outcome(self, values: Floats) -> Floats:
        return np.add.reduceat(values, [span.start for span in self.spans.values()])


@cache
def _assignments(size: int) -> NDArray[np.int64]:
    """All truth assignments, a row for each atom, in columns from all true to all false."""
    return np.arange(2**size)[::-1] >> np.arange(size)[::-1, None] & 1


def _values(node: Node, assignments: NDArray[np.int64]) -> NDArray[np.int64]:
    if isinstance(node, int):
        return assignments[node, :]
    mask, inputs = node
    counts = _values(inputs[0], assignments)
    for part in inputs[1:]:
        counts = counts + _values(part, assignments)
    return np.array([mask >> count & 1 for count in range(len(inputs) + 1)])[counts]


def _logs(p: Sequence[float]) -> list[float]:
    return [math.log(value) if value else _LOG_ZERO for value in p] + [
        math.log1p(-value) if value < 1 else _LOG_ZERO for value in p
    ]
