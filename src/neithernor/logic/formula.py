"""Immutable formulas over atoms.

Every operator is defined by how many of its inputs may be true. Evaluation, enumeration, decision
diagrams and the integer program all work from that, so a new operator needs only a class here and
its spelling in the parser.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar

KEYWORDS = ("NOT", "AND", "XOR", "OR", "IF", "THEN", "IFF", "NEITHER", "NOR", "Neither", "Nor")
_NEEDS_QUOTES = re.compile(
    rf'\b(?:{"|".join(KEYWORDS)}|AT\s+LEAST|AT\s+MOST|EXACTLY)\b|[";()\n]|^\s|\s$|^$'
)


class Formula(ABC):
    """A statement built from atoms with `&`, `|`, `^`, `~` and the functions of this package."""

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

    @property
    @abstractmethod
    def atoms(self) -> tuple[str, ...]:
        """The distinct atoms, in order of first appearance."""


@dataclass(frozen=True)
class Atom(Formula):
    """A single statement: the only thing that a model is ever asked about."""

    text: str

    def evaluate(self, holds: Mapping[str, bool]) -> bool:
        return holds[self.text]

    @property
    def atoms(self) -> tuple[str, ...]:
        return (self.text,)

    def __str__(self) -> str:
        if _NEEDS_QUOTES.search(self.text):
            return '"' + self.text.replace('"', '""') + '"'
        return self.text


@dataclass(frozen=True)
class Operator(Formula):
    operands: tuple[Formula, ...]
    keyword: ClassVar[str]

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
    def atoms(self) -> tuple[str, ...]:
        return atoms_of(self.operands)

    def __str__(self) -> str:
        return f" {self.keyword} ".join(map(_bracketed, self.operands))


class Not(Operator):
    keyword = "NOT"

    def accepts(self, true_inputs: int) -> bool:
        return true_inputs == 0

    def __str__(self) -> str:
        return f"NOT {_bracketed(self.operands[0])}"


class And(Operator):
    keyword = "AND"

    def accepts(self, true_inputs: int) -> bool:
        return true_inputs == len(self.operands)


class Or(Operator):
    keyword = "OR"

    def accepts(self, true_inputs: int) -> bool:
        return true_inputs > 0


class Xor(Operator):
    keyword = "XOR"

    def accepts(self, true_inputs: int) -> bool:
        return true_inputs % 2 == 1


class Iff(Operator):
    keyword = "IFF"

    def accepts(self, true_inputs: int) -> bool:
        return (len(self.operands) - true_inputs) % 2 == 0


class Neither(Operator):
    keyword = "NEITHER"

    def accepts(self, true_inputs: int) -> bool:
        return true_inputs == 0

    def __str__(self) -> str:
        return "NEITHER " + " NOR ".join(map(_bracketed, self.operands))


class Implies(Operator):
    keyword = "IF"

    @property
    def inputs(self) -> tuple[Formula, ...]:
        return (~self.operands[0], self.operands[1])

    def accepts(self, true_inputs: int) -> bool:
        return true_inputs > 0

    def __str__(self) -> str:
        return "IF {} THEN {}".format(*map(_bracketed, self.operands))


@dataclass(frozen=True)
class Count(Operator):
    number: int

    def __str__(self) -> str:
        return f"{self.keyword} {self.number} OF ({'; '.join(map(str, self.operands))})"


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


def _flat(formula: Formula, kind: type[Operator]) -> tuple[Formula, ...]:
    return formula.operands if isinstance(formula, kind) else (formula,)


def _bracketed(formula: Formula) -> str:
    return str(formula) if isinstance(formula, Atom | Not | Count) else f"({formula})"
