"""Compiles a problem into a binary decision diagram with OxiDD, and copies that into lists."""

import mmap
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple, TypeVar

from oxidd.bdd import BDDFunction, BDDManager
from oxidd.util import DDMemoryError

from neithernor.errors import RowError, RunError
from neithernor.limits import MAX_ATOMS
from neithernor.logic.shape import Node, Shape, atoms_in

Key = TypeVar("Key")
MAX_DIAGRAM_NODES = 100_000
_CAPACITY = 1 << 19  # Leaves room for intermediate results.
_STACK_BYTES = 16 << 20  # Recursion goes one small frame deeper for each variable.
_MANAGER_BYTES = 64 << 20  # Its stacks, nodes and cache.
TOO_LARGE = (
    f"Exact inference here needs a decision diagram of over {MAX_DIAGRAM_NODES:,} nodes. "
    "Use smaller counts, share fewer atoms between distant parts, or split the problem."
)


class Branch(NamedTuple):
    variable: int
    """An atom's number, or the number of atoms plus an option's."""
    if_true: int
    if_false: int


class DiagramBuilder:
    """Owns one OxiDD manager, whose threads and memory are released with it."""

    def __init__(self, atom_order: Sequence[int], options: Sequence[Node] = ()) -> None:
        # An option's variable comes right after its last atom, so its value is not carried far.
        self.options = dict(enumerate(options, len(atom_order)))
        places = {atom: (place, 0) for place, atom in enumerate(atom_order)}
        for variable, node in self.options.items():
            places[variable] = (max(places[atom][0] for atom in atoms_in(node)), variable)
        self.order = sorted(places, key=places.__getitem__)
        self.manager = _new_manager()
        levels = self.manager.add_vars(len(self.order))
        self.variables = dict(zip(self.order, map(self.manager.var, levels), strict=True))
        self.true, self.false = self.manager.true(), self.manager.false()

    def function(self, node: Node) -> BDDFunction:
        if isinstance(node, int):
            return self.variables[node]
        return self._gate(node[0], [self.function(part) for part in node[1]])

    def both(self, left: BDDFunction, right: BDDFunction) -> BDDFunction:
        return self._choose(left, right, self.false)

    def expectation(self, valid_counts: range) -> BDDFunction:
        """The constraint that each option equals its formula, and as many hold as expected."""
        mask = sum(1 << count for count in valid_counts)
        expected = self.function((mask, tuple(self.options)))
        equalities = [self.function((0b101, pair)) for pair in self.options.items()]
        return self.all_of(equalities, expected)

    def all_of(self, parts: Iterable[BDDFunction], given: BDDFunction | None = None) -> BDDFunction:
        result = self.true if given is None else given
        for part in sorted(parts, key=_level, reverse=True):
            result = self.both(part, result)
        return result

    def minimal_conflict(self, parts: Mapping[Key, BDDFunction], given: BDDFunction) -> list[Key]:
        """Some parts that cannot hold with `given`, none of which can be dropped (QuickXplain).

        All the parts together must conflict with it. Earlier ones are preferred.
        """
        if not given.satisfiable():
            return []
        if len(parts) == 1:
            return list(parts)
        items, half = list(parts.items()), len(parts) // 2
        first, second = dict(items[:half]), dict(items[half:])
        later = self.minimal_conflict(second, self.all_of(first.values(), given))
        given = self.all_of([parts[key] for key in later], given)
        return self.minimal_conflict(first, given) + later

    def _gate(self, mask: int, inputs: list[BDDFunction]) -> BDDFunction:
        """Builds a counting gate. A true input drops the mask's low bit, a false one its top."""
        layers, states = [{mask}], 0
        for unread in range(len(inputs), 0, -1):
            lower = (1 << unread) - 1
            layers.append({rest for state in layers[-1] for rest in (state >> 1, state & lower)})
            states += len(layers[-1]) * max(1, unread // MAX_ATOMS)  # Long masks take more room.
            if states > 3 * MAX_DIAGRAM_NODES:
                raise RowError(TOO_LARGE)
        below = {0: self.false, 1: self.true}
        # From the deepest input up, each step only adds nodes on top of what is built.
        for unread, part in enumerate(sorted(inputs, key=_level, reverse=True), 1):
            lower = (1 << unread) - 1
            below = {
                state: self._choose(part, below[state >> 1], below[state & lower])
                for state in layers[-1 - unread]
            }
        return below[mask]

    def _choose(self, test: BDDFunction, then: BDDFunction, other: BDDFunction) -> BDDFunction:
        try:
            return test.ite(then, other)
        except DDMemoryError:
            self.manager.gc()
        if self.manager.num_inner_nodes() > _CAPACITY // 2:
            raise RowError(TOO_LARGE)
        try:
            return test.ite(then, other)
        except DDMemoryError:
            raise RowError(TOO_LARGE) from None

    def branches(self, shape: Shape) -> list[Branch]:
        """The diagram of all worlds, deepest first. Its nodes 0 and 1 are false and true."""
        constraints = [self.function(node) for node in shape.constraints]
        root = self.both(self.all_of(constraints), self.expectation(shape.valid_counts))
        if root.node_count() > MAX_DIAGRAM_NODES:
            raise RowError(TOO_LARGE)
        children, waiting = {}, [root]
        while waiting:
            node = waiting.pop()
            if node not in children and (pair := node.cofactors()):
                children[node] = pair
                waiting += pair
        nodes = sorted(children, key=_level, reverse=True)
        numbers = {node: number for number, node in enumerate([self.false, self.true, *nodes])}
        return [
            Branch(self.order[_level(node)], numbers[children[node][0]], numbers[children[node][1]])
            for node in nodes
        ]


def compile_worlds(shape: Shape) -> tuple[list[Branch], Sequence[int]]:
    """The diagram, and the order of atoms under which it fitted."""
    order: Sequence[int] = range(shape.size)
    try:
        return DiagramBuilder(order, shape.options).branches(shape), order
    except RowError:  # It is too large.
        order = _neighbours_together(shape)
        if not order:
            raise
    return DiagramBuilder(order, shape.options).branches(shape), order


def _new_manager() -> BDDManager:
    # By default OxiDD reserves 1 GiB for its thread's stack, which a memory limit may not allow.
    os.environ.setdefault("OXIDD_STACK_SIZE", str(_STACK_BYTES))
    try:  # OxiDD aborts the whole process when it gets no memory, so ask first.
        mmap.mmap(-1, _MANAGER_BYTES).close()
    except OSError:
        raise RunError(
            f"the solver needs {_MANAGER_BYTES >> 20} MB more than the memory limit leaves. "
            "Raise the limit (ulimit -v)"
        ) from None
    return BDDManager(_CAPACITY, _CAPACITY >> 3, 1)


def _neighbours_together(shape: Shape) -> list[int]:
    """An order that keeps the atoms of each small clause close. Empty if there is no clause."""
    pairs = [pair for node in shape.options + shape.constraints for pair in _neighbours(node)]
    if not pairs:
        return []
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    rows, columns = zip(*pairs, strict=True)
    graph = csr_array(([1.0] * len(pairs), (rows, columns)), shape=(shape.size, shape.size))
    return [int(atom) for atom in reverse_cuthill_mckee(graph)]


def _neighbours(node: Node) -> Iterator[tuple[int, int]]:
    atoms = atoms_in(node)
    if isinstance(node, int) or len(atoms) <= 4:
        yield from combinations(atoms, 2)
    else:
        for part in node[1]:
            yield from _neighbours(part)


def _level(function: BDDFunction) -> int:
    return function.node_level() or 0
