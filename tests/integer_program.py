"""The paper's integer program, for every operator, solved by HiGHS: a check on the engines."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csr_array

from neithernor.logic.engine import GAIN_SCALE, World
from neithernor.logic.shape import Node, Shape

_COST_SCALE = 1e6  # HiGHS's tolerances are absolute, and would swallow small differences.


class Program:
    """A 0/1 variable for each atom, and one for each gate that inequalities tie to its inputs."""

    def __init__(self, shape: Shape) -> None:
        self.size = shape.size
        self.ceilings = [1] * shape.size
        self.rows: list[tuple[Mapping[int, int], float, float]] = []
        self.options = [self._variable_for(node) for node in shape.options]
        self.rows.append((Counter(self.options), shape.valid_counts[0], shape.valid_counts[-1]))
        for node in shape.constraints:
            self.rows.append(({self._variable_for(node): 1}, 1, 1))

    def optimum(self, gains: Sequence[int]) -> World | None:
        """A best world, ties broken anyhow. None if there is no world."""
        result = milp(**self.arguments(gains))
        if result.x is None:
            return None
        values = result.x.round()
        valid = tuple(index for index, variable in enumerate(self.options) if values[variable])
        return World([bool(value) for value in values[: self.size]], valid)

    def arguments(self, gains: Sequence[int]) -> dict[str, Any]:
        """The call to `scipy.optimize.milp`."""
        costs = np.zeros(len(self.ceilings))
        costs[: self.size] = np.array(gains) * (-_COST_SCALE / GAIN_SCALE)
        return {
            "c": costs,
            "constraints": _inequalities(self.rows, len(costs)),
            "integrality": np.ones(len(costs)),
            "bounds": Bounds(0, np.array(self.ceilings)),
            "options": {"mip_rel_gap": 0},
        }

    def _new_variable(self, ceiling: int = 1) -> int:
        self.ceilings.append(ceiling)
        return len(self.ceilings) - 1

    def _variable_for(self, node: Node) -> int:
        if isinstance(node, int):
            return node
        mask, parts = node
        inputs = Counter([self._variable_for(part) for part in parts])
        accepts = [mask >> count & 1 for count in range(len(parts) + 1)]
        steps = [k for k in range(1, len(accepts)) if accepts[k] != accepts[k - 1]]
        if len(steps) == len(parts) > 2:
            terms = {self._odd(inputs): accepts[1] - accepts[0]}
        else:
            terms = {self._at_least(k, inputs): accepts[k] - accepts[k - 1] for k in steps}
        if list(terms.values()) == [1]:
            return next(iter(terms))
        gate = self._new_variable()
        self.rows.append(({**terms, gate: -1}, -accepts[0], -accepts[0]))
        return gate

    def _at_least(self, number: int, inputs: Counter[int]) -> int:
        gate, total = self._new_variable(), inputs.total()
        # AND and OR get the paper's inequality for each input, which is tighter than the sum's.
        if number == total:
            self.rows += [({part: 1, gate: -1}, 0, np.inf) for part in inputs]
        else:
            self.rows.append(({**inputs, gate: -number}, 0, np.inf))
        if number == 1:
            self.rows += [({part: 1, gate: -1}, -np.inf, 0) for part in inputs]
        else:
            self.rows.append(({**inputs, gate: number - 1 - total}, -np.inf, number - 1))
        return gate

    def _odd(self, inputs: Counter[int]) -> int:
        gate, pairs = self._new_variable(), self._new_variable(inputs.total() // 2)
        self.rows.append(({**inputs, pairs: -2, gate: -1}, 0, 0))
        return gate


def _inequalities(
    rows: Sequence[tuple[Mapping[int, int], float, float]], width: int
) -> LinearConstraint:
    terms, lower, upper = zip(*rows, strict=True)
    matrix = csr_array(
        (
            np.array([value for row in terms for value in row.values()], dtype=float),
            np.array([column for row in terms for column in row], dtype=np.int32),
            np.cumsum([0, *map(len, terms)], dtype=np.int32),
        ),
        shape=(len(rows), width),
    )
    return LinearConstraint(matrix, np.array(lower, dtype=float), np.array(upper, dtype=float))
