"""The sides of a comparison, and their evaluation on one row."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import reduce
from typing import Literal

from neithernor.comparisons.conventions import Convention, version_of
from neithernor.errors import RowError
from neithernor.files.cells import Repeated, is_empty, quote, text_of, truth, unpack
from neithernor.quantities.amounts import Amount, Incomparable
from neithernor.quantities.dates import Moment, moments_of
from neithernor.records.value_types import Reading, Readings, Value

ReadAs = Literal["quantity", "text", "truth", "version", "anything"]
AGGREGATES = ("sum", "min", "max", "count")


@dataclass
class Scope:
    """One row, with one way to read each of its ambiguous cells and values."""

    cells: Mapping[str, object]
    values: Mapping[str, Value | None]
    choices: dict[str, int]
    """For each doubt, the index of the reading to take. One not yet listed is added as 0."""
    causes: dict[str, str] = field(default_factory=dict)
    """By name, why a column or value could not be read."""
    doubts: dict[str, str] = field(default_factory=dict)

    def choose(self, name: str, readings: Readings) -> Reading:
        if len(readings.options) == 1:
            return readings.options[0]
        self.doubts[name] = f"it can be read two ways: {readings.doubt}"
        return readings.options[self.choices.setdefault(readings.doubt, 0)]


@dataclass(frozen=True)
class Constant:
    reading: Reading


@dataclass(frozen=True)
class Name:
    """A column or a value, with how this comparison reads it."""

    name: str
    is_value: bool
    convention: Convention = field(default_factory=Convention)
    unit: str | None = None
    read_as: ReadAs = "quantity"
    may_be_compact_date: bool = False
    meets_percent: bool | None = None
    """Whether the other side is a percentage. None in a product, where 25% can only be 0.25."""

    def readings(self, scope: Scope, *, is_aggregated: bool = False) -> list[Reading]:
        """One for each occurrence of a value, or each item of a cell."""
        try:
            items = self._items(scope, takes_list=is_aggregated or self.read_as == "text")
            return [self._reading(item, scope) for item in items]
        except Incomparable as error:
            scope.causes[self.name] = str(error)
            raise

    def _items(self, scope: Scope, *, takes_list: bool) -> Sequence[object]:
        if self.is_value:
            if not (value := scope.values.get(self.name)):
                raise Incomparable("the text does not state it")
            if len(set(value.occurrences)) > 1 and not takes_list:
                raise Incomparable("the text gives several. Use sum, min, max or count")
            is_parsed = self.read_as in ("quantity", "anything") and value.occurrences
            return value.occurrences if is_parsed else value.quotes
        if is_empty(cell := scope.cells.get(self.name)):
            raise Incomparable("it is empty")
        if isinstance(cell, Repeated):
            return cell.values
        if not isinstance(items := unpack(cell), list | tuple | dict):
            return [cell]
        if takes_list and not isinstance(items, dict):
            return items
        raise Incomparable(f"{quote(cell)} holds several values. Use sum, min, max or count")

    def _reading(self, item: object, scope: Scope) -> Reading:
        if self.read_as == "text":
            return text_of(int(item) if type(item) is float and item.is_integer() else item)
        if self.read_as == "version":
            return version_of(text_of(item))
        if self.read_as == "truth":
            with suppress(RowError):
                if (holds := truth(item)) is not None:
                    return holds
            raise Incomparable(f"{quote(item)} is neither true nor false")
        if not isinstance(item, Readings):
            item = self.convention.read(item, may_be_compact_date=self.may_be_compact_date)
        reading = scope.choose(self.name, item)
        if isinstance(reading, str) and self.read_as == "quantity":
            raise Incomparable(f"{quote(reading)} is no number and no date")
        if not isinstance(reading, Amount):
            return reading
        if self.meets_percent not in (None, reading.is_percent):
            return self._as_percent(reading, scope)
        return reading.counted_in(self.unit)

    def _as_percent(self, amount: Amount, scope: Scope) -> Reading:
        """Where a percentage meets a plain number, 25% is either 0.25 or 25."""
        in_points = amount.scaled(100 if amount.is_percent else Fraction(1, 100))
        if self.convention.percent:
            return in_points if self.convention.percent == "points" else amount
        doubt = "25% may be 0.25 or 25. Write % both in the rule and in the cells, or in neither"
        return scope.choose(self.name, Readings((amount, in_points), doubt))


@dataclass(frozen=True)
class Operation:
    symbol: str
    """One of `+-*/`, or a function's name."""
    operands: tuple["Expression", ...]


Expression = Constant | Name | Operation


def parts_of(*expressions: Expression) -> Iterator[Expression]:
    """Each expression, followed by all that are nested in it."""
    for expression in expressions:
        yield expression
        if isinstance(expression, Operation):
            yield from parts_of(*expression.operands)


def names_in(*expressions: Expression) -> list[Name]:
    return [part for part in parts_of(*expressions) if isinstance(part, Name)]


def evaluate(expression: Expression, scope: Scope) -> Reading:
    if isinstance(expression, Constant):
        return expression.reading
    if isinstance(expression, Name):
        if len(readings := expression.readings(scope)) != 1:
            raise Incomparable(f"{expression.name} has several values. Use sum, min, max or count")
        return readings[0]
    symbol, operands = expression.symbol, expression.operands
    if symbol == "coalesce":
        for operand in operands[:-1]:
            with suppress(Incomparable):
                return evaluate(operand, scope)
        return evaluate(operands[-1], scope)
    parts = _evaluate_all(operands, scope, is_aggregated=symbol in AGGREGATES)
    match symbol:
        case "count":
            return Amount.of(len(parts))
        case "min" | "max" if not parts:
            raise Incomparable("it is empty")
        case "min" | "max":
            return reduce(lambda a, b: _extreme(a, b, -1 if symbol == "min" else 1), parts)
        case "sum":
            return reduce(operator.add, map(_amount, parts)) if parts else Amount.of(0)
        case "+":
            return _add(*parts)
        case "-" if isinstance(parts[0], Moment) and _have_one_quote(operands, scope):
            raise Incomparable("the same date was read for both, so the text may give only one")
        case "-" if isinstance(parts[0], Moment) and isinstance(parts[1], Moment):
            return parts[0].since(parts[1])
        case "-":
            return _add(parts[0], _amount(parts[1]).scaled(-1))
        case "*":
            return _amount(parts[0]) * _amount(parts[1])
        case _:
            return _amount(parts[0]) * _amount(parts[1]).inverse()


def orders(left: Reading, right: Reading) -> set[int]:
    """Every possible result of comparing the two: -1 below, 0 equal, 1 above."""
    if isinstance(left, Amount) and isinstance(right, Moment):
        return _year(left, right).orders(right)
    if isinstance(left, Moment):
        return left.orders(right if isinstance(right, Moment) else _year(_amount(right), left))
    if isinstance(left, Amount) or isinstance(right, Amount) or type(left) is not type(right):
        return _amount(left).orders(_amount(right))
    return {int(left > right) - int(left < right)}  # type: ignore[operator]


def is_year(amount: Amount) -> bool:
    is_whole = amount.low == amount.high and amount.low.denominator == 1
    return is_whole and not amount.unit and 1000 <= amount.low < 3000


def _evaluate_all(
    operands: Sequence[Expression], scope: Scope, *, is_aggregated: bool
) -> list[Reading]:
    """Evaluates every operand before it raises, so that each unknown name gets its cause."""
    parts: list[Reading] = []
    fault = None
    for operand in operands:
        try:
            if is_aggregated and isinstance(operand, Name):
                parts += operand.readings(scope, is_aggregated=True)
            else:
                parts.append(evaluate(operand, scope))
        except Incomparable as error:
            fault = error
    if fault:
        raise fault
    return parts


def _have_one_quote(operands: Sequence[Expression], scope: Scope) -> bool:
    """Whether two values quote the same words. Asked for an absent date, a model gives another."""
    names = {one.name for one in operands if isinstance(one, Name) and one.is_value}
    return len(names) == 2 and len({scope.values[name] for name in names}) == 1


def _amount(reading: Reading) -> Amount:
    if isinstance(reading, Moment):
        raise Incomparable(f"{reading.iso} is a date, where a number is needed")
    if not isinstance(reading, Amount):
        raise Incomparable(f"{quote(reading)} is no number and no date")
    return reading


def _year(amount: Amount, date: Moment) -> Moment:
    if not is_year(amount):
        raise Incomparable(f"{date.iso} is a date, and is compared with a number that is no year")
    return replace(moments_of(str(amount.low))["day"], is_period=not date.is_period)


def _add(left: Reading, right: Reading) -> Reading:
    if isinstance(right, Moment):
        return right.shifted(_amount(left))
    if isinstance(left, Moment):
        return left.shifted(_amount(right))
    return _amount(left) + _amount(right)


def _extreme(left: Reading, right: Reading, wanted: int) -> Reading:
    found = orders(left if isinstance(left, Moment) else _amount(left), right)
    if found >= {-1, 1}:
        raise Incomparable("two of them are too rough to be ordered")
    return left if wanted in found else right
