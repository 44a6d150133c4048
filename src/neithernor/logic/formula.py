"""Immutable formulas over atoms.

Every operator is defined by how many of its inputs may be true. Evaluation, enumeration, decision
diagrams and the integer program all work from that, so a new operator needs only a class here.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

from neithernor.errors import RowError
from neithernor.limits import MAX_ATOMS, MAX_DEPTH
from neithernor.logic.spelling import KEYWORDS, quote, spell

MAX_MENTIONS = 20_000
"""Atoms counted with their repeats. Reusing a part can double this at each level."""


class Formula(ABC):
    """A statement built from atoms with `&`, `|`, `^`, `~` and the functions of this package."""

    atoms: tuple[str, ...]
    """The distinct atoms, in order of first appearance."""
    depth: int = 0
    mentions: int = 1
    binding: ClassVar[int] = 7
    """How tightly it holds together in text: the higher, the fewer brackets it needs."""

    def __and__(self, other: Formula) -> Formula:
        return And((*_flat(self, And), *_flat(other, And)))

    def __or__(self, other: Formula) -> Formula:
        return Or((*_flat(self, Or), *_flat(other, Or)))

    def __xor__(self, other: Formula) -> Formula:
        return Xor((*_flat(self, Xor), *_flat(other, Xor)))

    def __invert__(self) -> Formula:
        return Not((self,))

    def __bool__(self) -> bool:
        raise TypeError("A formula has no truth value. Use &, | and ~ in place of and, or and not.")

    @abstractmethod
    def evaluate(self, holds: Mapping[str, bool]) -> bool:
        """The formula's value when each atom has the given status."""

    @abstractmethod
    def substitute(self, mapping: Mapping[str, Formula]) -> Formula:
        """The formula with each atom named in the mapping replaced, once."""

    @abstractmethod
    def tree(self) -> str:
        """The formula drawn as a tree, one line for each operator and atom."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self}>"


@dataclass(frozen=True, repr=False)
class Atom(Formula):
    """A single statement: the only thing that a model is ever asked about."""

    text: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "atoms", (self.text,))

    def evaluate(self, holds: Mapping[str, bool]) -> bool:
        return holds[self.text]

    def substitute(self, mapping: Mapping[str, Formula]) -> Formula:
        return mapping.get(self.text, self)

    def tree(self) -> str:
        return " ".join(str(self).splitlines())

    def __str__(self) -> str:
        return spell(self.text, "alone")


@dataclass(frozen=True, repr=False)
class Operator(Formula):
    operands: tuple[Formula, ...]
    keyword: ClassVar[str]
    arity: ClassVar[int] = 2
    takes_more: ClassVar[bool] = True

    def __post_init__(self) -> None:
        operands = tuple(self.operands)
        for part in operands:
            if not isinstance(part, Formula):
                raise TypeError(f"{self.keyword} joins formulas, not {part!r}. Use Atom(text).")
        if len(operands) < self.arity or (len(operands) > self.arity and not self.takes_more):
            wanted = f"{self.arity} or more" if self.takes_more else f"exactly {self.arity}"
            raise RowError(f"{self.keyword} was given {len(operands)} operands. Give it {wanted}.")
        object.__setattr__(self, "operands", operands)
        object.__setattr__(self, "depth", 1 + max(part.depth for part in operands))
        object.__setattr__(self, "mentions", sum(part.mentions for part in operands))
        if self.depth > MAX_DEPTH:
            raise too_deep()
        if self.mentions > MAX_MENTIONS:
            raise RowError(
                f"The formula mentions atoms over {MAX_MENTIONS:,} times. Repeat fewer parts."
            )
        object.__setattr__(self, "atoms", atoms_of(operands))
        check_atom_count(len(self.atoms))

    @abstractmethod
    def accepts(self, true_inputs: int) -> bool:
        """Whether the operator holds when that many of its inputs do."""

    @property
    def inputs(self) -> tuple[Formula, ...]:
        """What `accepts` counts."""
        return self.operands

    def evaluate(self, holds: Mapping[str, bool]) -> bool:
        return self.accepts(sum(part.evaluate(holds) for part in self.inputs))

    @property
    def heading(self) -> str:
        return self.keyword

    def substitute(self, mapping: Mapping[str, Formula]) -> Formula:
        return replace(self, operands=tuple(part.substitute(mapping) for part in self.operands))

    def tree(self) -> str:
        lines = [self.heading]
        for place, part in enumerate(self.operands, 1):
            branch, stem = ("└── ", "    ") if place == len(self.operands) else ("├── ", "│   ")
            lines.append(branch + part.tree().replace("\n", "\n" + stem))
        return "\n".join(lines)


class Infix(Operator):
    """An operator that is written between its operands. Subclasses are parsed by their keyword."""

    def __init_subclass__(cls) -> None:
        KEYWORDS.add(cls.keyword)

    def __str__(self) -> str:
        return f" {self.keyword} ".join([_operand(part, self.binding) for part in self.operands])


class Not(Operator):
    keyword = "NOT"
    arity, takes_more = 1, False

    def accepts(self, true_inputs: int) -> bool:
        return true_inputs == 0

    def __str__(self) -> str:
        return f"NOT {_operand(self.operands[0], And.binding)}"


class And(Infix):
    keyword = "AND"
    binding = 5

    def accepts(self, true_inputs: int) -> bool:
        return true_inputs == len(self.operands)


class Or(Infix):
    keyword = "OR"
    binding = 3

    def accepts(self, true_inputs: int) -> bool:
        return true_inputs > 0


class Xor(Infix):
    keyword = "XOR"
    binding = 4

    def accepts(self, true_inputs: int) -> bool:
        return true_inputs % 2 == 1


class Iff(Infix):
    keyword = "IFF"
    binding = 1

    def accepts(self, true_inputs: int) -> bool:
        return (len(self.operands) - true_inputs) % 2 == 0


class Neither(Operator):
    keyword = "NEITHER"
    binding = 0  # It binds like NOT, but readers disagree on that, so it is printed in brackets.

    def accepts(self, true_inputs: int) -> bool:
        return true_inputs == 0

    def __str__(self) -> str:
        return "NEITHER " + " NOR ".join([_operand(part, And.binding) for part in self.operands])


class Implies(Operator):
    keyword = "IF"
    binding = 2
    takes_more = False

    @property
    def inputs(self) -> tuple[Formula, ...]:
        return (~self.operands[0], self.operands[1])

    def accepts(self, true_inputs: int) -> bool:
        return true_inputs > 0

    def __str__(self) -> str:
        condition, consequence = self.operands
        return f"IF {_operand(condition, self.binding)} THEN {_operand(consequence, Iff.binding)}"


@dataclass(frozen=True, repr=False)
class Count(Operator):
    number: int
    arity = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.number not in range(MAX_MENTIONS + 1):
            raise RowError(
                f"{self.keyword} cannot count {self.number!r}. "
                f"Give a whole number from 0 to {MAX_MENTIONS:,}."
            )
        object.__setattr__(self, "number", int(self.number))

    @property
    def heading(self) -> str:
        return f"{self.keyword} {self.number} OF"

    def __str__(self) -> str:
        parts = [_counted(part, is_only=len(self.operands) == 1) for part in self.operands]
        return f"{self.heading} ({'; '.join(parts)})"


class AtLeast(Count):
    keyword = "AT LEAST"

    def accepts(self, true_inputs: int) -> bool:
        return true_inputs >= self.number


class AtMost(Count):
    keyword = "AT MOST"

    def accepts(self, true_inputs: int) -> bool:
        return true_inputs <= self.number


class Exactly(Count):
    keyword = "EXACTLY"

    def accepts(self, true_inputs: int) -> bool:
        return true_inputs == self.number


def all_of(*parts: Formula) -> Formula:
    return parts[0] if len(parts) == 1 else And(parts)


def either(*parts: Formula) -> Formula:
    return parts[0] if len(parts) == 1 else Or(parts)


def neither(*parts: Formula) -> Formula:
    return ~parts[0] if len(parts) == 1 else Neither(parts)


def implies(condition: Formula, consequence: Formula) -> Formula:
    return Implies((condition, consequence))


def iff(left: Formula, right: Formula) -> Formula:
    return Iff((left, right))


def at_least(number: int, *parts: Formula) -> Formula:
    return AtLeast(parts, number)


def at_most(number: int, *parts: Formula) -> Formula:
    return AtMost(parts, number)


def exactly(number: int, *parts: Formula) -> Formula:
    return Exactly(parts, number)


def atoms_of(formulas: Iterable[Formula]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(atom for formula in formulas for atom in formula.atoms))


def check_atom_count(count: int) -> None:
    if count > MAX_ATOMS:
        raise RowError(f"There are more than {MAX_ATOMS:,} atoms. Split the question or rule.")


def too_deep() -> RowError:
    return RowError(f"The formula is nested more than {MAX_DEPTH} deep. Flatten or split it.")


def _flat(formula: Formula, kind: type[Operator]) -> tuple[Formula, ...]:
    return formula.operands if isinstance(formula, kind) else (formula,)


def _operand(formula: Formula, beside: int) -> str:
    if isinstance(formula, Atom):
        return spell(formula.text, "operand")
    return str(formula) if formula.binding > beside else f"({formula})"


def _counted(formula: Formula, is_only: bool) -> str:
    """A count's operand as text. A lone one with commas is quoted, or it would look like a list."""
    if isinstance(formula, Atom):
        if is_only and "," in formula.text:
            return quote(formula.text)
        return spell(formula.text, "counted")
    return f"({formula})" if any(";" in atom for atom in formula.atoms) else str(formula)
