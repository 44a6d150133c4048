"""A problem with numbers in place of its atoms. Engines are built from it and cached by it."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from neithernor.logic.formula import Atom, Formula, Operator
from neithernor.logic.modes import Expect

Node: TypeAlias = "int | Gate"
"""An atom's number, or a gate."""
Gate: TypeAlias = tuple[int, tuple[Node, ...]]
"""A bit mask and inputs. Bit `k` is the gate's value when `k` of its inputs are true."""


class Shape(NamedTuple):
    size: int
    """How many atoms there are."""
    options: tuple[Node, ...]
    constraints: tuple[Node, ...]
    expect: Expect

    @property
    def valid_counts(self) -> range:
        """How many options may be valid at once."""
        fewest = 1 if self.expect in ("one", "at-least-one") else 0
        return range(fewest, 1 + (1 if self.is_exclusive else len(self.options)))

    @property
    def is_exclusive(self) -> bool:
        return self.expect in ("one", "at-most-one")

    @property
    def expected(self) -> str:
        """The expected number of valid options, in words."""
        words = {"one": "exactly one option", "any": "any options"}
        return words.get(self.expect) or f"{self.expect.replace('-', ' ')} option"


def node_of(formula: Formula, numbers: Mapping[str, int]) -> Node:
    if type(formula) is Atom:
        return numbers[formula.text]
    assert isinstance(formula, Operator)
    inputs = tuple([node_of(part, numbers) for part in formula.inputs])
    mask = 0
    for count in range(len(inputs) + 1):
        mask |= formula.accepts(count) << count
    return mask, inputs


def atoms_in(node: Node) -> set[int]:
    return {node} if isinstance(node, int) else set().union(*map(atoms_in, node[1]))
