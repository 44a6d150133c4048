"""The engine for large problems: passes over one decision diagram of all worlds.

The diagram has a variable for each atom and each option, so fixing an outcome is fixing variables.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext
from itertools import compress, groupby, islice, pairwise, product, zip_longest
from typing import TypeVar

import numpy as np

from neithernor.logic.compilation import compile_worlds
from neithernor.logic.engine import (
    TIE,
    Floats,
    Outcome,
    Posterior,
    World,
    first_likeliest,
    log_odds_gains,
)
from neithernor.logic.shape import Shape

Number = TypeVar("Number", float, Decimal, Floats)
Fixed = Sequence[bool]
"""The values that the first few options must have."""

_SEARCH_VISITS = 150_000
_FEWEST_SEARCH_PASSES = 32  # Enough to try every outcome of four options.
# Past this many atoms, a fixed number of passes keeps an explanation's cost linear.
_MOST_SINGLE_PASSES = 24
_BANDS = 6
_BATCH_CELLS = 4_000_000
_SAFE_FLOAT = 1e-150


class Diagram:
    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.size = shape.size
        self.options = range(len(shape.options))
        self.branches, self.atom_order = compile_worlds(shape)
        self.has_worlds = bool(self.branches)
        self.passes = _SEARCH_VISITS // (len(self.branches) + 1)
        self.search_passes = max(self.passes, _FEWEST_SEARCH_PASSES)

    def best(
        self, gains: Sequence[int], within: Outcome | None = None, outside: Outcome | None = None
    ) -> World | None:
        # Below each gain lies one bit per variable, options highest. Those bits break the ties,
        # and in the best total they spell out the world.
        count = self.size + len(self.options)
        bits = [1 << self.size - 1 - atom for atom in range(self.size)]
        bits += [1 << count - 1 - option for option in self.options]
        worth = [(gain << count) + bit for gain, bit in zip_longest(gains, bits, fillvalue=0)]
        never = 1 + sum(map(abs, worth))
        # Costs are regrets, so an atom that a path skips takes its better value for free.
        costs = [[max(value, 0), max(-value, 0)] for value in worth]
        for variable, value in enumerate(self._fix(within), self.size):
            costs[variable][not value] = never
        avoided = dict(enumerate(self._fix(outside), self.size))
        # The least cost from each node: of any path, and of one that differs from `outside`.
        free, differing = [never, 0], [never, never]
        for variable, high, low in self.branches:
            if_false, if_true = costs[variable]
            free.append(min(if_true + free[high], if_false + free[low]))
            if avoided:
                after_true = free if avoided.get(variable) is False else differing
                after_false = free if avoided.get(variable) is True else differing
                differing.append(min(if_true + after_true[high], if_false + after_false[low]))
        regret = differing[-1] if avoided else free[-1]
        if regret >= never:
            return None
        total = sum(max(value, 0) for value in worth) - regret
        values = [bool(total & bit) for bit in bits]
        return World(values[: self.size], tuple(compress(self.options, values[self.size :])))

    def posterior(self, p: Sequence[float]) -> Posterior | None:
        with _as_decimals(p) as exact:
            total, *slopes = self._slopes(exact, ())
            if not total:
                return None
            atoms = [q + q * (1 - q) * slopes[atom] / total for atom, q in enumerate(exact)]
            options = [slope / total for slope in slopes[self.size :]]
            return Posterior(_shares(options), _shares(atoms))

    def chance(self, p: Sequence[float], valid: Outcome) -> float:
        with _as_decimals(p) as exact:
            return float(self._weights(exact, self._fix(valid))[-1] / self._weights(exact, ())[-1])

    def log_weight(self, p: Sequence[float]) -> float:
        with _as_decimals(p) as exact:
            return float(self._weights(exact, ())[-1].ln())

    def likeliest(self, p: Sequence[float]) -> Outcome:
        """Branch and bound from two good guesses: exact unless it runs out of passes."""
        posterior, world = self.posterior(p), self.best(log_odds_gains(p))
        assert posterior and world
        guesses = [world.valid, tuple(i for i in self.options if posterior.options[i] >= TIE / 2)]
        with _as_decimals(p) as exact:
            found = {valid: self._weights(exact, self._fix(valid))[-1] for valid in guesses}
            record = max(found.values())
            waiting: list[Fixed] = [(False,), (True,)]
            for _ in range(self.search_passes):
                if not waiting:
                    break
                fixed = waiting.pop()
                weight = self._weights(exact, fixed)[-1]
                if weight < record * Decimal(TIE):
                    continue
                if len(fixed) < len(self.options):
                    waiting += [(*fixed, False), (*fixed, True)]
                else:
                    found[tuple(compress(self.options, fixed))] = weight
                    record = max(record, weight)
            return first_likeliest({valid: float(found[valid] / record) for valid in found})

    def leads(self, p: Sequence[float], valid: Outcome) -> tuple[Floats, Floats]:
        outcomes = [valid, *islice(self._rivals(p, valid), self.search_passes)]
        with _as_decimals(p) as exact:
            rows = np.array([self._slopes(exact, self._fix(one)) for one in outcomes])
            table = (rows[:, : 1 + self.size] / rows[0, 0]).astype(float).clip(-1e300, 1e300)
        leads = table[0] - table
        return leads[:, 0], leads[:, 1:]

    def decisive(self, world: World, dispensable: Sequence[Sequence[int]]) -> list[int]:
        kept = {branch.variable for branch in self.branches if branch.variable < self.size}
        for atoms in dispensable:
            for band in _bands(atoms, self.passes + 1):
                self._leave_out(set(band), kept, world)
        return sorted(kept)

    def chances(self, p: Floats, valid: Outcome) -> tuple[Floats, Floats]:
        """`chance` and its gradient for each row. NaN where all worlds have probability zero."""
        fixed = self._fix(valid)
        table = np.empty((len(p), 1 + self.size))
        step = max(1, _BATCH_CELLS // (len(self.branches) + 1))
        for start in range(0, len(p), step):
            rows, block = p[start : start + step], table[start : start + step]
            # Plain floats are many times as fast as arrays of one.
            columns = rows[0].tolist() if len(rows) == 1 else list(rows.T.copy())
            total, block[:] = self._conditional(columns, fixed)
            for row in np.flatnonzero(total < _SAFE_FLOAT):
                with _as_decimals(rows[row].tolist()) as exact:
                    _, block[row] = self._conditional(exact, fixed)
        return table[:, 0], table[:, 1:]

    def _conditional(self, p: list[Number], fixed: Fixed) -> tuple[Floats | float, Floats]:
        """The weight of all worlds, and the outcome's probability followed by its gradient."""
        own = np.array(self._slopes(p, fixed)[: 1 + self.size])
        if self.shape.expect == "any" and not self.shape.constraints:
            return 1.0, own.T
        whole = np.array(self._slopes(p, ())[: 1 + self.size])
        with np.errstate(all="ignore"):
            own[0] /= whole[0]
            own[1:] = (own[1:] - own[0] * whole[1:]) / whole[0]
        return whole[0], own.T

    def _weights(self, p: list[Number], fixed: Fixed) -> list[Number]:
        """Forward pass: each node's probability of reaching true. The root's comes last."""
        zero = p[0] * 0
        weights = [zero, zero + 1]
        size = self.size
        complements = [1 - value for value in p]
        for variable, high, low in self.branches:
            if variable < size:
                weights.append(p[variable] * weights[high] + complements[variable] * weights[low])
            elif variable - size < len(fixed):
                weights.append(weights[high if fixed[variable - size] else low])
            else:  # The atoms above settle an option, so one of its branches is false.
                weights.append(weights[high or low])
        return weights

    def _slopes(self, p: list[Number], fixed: Fixed) -> list[Number]:
        """Backward pass: the root's weight, its gradient by atom, and each option's weight."""
        weights = self._weights(p, fixed)
        size = self.size
        slopes = [weights[0]] * (size + len(self.options))
        reach = [weights[0]] * (len(weights) - 1) + [weights[1]]
        for variable, high, low in reversed(self.branches):
            here = reach.pop()
            if variable < size:
                slopes[variable] = slopes[variable] + here * (weights[high] - weights[low])
                reach[high] = reach[high] + here * p[variable]
                reach[low] = reach[low] + here * (1 - p[variable])
            elif variable - size >= len(fixed) or fixed[variable - size] == bool(high):
                slopes[variable] = slopes[variable] + here * weights[high]
                reach[high or low] = reach[high or low] + here
        slopes.insert(0, weights[-1])
        return slopes

    def _fix(self, valid: Outcome | None) -> Fixed:
        return () if valid is None else [option in valid for option in self.options]

    def _rivals(self, p: Sequence[float], valid: Outcome) -> Iterator[Outcome]:
        """Other outcomes, roughly the most probable first."""
        if 2 ** len(self.options) <= self.search_passes and not self.shape.is_exclusive:
            for values in product((True, False), repeat=len(self.options)):
                yield tuple(compress(self.options, values))
            return
        posterior = self.posterior(p)
        assert posterior
        if self.shape.is_exclusive:
            yield ()
            yield from ((i,) for i in sorted(self.options, key=lambda i: -posterior.options[i]))
            return
        if runner_up := self.best(log_odds_gains(p), outside=valid):
            yield runner_up.valid
        for option in sorted(self.options, key=lambda i: abs(posterior.options[i] - 0.5)):
            yield tuple(sorted({*valid} ^ {option}))

    def _leave_out(self, candidates: set[int], kept: set[int], world: World) -> None:
        """Removes from `kept`, top down, each candidate that the outcome does not depend on."""
        values = [*world.holds, *self._fix(world.valid)]
        # For a path onward from each node: 0 there is none, 1 it keeps the outcome, 2 it may not.
        onward = [0, 1]
        for variable, high, low in self.branches:
            same, other = (high, low) if values[variable] else (low, high)
            if variable in kept:
                onward.append(onward[same])
            elif variable >= self.size and onward[other]:
                onward.append(2)
            else:
                onward.append(max(onward[same], onward[other]))
        # Likewise for a path from the root, so 3 or more in all is a rival world.
        from_root = {len(onward) - 1: 1}
        downward = zip(range(len(onward) - 1, 1, -1), reversed(self.branches), strict=True)
        for variable, level in groupby(downward, key=lambda item: item[1].variable):
            reached = [
                (from_root[node], *((high, low) if values[variable] else (low, high)))
                for node, (_, high, low) in level
                if node in from_root
            ]
            if variable in candidates and not any(
                onward[other] and state + onward[other] > 2 for state, _, other in reached
            ):
                kept.remove(variable)
            for state, same, other in reached:
                from_root[same] = max(state, from_root.get(same, 0))
                if variable not in kept:
                    from_root[other] = (
                        2 if variable >= self.size else max(state, from_root.get(other, 0))
                    )


def _bands(atoms: Sequence[int], most: int) -> list[Sequence[int]]:
    """Splits atoms into runs, to try in one pass each. Later atoms get shorter runs."""
    if len(atoms) <= min(most, _MOST_SINGLE_PASSES):
        return [[atom] for atom in atoms]
    count = min(most, _BANDS)
    # Lengths of the list's tails, shrinking by one factor from all of it to one atom.
    tails = {round(len(atoms) ** (n / max(1, count - 1))) for n in range(count - 1)}
    edges = sorted({0, *(len(atoms) - tail for tail in tails), len(atoms)})
    return [atoms[start:end] for start, end in pairwise(edges)]


@contextmanager
def _as_decimals(p: Sequence[float]) -> Iterator[list[Decimal]]:
    """Decimals reach far below floats, so a product of thousands of probabilities is safe."""
    with localcontext(Context(prec=18, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])):
        # Left unrounded, so that 1 − p keeps its digits when p is nearly 1.
        yield [Decimal(value) for value in p]


def _shares(values: list[Decimal]) -> list[float]:
    return [min(1.0, max(0.0, float(value))) for value in values]
